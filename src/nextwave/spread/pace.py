"""How many adoptions the whole log is about to gain."""

from typing import NamedTuple

import numpy as np

from nextwave.events.clock import SECOND
from nextwave.traces.log import Log

DAY = 86_400 * SECOND
RHYTHMS = (DAY, 7 * DAY)
SPANS = np.array([[1 / 4], [1], [4], [16]])  # in periods: the pace is taken over each
TRIALS = 48  # past periods on which the guesses are judged
REACH = 4  # a short log is taken to grow by no more than this many times its size
PRIOR_SCATTER = 0.1


class Volume(NamedTuple):
    mean: float
    scatter: float  # its variance over its square, beyond that of a Poisson count
    age: float  # of the log, in periods


def volume(log: Log, period: int, end: int) -> Volume:
    """A blend of simple guesses at the period from `end`, each weighted by its recent record."""
    times = log.times[: log.times.searchsorted(end)]
    start = int(times[len(times) // 50])  # past any strays

    def count(since: np.ndarray, length: np.ndarray | int) -> np.ndarray:
        edges = (np.ceil(np.maximum(e, times[0] - end)) for e in (since, since + length))
        first, last = (times.searchsorted(end + edge.astype(np.int64)) for edge in edges)
        return last - first

    # Each column is a moment, counted from `end`: now, then the trials.
    moments = -float(period) * np.arange(1 + min(TRIALS, max((end - start) // period - 1, 0)))
    lengths = SPANS * period
    lived = np.minimum(lengths, np.maximum(moments + (end - start), period / REACH))
    guesses = [*(count(moments - lengths, lengths) * (period / lived))]
    for rhythm in () if log.clock.steps else RHYTHMS:
        lag = -(-period // rhythm) * rhythm
        if 2 * lag <= end - start:
            then, lead_up = (count(moments - lag - n * period, period) for n in (0, 1))
            guesses += [then, then * np.sqrt((guesses[1] + 1) / (lead_up + 1))]
    table, truth = np.array(guesses), count(moments[1:], period)
    errors = ((np.sqrt(table[:, 1:]) - np.sqrt(truth)) ** 2).sum(1) + 1
    weights = (errors.min() / errors) ** 3
    blend = (weights[:, None] * table).sum(0) / weights.sum()
    excess = ((truth - blend[1:]) ** 2 - blend[1:]) / (blend[1:] + truth.sum() / TRIALS + 1) ** 2
    # A typical miss: the median square of a normal variable is 0.45 of its variance.
    scatter = np.median([*excess / 0.45, PRIOR_SCATTER])
    return Volume(float(blend[0]), float(np.clip(scatter, 0, 1)), (end - start) / period)
