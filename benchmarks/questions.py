"""The milliseconds that each question takes, from Python and from the command line.

    python benchmarks/questions.py LOG...

Ids are made text, and a tenth of the items get a tag. In Python a question is asked of up to 21
recent users or items, and the median is given; "first" is what the first call takes, with any
learning. A command is a new process, the quicker of two.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import polars as pl

import nextwave

PATIENCE = 2  # seconds, after which a question is not asked again


def milliseconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def questions(model, events):
    items, past = events["item_id"].unique().sort(), events["timestamp"][len(events) * 9 // 10]
    some, span = items.sample(100, seed=0).to_list(), events["timestamp"][-1] - past
    return {
        "recommend": lambda user, _: model.recommend(user),
        "recommend, a past at": lambda user, _: model.recommend(user, at=past),
        "recommend, exclude 100": lambda user, _: model.recommend(user, exclude=some),
        "recommend, only 100": lambda user, _: model.recommend(user, only=some),
        "recommend, tag": lambda user, _: model.recommend(user, tag="tenth"),
        "recommend, max_age": lambda user, _: model.recommend(user, max_age=span),
        "recommend_for": lambda _, item: model.recommend_for(item),
        "audience": lambda _, item: model.audience(item),
        "next_items": lambda _, item: model.next_items(item),
        "followers": lambda user, _: model.followers(user),
        "explain": model.explain,
        "trending": lambda *_: model.trending(),
        "leaders": lambda *_: model.leaders(),
        "search": lambda _, item: model.search(item),
    }


def timed(events, folder):
    tags = events.select(pl.col("item_id").unique().sort().gather_every(10), tag=pl.lit("tenth"))
    model, saved, log = nextwave.Recommender(), folder / "model", folder / "log.parquet"
    pairs = events.tail(len(events) // 20).sample(22, seed=0)["user_id", "item_id"].rows()
    yield "fit", milliseconds(model.fit, events, tags), None
    for name, ask in questions(model, events).items():
        first, later = milliseconds(ask, *pairs[0]), []
        for pair in pairs[1:]:
            later.append(milliseconds(ask, *pair))
            if sum(later) > 1000 * PATIENCE:
                break
        yield name, statistics.median(later), first
    yield "save", milliseconds(model.save, saved), None
    yield "load", milliseconds(nextwave.load, saved), None
    yield "forget", milliseconds(model.forget, pairs[1][0]), None
    yield "evaluate", milliseconds(nextwave.evaluate, events, methods="flow"), None
    events.write_parquet(log)
    user, item = pairs[0]
    for words in (
        ["--help"],
        ["recommend", saved, "--user", user],
        ["audience", saved, "--item", item],
        ["explain", saved, "--user", user, "--item", item],
        ["trending", saved],
        ["leaders", saved],
        ["recommend", saved, "-o", folder / "top.parquet"],
        ["fit", log, "-o", saved],
    ):
        command = [sys.executable, "-m", "nextwave", *words]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        name = " ".join(word for word in words if word == words[0] or str(word)[0] == "-")
        yield f"nextwave {name}", min(milliseconds(run), milliseconds(run)), None


if __name__ == "__main__":
    for path in sys.argv[1:]:
        events = nextwave.read_events(path).sort("timestamp")
        events = events.cast({"user_id": pl.String, "item_id": pl.String})
        print(f"{path}: {len(events):,} events")
        with tempfile.TemporaryDirectory() as scratch:
            for name, usual, first in timed(events, Path(scratch)):
                print(f"{name:32}{usual:10.2f}", f"first {first:.0f}" if first else "", flush=True)
