"""What each part of `flow` contributes: the means of accuracy.py, with that part taken away.

    python benchmarks/ablation.py DATA [--tasks TASK...] [--parts PART...]

A group of signals is taken away by zeroing it, before the blend is fitted to the log. It still
proposes candidates. "fitting" leaves the starting blend as it is.
"""

import argparse
import contextlib
import io
from pathlib import Path
from unittest.mock import patch

import accuracy

from nextwave.flow import learning
from nextwave.flow.blend import Blend
from nextwave.flow.signals import ADOPTERS, ASKER, CHAIN, CROWD, HABITS, KIN, MOMENTUM, TOPIC

GROUPS = {
    "chain": slice(CHAIN, KIN),
    "kin": slice(KIN, ADOPTERS),
    "adopters": slice(ADOPTERS, MOMENTUM),
    "momentum": slice(MOMENTUM, HABITS),
    "habits": slice(HABITS, CROWD),
    "crowd": slice(CROWD, TOPIC),
    "asker": slice(ASKER, None),
}
PARTS = [*GROUPS, "fitting"]


def without(part):
    if part == "fitting":
        return patch.object(learning, "FEWEST_LESSONS", 2**62)
    blends = {name: Blend.of(weights) for name, weights in learning.priors().items()}
    for blend in blends.values():
        blend.first[GROUPS[part]] = 0
    whole = learning.lessons_for

    def lessons_for(*arguments):
        lessons, asked = whole(*arguments)
        lessons.signals[..., GROUPS[part]] = 0
        return lessons, asked

    priors = {name: blend.weights for name, blend in blends.items()}
    return patch.multiple(learning, priors=lambda: priors, lessons_for=lessons_for)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=accuracy.TASKS, default=["recommend-live"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.data.glob("*/peers.json"))
    for part in options.parts:
        with without(part), contextlib.redirect_stdout(io.StringIO()):
            means = {task: accuracy.run(task, folders)["best"] for task in options.tasks}
        print(f"without {part:10}", *(f"{task} {x:.2f}" for task, x in means.items()), flush=True)
