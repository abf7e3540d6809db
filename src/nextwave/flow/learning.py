"""Fitting a blend to a log, starting from the one that ships with the package."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from nextwave.columns import ID_OF_SIDE
from nextwave.flow.descent import Lessons, descend
from nextwave.flow.desk import Desks
from nextwave.flow.lessons import Questions, questions, study
from nextwave.flow.plan import Scene
from nextwave.flow.signals import SIGNALS
from nextwave.kernels import in_chunks
from nextwave.traces.ranking import EVERYTHING, Ask
from nextwave.traces.rows import Moment

PRIORS = Path(__file__).with_name("priors.safetensors")  # made by benchmarks/priors.py
QUESTIONS = 4000
QUESTIONS_PER_CHUNK = 128
FEWEST_LESSONS = 100  # from fewer, more is forgotten than learned
PASSES = 3
RATE = 0.005


def prior_name(side: int, horizon: int | None) -> str:
    return f"{ID_OF_SIDE[side]}.{'next' if horizon is None else 'within'}"


@cache
def priors() -> dict[str, np.ndarray]:
    return load_file(PRIORS)


def learned(scene: Scene, size: int, horizon: int | None, desks: Desks) -> np.ndarray:
    """The weights for the first `size` adoptions of a log."""
    weights = priors()[prior_name(scene.plan.side, horizon)]
    if size < FEWEST_LESSONS:
        return weights
    lessons, luck = lessons_for(scene, questions(scene.traces, size, horizon, QUESTIONS), desks)
    useful = np.flatnonzero((lessons.worth > 0).any(1))
    if len(useful) < FEWEST_LESSONS:
        return weights
    order = [
        useful[np.argsort(luck[useful] * (2 * n + 12345), kind="stable")] for n in range(PASSES)
    ]
    return descend(weights, lessons, np.concatenate(order), RATE)


def lessons_for(scene: Scene, asked: Questions, desks: Desks) -> tuple[Lessons, np.ndarray]:
    shape = len(asked.askers), scene.plan.reach.candidates
    lessons = Lessons(np.zeros((*shape, SIGNALS), np.float32), np.zeros(shape, np.float32))
    ask = Ask(Moment(0, 0, 0), 1, EVERYTHING, False)

    def work(start: int, stop: int) -> None:
        part = Lessons(*(column[start:stop] for column in lessons))
        with desks.one(scene) as desk:
            study(scene, Questions(*(column[start:stop] for column in asked)), ask, desk, part)

    in_chunks(work, len(asked.askers), QUESTIONS_PER_CHUNK, "Learning")
    return lessons, asked.luck
