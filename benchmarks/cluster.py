"""Fit and score a generated log on one machine and on Dask, and project the costs to larger logs.

python benchmarks/cluster.py 10000000
    The plain run, one worker and two workers.
python benchmarks/cluster.py 32000000 --memory 1GB --text --merge 10 --users 20000
    Two workers, each held to a fraction of the log's size.

Each worker has one thread. Compiling and starting the workers are not timed. Needs Linux.
"""

import argparse
import os
import resource
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from dask.utils import format_bytes, format_time, parse_bytes
from distributed import Client

import nextwave
from nextwave import cluster, limits, progress
from nextwave.cluster.jobs import local_cluster
from nextwave.simulation import synthetic

ROWS_PER_FILE = 1_000_000
CUSTOMER = "00000000-0000-4000-8000-000000{}"  # about as long as a UUID
AS_TEXT = {
    "user_id": pl.format(CUSTOMER, "user_id"),
    "item_id": pl.format(
        "https://shop.example.com/catalogue/home-and-garden/kitchen/{}?from=list", "item_id"
    ),
}
WARM_UP = 20_000  # events
PROJECTED = (10**9, 10**10)
PROJECTED_THREADS = 64


def apart(function, *arguments):
    """Call in a fresh process, whose memory is counted against nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def generate(events, folder, merge, text):
    """Write a partitioned log, and return its size as a table in memory."""
    folder.mkdir()
    log, size = synthetic(events).with_columns(pl.col("user_id", "item_id") // merge), 0
    for number, part in enumerate(log.iter_slices(ROWS_PER_FILE)):
        part = part.with_columns(**AS_TEXT) if text else part
        part.write_parquet(folder / f"part-{number:05}.parquet")
        size += part.estimated_size()
    return size


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def plain(folder, users):
    for log in (folder / "small", folder / "log"):
        model = nextwave.Recommender()
        fit = seconds(lambda m=model, log=log: m.fit(log).save(folder / "model"))
        score = seconds(lambda m=model: m.recommend(users).write_parquet(folder / "plain.parquet"))
    return {"fit": fit, "score": score, "memory": peak_memory()}


def on_workers(folder, users, workers, memory):
    model, done, disk = folder / "model", threading.Event(), [0]

    def watch_disk():
        while not done.wait(0.25):
            with suppress(FileNotFoundError):
                disk.append(sum(file.stat().st_size for file in folder.glob(".nextwave-*/**/*")))

    def note_stage(stage, finished, total):
        if finished == total:
            print(f"  {time.strftime('%X')} {stage}: {total} tasks", file=sys.stderr, flush=True)

    with local_cluster(workers, memory_limit=memory) as started, Client(started) as client:
        cluster.recommend(folder / "small", folder / "answers", client=client)
        before = set(client.run(os.getpid).values())
        progress.listener.set(note_stage)
        threading.Thread(target=watch_disk, daemon=True).start()
        fit = seconds(cluster.fit, folder / "log", model, client=client)
        done.set()
        score = seconds(cluster.recommend, model, folder / "answers", client=client, users=users)
        progress.listener.set(None)
        restarts = len(before - set(client.run(os.getpid).values()))
        memory = max(client.run(peak_memory).values())
    return {"fit": fit, "score": score, "memory": memory, "disk": max(disk), "restarts": restarts}


def show(name, run, events):
    costs = [f"{s} {run[s]:.1f} s ({run[s] / events * 1e6:.2f} µs/event)" for s in ("fit", "score")]
    costs.append(f"peak {format_bytes(run['memory'])} ({run['memory'] / events:.0f} B/event)")
    if "disk" in run:
        costs += [f"scratch {run['disk'] / events:.0f} B/event", f"{run['restarts']} restarted"]
    print(f"{name:10}", ", ".join(costs), flush=True)


def project(run, events, model_bytes, everyone):
    print(f"\nEstimates: linear in events, with {PROJECTED_THREADS} threads used as well as two.")
    for size in PROJECTED:
        scale, models = size / events, -(-size // limits.ADOPTIONS)
        costs = [f"model {format_bytes(model_bytes * scale)}"]
        costs.append(f"scratch {format_bytes(run['disk'] * scale)}")
        for step in ("fit", "score") if everyone else ("fit",):
            busy = 2 * run[step] * scale
            wall = format_time(busy / PROJECTED_THREADS)
            costs.append(f"{step} {busy / 3600:.1f} thread-hours (at best {wall})")
        costs += [f"as {models} models, unless most events are repeats"] * (models > 1)
        print(f"{size:>14,} events:", ", ".join(costs))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("events", type=int)
    parser.add_argument("--memory", type=parse_bytes, help="each worker's limit, such as 700MB")
    parser.add_argument("--text", action="store_true", help="ids are names and URLs")
    parser.add_argument("--merge", type=int, default=1, help="this many times fewer ids")
    parser.add_argument("--users", type=int, help="score this many users, and not everyone")
    parser.add_argument("--folder", help="where to work; by default, the temporary folder")
    options = parser.parse_args()
    events, users = options.events, None
    if options.users:
        users = [CUSTOMER.format(n) if options.text else n for n in range(options.users)]
    with TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        apart(generate, WARM_UP, folder / "small", options.merge, options.text)
        table_bytes = apart(generate, events, folder / "log", options.merge, options.text)
        if not options.memory:
            show("plain", apart(plain, folder, users), events)
            show("1 worker", on_workers(folder, users, 1, "auto"), events)
        show("2 workers", run := on_workers(folder, users, 2, options.memory or "auto"), events)
        model_bytes = (folder / "model").stat().st_size
        for what, size in (("log in memory", table_bytes), ("model", model_bytes)):
            times = f", {size / options.memory:.1f} times the limit" if options.memory else ""
            print(f"{what}: {format_bytes(size)} ({size / events:.0f} B/event){times}")
        if not options.memory:
            found, expected = (pl.read_parquet(folder / n) for n in ("answers", "plain.parquet"))
            print("same answers as the plain run:", found.equals(expected))
        project(run, events, model_bytes, users is None)


if __name__ == "__main__":
    main()
