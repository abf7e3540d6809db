import os
import socket
import time
from contextvars import copy_context

import polars as pl
import psutil
import pytest
from dask import delayed
from distributed import Client
from polars.testing import assert_frame_equal

from nextwave import NextwaveError, Recommender, cluster, progress
from nextwave.cluster import jobs


def listening(tell, function, *arguments, **options):
    context = copy_context()
    context.run(progress.listener.set, tell)
    return context.run(function, *arguments, **options)


def test_killed_workers_cost_time_only(client, events, partitioned, tmp_path):
    stages, killed = {"Finding adoptions", "Sorting by user", "Scoring"}, set()

    def kill_a_busy_worker(stage, done, total):
        if stage in stages and (busy := [w for w, tasks in client.processing().items() if tasks]):
            stages.remove(stage)
            killed.add(pid := client.run(os.getpid, workers=busy[:1])[busy[0]])
            psutil.Process(pid).kill()

    log, out = partitioned(*events.iter_slices(500)), tmp_path / "out"
    listening(kill_a_busy_worker, cluster.recommend, log, out, client=client)
    assert len(killed) == 3
    assert_frame_equal(pl.read_parquet(out), Recommender().fit(events).recommend())
    assert len(list(out.iterdir())) == len(list(out.glob("nextwave-*.parquet")))
    client.wait_for_workers(2)


def test_an_interrupted_job_leaves_nothing(client, events, partitioned, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Scoring" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        listening(
            interrupt,
            cluster.recommend,
            log := partitioned(events),
            tmp_path / "out",
            client=client,
        )
    assert list(tmp_path.iterdir()) == [log]


def test_an_unreachable_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(NextwaveError, match=f"No Dask scheduler answers at {address}"):
            cluster.fit(tmp_path, tmp_path / "model", client=address)
    assert not list(tmp_path.iterdir())


def test_a_local_cluster_listens_on_loopback_alone_and_ends_with_the_job(tmp_path, monkeypatch):
    def hosts():
        processes = [psutil.Process(), *psutil.Process().children()]
        sockets = (s for process in processes for s in process.net_connections())
        return {s.laddr for s in sockets if s.status == psutil.CONN_LISTEN}

    monkeypatch.setenv("NEXTWAVE_THREADS", "1")
    before = hosts()
    with jobs.job_for("local", tmp_path / "out") as job:
        (pid,) = job.run("Asking", [delayed(os.getpid)()])
        assert {address.ip for address in hosts() - before} == {"127.0.0.1"}
    assert not psutil.pid_exists(pid)


def test_a_cluster_without_workers_ends_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "DESERTED_SECONDS", 0)
    with jobs.local_cluster(0) as started, pytest.raises(NextwaveError, match="no workers"):
        (log := tmp_path / "log").touch()
        cluster.fit(log, tmp_path / "model", client=started.scheduler_address)


def test_workers_that_are_out_of_memory_end_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "STALL_SECONDS", 0)
    with jobs.local_cluster(1) as started, Client(started, set_as_default=False) as client:
        client.run(lambda dask_worker: setattr(dask_worker.memory_manager, "memory_limit", 1))
        while not jobs._is_stalled(jobs._workers(client)):
            time.sleep(0.05)
        refused = pytest.raises(NextwaveError, match="out of memory")
        with refused, jobs.job_for(client, tmp_path / "out") as job:
            job.run("Asking", [delayed(os.getpid)()])
