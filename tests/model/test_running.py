"""Threads, processes and the machines that they run on."""

import gc
import shutil
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

import nextwave

EVERY_LIST = """
import sys, nextwave
from nextwave.simulation import synthetic

model = nextwave.Recommender(sys.argv[1]).fit(synthetic(10_000).cast({"user_id": str}))
for table in model.recommend(), model.audience(), model.next_items(), model.trending():
    print(table.select("^.*_id$").write_csv())
"""
ONE_LIST = """
import nextwave

model = nextwave.Recommender().fit([("ann", "a", 1), ("ann", "b", 2), ("bob", "a", 3)])
print(nextwave.__file__, *model.recommend("bob")["item_id"])
"""


def test_a_new_process_gives_the_same_lists_on_one_thread_or_four(method, python):
    names = "NEXTWAVE_THREADS", "POLARS_MAX_THREADS", "PYTHONHASHSEED"
    one, four = (python(EVERY_LIST, method, **dict.fromkeys(names, count)) for count in "14")
    assert one.stdout.count("\n") > 10_000, one.stderr
    assert one.stdout.splitlines() == four.stdout.splitlines(), four.stderr


def test_no_answer_is_torn_while_another_thread_changes_the_model(fit, events):
    """Each change reaches both twins, so at any instant the same items are left to them."""
    model, done, answered = fit(events[:600]), threading.Event(), threading.Semaphore(0)

    def ask():
        try:
            while not done.is_set():
                table = model.recommend(["left", "right"], k=200)
                left, right = table.partition_by("user_id")
                assert sorted(left["item_id"]) == sorted(set(right["item_id"]))
                assert table["score"].is_finite().all()
                assert model.audience("i7")["user_id"].n_unique() == 10
                answered.release()
        finally:
            answered.release(len(events))

    with ThreadPoolExecutor(4) as pool:
        askers = [pool.submit(ask) for _ in range(4)]
        try:
            for turn, batch in enumerate(events[600:].iter_slices(50)):
                twins = [batch[:1].with_columns(user_id=pl.lit(twin)) for twin in ("left", "right")]
                model.update(pl.concat([twins[0], batch, twins[1]]))
                if turn == 20:
                    model.forget(items="i8")
                answered.acquire()
        finally:
            done.set()
    for asker in askers:
        asker.result()


def test_memory_levels_off_however_many_users_and_moments_are_asked(model, events):
    def held_after(rows):
        for row, (user, _, time) in enumerate(rows.rows()):
            model.recommend([user, f"guest at {time}"], at=None if row % 8 else time)
        gc.collect()
        sys._clear_internal_caches()  # Python keeps up to 4,096 of the names that numba looks up
        return tracemalloc.get_traced_memory()[0]

    model.recommend("guest"), model.recommend(at=events["timestamp"][-1])  # compiles
    tracemalloc.start()
    try:
        early = held_after(events[-300:])
        assert held_after(events[-900:-300]) - early < 50_000
    finally:
        tracemalloc.stop()


def test_it_runs_uncached_where_no_folder_can_be_written(python, tmp_path):
    """Files stand where the caches' folders would go. Unlike permissions, that stops root too."""
    package, home = tmp_path / "nextwave", tmp_path / "home"
    shutil.copytree(Path(nextwave.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for blocked in [
        home,
        *(init.with_name("__pycache__") for init in package.rglob("__init__.py")),
    ]:
        blocked.touch()
    before = set(tmp_path.rglob("*"))
    run = python(
        ONE_LIST, **dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(home))
    )
    assert run.stdout == f"{package / '__init__.py'} b\n", run.stderr
    assert set(tmp_path.rglob("*")) == before
