"""Fitting a blend to a log, starting from the one that ships with the package."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from nextwave.columns import ID_OF_SIDE
from nextwave.flow.blend import BLOCK
from nextwave.flow.descent import Lessons, descend
from nextwave.flow.desk import Desks
from nextwave.flow.lessons import Questions, questions, study
from nextwave.flow.plan import Scene
from nextwave.flow.signals import SIGNALS
from nextwave.kernels import in_chunks
from nextwave.traces.ranking import EVERYTHING, Ask
from nextwave.traces.rows import Moment

PRIORS = Path(__file__).with_name("priors.safetensors")  # made by benchmarks/priors.py
CHUNKS = 24  # few, because questions of one moment share their rows only within a chunk
FEWEST_LESSONS = 100  # from fewer, more is forgotten than learned
PRIOR_ASKERS = 200  # the starting weights count as much as the lessons of this many askers
SHUFFLE = 2**33 + 24_690  # luck times one more than a multiple of this is a new order
RATE = 0.005, 0.003  # for the next adoption, and for a horizon, whose lessons are more alike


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
    lessons, asked = lessons_for(scene, size, horizon, desks)
    useful = np.flatnonzero((lessons.worth > 0).any(1))
    if len(useful) < FEWEST_LESSONS:
        return weights
    shuffles = 1 + SHUFFLE * np.arange(1, 2 * scene.plan.reach.passes + 1)
    orders = useful[np.argsort(np.outer(shuffles, asked.luck[useful]), kind="stable")]
    rate, results = RATE[horizon is not None], {}

    def work(part: int, _: int) -> None:
        results[part] = descend(weights, lessons, orders[part::2].ravel(), rate)

    in_chunks(work, 2, 1)
    fitted = (results[0] + results[1]) / 2  # two descents from one start err in different ways
    askers = len(np.unique(asked.askers[useful]))
    return weights + (fitted - weights) * (askers / (askers + PRIOR_ASKERS))


def lessons_for(
    scene: Scene, size: int, horizon: int | None, desks: Desks
) -> tuple[Lessons, Questions]:
    """Questions from the log's past, with a lesson for each."""
    reach = scene.plan.reach
    asked = questions(scene.traces, size, horizon, reach.questions)
    shape = len(asked.askers), reach.taught + -reach.taught % BLOCK
    lessons = Lessons(np.zeros((*shape, SIGNALS), np.float32), np.zeros(shape, np.float32))
    ask = Ask(Moment(0, 0, 0), 1, EVERYTHING, False)

    def work(start: int, stop: int) -> None:
        part = Lessons(*(column[start:stop] for column in lessons))
        with desks.one(scene) as desk:
            study(scene, Questions(*(column[start:stop] for column in asked)), ask, desk, part)

    in_chunks(work, len(asked.askers), reach.questions // CHUNKS, "Learning")
    return lessons, asked
