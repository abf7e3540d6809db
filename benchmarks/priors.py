"""Train the blends that every fit starts from.

python benchmarks/priors.py DATA [--without NAME] [-o FILE]

DATA has a folder per log, with events.parquet and perhaps tags.parquet. Only the part of each log
that precedes every question of accuracy.py is used, and small samples of it, for small logs' sake.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file

import nextwave
from nextwave.columns import ITEMS, USERS
from nextwave.events.catalogue import Catalogue
from nextwave.flow import learning
from nextwave.flow.blend import FIRST, SECOND
from nextwave.flow.descent import Lessons, descend
from nextwave.flow.desk import Desks
from nextwave.flow.method import Flow
from nextwave.flow.signals import SIGNALS
from nextwave.traces.log import Log

USABLE = 0.79
SAMPLES = ((None, 12_000), (4000, 1000), (400, 400), (60, 60))  # events, and questions on them
LESSONS = 3000  # at most, from one sample
HORIZON_SHARES = (0.12, 0.03)
PASSES = 4
RATE = 0.004


def samples(folder):
    events = nextwave.read_events(folder / "events.parquet").sort("timestamp", "user_id", "item_id")
    events = events.filter(pl.col("timestamp") < events["timestamp"][int(USABLE * len(events))])
    tags = nextwave.read_tags(path) if (path := folder / "tags.parquet").exists() else None
    for size, count in SAMPLES:
        for with_tags in (False, True)[: 1 + (tags is not None)]:
            log = Log.of(events.tail(size or len(events)))
            if with_tags:
                log.describe(Catalogue().with_tags(tags, log.clock))
            yield log, count


def lessons_of(log, side, horizon, count):
    flow = Flow(log, horizon, len(log))
    plan = flow.plan(side)
    scene = flow.scene(plan._replace(reach=plan.reach._replace(questions=count, taught=96)))
    lessons, asked = learning.lessons_for(scene, len(log), horizon, Desks())
    useful = np.flatnonzero((lessons.worth > 0).any(1))
    kept = useful[np.argsort(asked.luck[useful])[: LESSONS // (1 if horizon is None else 2)]]
    return lessons.signals[kept], lessons.worth[kept]


def trained(parts):
    random = np.random.default_rng(0)
    shapes = (SIGNALS, FIRST), (FIRST, SECOND), (SECOND, 1)
    weights = np.concatenate([random.normal(0, s[0] ** -0.5, s).ravel() for s in shapes])
    lessons = Lessons(*map(np.concatenate, zip(*parts)))
    order = np.concatenate([random.permutation(len(lessons.worth)) for _ in range(PASSES)])
    return descend(weights.astype(np.float32), lessons, order, RATE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", help="a log to leave out")
    parser.add_argument("-o", "--output", type=Path, default=learning.PRIORS)
    options = parser.parse_args()
    if options.without and options.output == learning.PRIORS:
        parser.error("--without needs -o, or it would replace the weights that ship")
    folders = sorted(path.parent for path in options.data.glob("*/events.parquet"))
    logs = [s for folder in folders if folder.name != options.without for s in samples(folder)]
    priors = {}
    for side in (USERS, ITEMS):
        parts = [lessons_of(log, side, None, count) for log, count in logs]
        priors[learning.prior_name(side, None)] = trained(parts)
        parts = [
            lessons_of(
                log, side, max(1, int(log.times[-1] - log.times[-int(share * len(log))])), n // 2
            )
            for log, n in logs
            for share in HORIZON_SHARES
        ]
        priors[learning.prior_name(side, 1)] = trained(parts)
    save_file(priors, options.output)


if __name__ == "__main__":
    main()
