"""A job: a connection to the workers, and a scratch folder that they share."""

import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl
from distributed import Client, Future, KilledWorker, LocalCluster

from nextwave import progress
from nextwave.atomic import replacing
from nextwave.errors import NextwaveError
from nextwave.kernels import cores
from nextwave.model.storage import PathLike

Cluster = Client | str  # a client, a scheduler's address, or "local"

CONNECT_SECONDS = 5
POLL_SECONDS = 0.02
STALL_SECONDS = 30  # a paused worker that can spill to disk has done so by then
DESERTED_SECONDS = 300  # time enough for a worker to start, or to be started again
MORE_MEMORY = "Give each worker more memory or fewer threads."
MEMORY_PER_ROW = 3000  # bytes of a thread's memory per row of a piece: ten times what a task needs
LARGEST_PIECE = 2_000_000  # rows; larger pieces are no faster


@dataclass(frozen=True)
class Job:
    client: Client
    target: Path
    scratch: Path  # beside the target, so that one rename publishes the result
    threads: int  # on all workers together
    piece: int  # how many rows one task may hold

    def run(self, name: str, tasks: Iterable[Any]) -> list[Any]:
        """The results of delayed tasks. Tasks return little, and leave their data in `scratch`."""
        futures = self.client.compute(list(tasks))
        try:
            self._await(name, futures)
            return self.client.gather(futures)
        except KilledWorker as error:
            raise NextwaveError(f"{name}: workers kept dying. {MORE_MEMORY}", "client") from error
        except CancelledError as error:
            message = f"{name}: the scheduler went away or cancelled the job. Run it again."
            raise NextwaveError(message, "client") from error
        finally:
            for future in futures:
                future.release()

    def _await(self, name: str, futures: list[Future]) -> None:
        pending, looked, stalled, deserted = futures, time.monotonic(), 0, 0
        while pending := [future for future in pending if future.status != "finished"]:
            progress.report(name, len(futures) - len(pending), len(futures))
            for future in pending:
                if future.status in ("error", "cancelled"):
                    future.result()
            time.sleep(POLL_SECONDS)
            if time.monotonic() > looked + 1:
                looked, workers = time.monotonic(), _workers(self.client)
                stalled = stalled + 1 if _is_stalled(workers) else 0
                deserted = 0 if workers else deserted + 1
            if deserted > DESERTED_SECONDS:
                raise NextwaveError(f"{name}: the cluster has no workers. Start some.", "client")
            if stalled > STALL_SECONDS:
                raise NextwaveError(f"{name}: workers are out of memory. {MORE_MEMORY}", "client")
        progress.report(name, len(futures), len(futures))

    def publish(self, draft: Path) -> None:
        if self.target.exists():
            shutil.copymode(self.target, draft)
        if draft.is_dir() and self.target.exists():  # a rename cannot replace a full folder
            self.target.rename(self.scratch / "earlier")
        draft.replace(self.target)


@contextmanager
def job_for(cluster: Cluster, target: PathLike) -> Iterator[Job]:
    target = Path(target).expanduser().resolve()
    if not target.parent.is_dir():
        raise NextwaveError(f"The folder {target.parent} does not exist. Make it first.", "output")
    with _scratch(target.parent) as scratch, _connected(cluster) as client:
        sees = client.run(scratch.is_dir, on_error="ignore")
        if blind := [worker for worker, seen in sees.items() if not seen]:
            message = f"The worker {blind[0]} cannot see {target.parent}. Write to shared storage."
            raise NextwaveError(message, "output")
        if not (workers := _workers(client)):
            logging.getLogger("nextwave").warning("Waiting for the cluster to have a worker.")
        shares = [w["memory_limit"] // w["nthreads"] // MEMORY_PER_ROW for w in workers]
        piece = min([LARGEST_PIECE, *filter(None, shares)])
        yield Job(client, target, scratch, sum(w["nthreads"] for w in workers) or 1, piece)


def leave(rows: pl.DataFrame, file: Path) -> None:
    """Write rows for a later task. The file appears whole, so a task can run twice."""
    with replacing(file) as draft:
        rows.write_ipc(draft)


def _workers(client: Client) -> list[dict[str, Any]]:
    return list(client.scheduler_info(n_workers=-1).get("workers", {}).values())


def _is_stalled(workers: list[dict[str, Any]]) -> bool:
    """Dask pauses a worker that is nearly full, and would wait for it for ever."""
    busy = any(worker["metrics"]["task_counts"].get("executing") for worker in workers)
    return not busy and any(worker["status"] == "paused" for worker in workers)


def local_cluster(workers: int, **options: Any) -> LocalCluster:
    """Worker processes of one thread each, which listen on loopback alone."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # Dask serves health routes even with no dashboard
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        env={"NEXTWAVE_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        **options,
    )


@contextmanager
def _connected(cluster: Cluster) -> Iterator[Client]:
    with ExitStack() as opened:
        if cluster == "local":
            cluster = opened.enter_context(local_cluster(cores())).scheduler_address
        client = opened.enter_context(_reached(cluster)) if isinstance(cluster, str) else cluster
        with client.as_current():
            yield client


def _reached(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cure = "Check that it runs, and write it as tcp://HOST:PORT"
        raise NextwaveError(f"No Dask scheduler answers at {address}. {cure}.", "client") from error


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    scratch = Path(mkdtemp(prefix=".nextwave-", dir=parent))
    try:
        yield scratch
    finally:
        # Tasks of a failed job may still be running. Once it is renamed, they cannot refill it.
        shutil.rmtree(scratch.rename(f"{scratch}-done"), ignore_errors=True)
