"""What every method is asked and what it returns, in codes."""

from typing import NamedTuple, Protocol

import numpy as np

from nextwave.kernels import kernel, subkernel
from nextwave.traces.log import Log
from nextwave.traces.rows import START, Moment, Rows, measure, trace

NONE = -1
EVERYTHING = np.empty(0, np.bool_)
RISING_OVER = 16  # a state's pace is taken over this many of its newest adoptions


class Ask(NamedTuple):
    moment: Moment
    k: int
    allowed: np.ndarray  # one flag per possible answer, or EVERYTHING
    keep_seen: bool


class Ranking(NamedTuple):
    """One row of `k` per asker, best first. A row that falls short ends in NONE."""

    answers: np.ndarray  # int32
    scores: np.ndarray  # float64

    @classmethod
    def empty(cls, askers: int, k: int) -> Ranking:
        return cls(np.full((askers, k), NONE, np.int32), np.zeros((askers, k)))

    def rows(self, start: int, stop: int) -> Ranking:
        return Ranking(self.answers[start:stop], self.scores[start:stop])


class Method(Protocol):
    """Methods read the log as it is when asked. Many threads may ask at once."""

    def rank(self, side: int, askers: np.ndarray, ask: Ask) -> Ranking:
        """Rank the other side for askers on `side`. An asker's code is negative if unknown."""

    def links(self, side: int, states: np.ndarray, forward: bool, ask: Ask) -> Ranking:
        """Rank the states that come after, or before, these in the chain over `side`."""


def rising(log: Log, side: int, ask: Ask) -> np.ndarray:
    """The allowed states on `side` that have an adoption, those at the highest pace first."""
    spans, entries = log.views[side].askers
    states = np.flatnonzero(ask.allowed) if len(ask.allowed) else np.arange(len(log.ids[side]))
    lengths = np.empty(len(states), np.int64)
    measure(Rows(spans[states], entries), ask.moment.before, lengths)
    states, lengths = states[lengths > 0], lengths[lengths > 0]
    ends, counts = spans[states, START] + lengths, np.minimum(lengths, RISING_OVER)
    ages = (
        np.int64(2 * ask.moment.tick) - entries["tick"][ends - counts] - entries["tick"][ends - 1]
    )
    pace = counts / (np.maximum(ages, 0) + 1 + ask.moment.tick / 100)
    return states[np.argsort(-pace, kind="stable")].astype(np.int32)


@subkernel
def offer(ranking: Ranking, row: int, answer: int, score: float) -> None:
    """Put an answer in its place in a row, if it has one. Of equals, the first offered leads."""
    answers, scores = ranking.answers[row], ranking.scores[row]
    place = len(scores) - 1
    if score > scores[place]:
        while place and score > scores[place - 1]:
            answers[place], scores[place] = answers[place - 1], scores[place - 1]
            place -= 1
        answers[place], scores[place] = answer, score


@kernel
def top_up(
    ranking: Ranking,
    histories: Rows,
    askers: np.ndarray,
    reserve: np.ndarray,
    ask: Ask,
    taken_by: np.ndarray,
) -> None:
    """Fill short rows from `reserve`, at a score of zero. `taken_by` starts as all NONE."""
    for row in range(len(askers)):
        answers, size = ranking.answers[row], 0
        if answers[-1] != NONE:
            continue
        while answers[size] != NONE:
            taken_by[answers[size]] = row
            size += 1
        if not ask.keep_seen:
            seen = trace(histories, askers[row], ask.moment.before)
            for position in range(len(seen)):
                taken_by[seen[position].other] = row
        for state in reserve:
            if taken_by[state] != row:
                answers[size] = state
                size += 1
                if size == len(answers):
                    break
