"""What the blend learns from: questions from the log's own past, each as of its moment."""

from typing import NamedTuple

import numpy as np
import polars as pl

from nextwave.flow.board import Board
from nextwave.flow.candidates import gather
from nextwave.flow.descent import Lessons
from nextwave.flow.desk import Desk
from nextwave.flow.plan import Scene
from nextwave.flow.signals import clear, describe
from nextwave.kernels import int64, kernel, subkernel
from nextwave.traces.building import tie_order
from nextwave.traces.ranking import Ask
from nextwave.traces.rows import START, Moment, View, count_before, trace

RECENT_SHARE = 0.25  # of the log, in which the next adoption is asked for
POOL = 400_000  # adoptions, at most, from which questions are drawn
# Askers who share a cut share its trends, so the cuts are many and reach far back.
CUTS, CUT_SHARE = 96, 0.6
ASKER_SHARE = 0.02  # of the questions, that one asker may have, so that no one rules the blend
SPARE = 6  # drawn per question, since ties and prolific askers are thinned out


class Questions(NamedTuple):
    """What does an asker adopt from a moment until an end? They are in time order."""

    askers: np.ndarray
    moments: np.ndarray
    ticks: np.ndarray
    ends: np.ndarray
    luck: np.ndarray  # a random-looking number that other events do not change


def questions(view: View, size: int, horizon: int | None, count: int) -> Questions:
    """At most `count` questions, which the first `size` adoptions answer."""
    times = view.times[:size]
    if horizon is None:
        recent = min(size, max(int(RECENT_SHARE * size), 2 * count))
        events = np.arange(size - recent, size, 1 + recent // POOL)
        moments, length, seeds = times[events], 1, times[events]
    else:
        length, cuts = _cuts(times, horizon)
        windows = zip(times.searchsorted(cuts), times.searchsorted(cuts + length))
        parts = [np.arange(a, b, 1 + (b - a) * CUTS // (4 * POOL)) for a, b in windows]
        seeds = np.arange(CUTS).repeat([len(part) for part in parts])
        events, moments = np.concatenate(parts), cuts[seeds]
    askers = view.asked[events]
    born = view.askers.entries["time"][view.askers.spans[askers, START]]
    luck = tie_order(*((time % (2**31 - 1)).astype(np.int32) for time in (seeds, born)))
    table = (
        pl.DataFrame({"asker": askers, "moment": moments, "luck": luck})
        .filter(born < moments)
        .unique()
        .bottom_k(SPARE * count, by=["luck", "asker", "moment"])
        .sort("luck", "asker", "moment")
        .filter(pl.int_range(pl.len()).over("asker") < max(8, ASKER_SHARE * count))
        .head(count)
        .sort("moment", maintain_order=True)
    )
    askers, moments, luck = (column.to_numpy(writable=True) for column in table)
    ends = np.minimum(moments + length, times[-1] + 1)
    return Questions(askers, moments, times.searchsorted(moments), ends, luck)


def _cuts(times: np.ndarray, horizon: int) -> tuple[int, np.ndarray]:
    """The horizon, cut down to what the log can hold, and moments that lie denser towards now."""
    end = int(times[-1])
    length = max(1, min(horizon, end - int(times[len(times) * 2 // 3])))
    last = int(times.searchsorted(end - length // 2, "right")) - 1
    return length, times[(last * (1 - CUT_SHARE * np.linspace(1, 0, CUTS) ** 2)).astype(int)]


@kernel
def study(scene: Scene, asked: Questions, ask: Ask, desk: Desk, lessons: Lessons) -> None:
    """Fill in the lesson of each question, unless none of its candidates was adopted."""
    for row in range(len(asked.askers)):
        asker, time = int64(asked.askers[row]), asked.moments[row]
        moment = Moment(time, time, asked.ticks[row])
        known = trace(scene.traces.askers, asker, asked.ends[row])
        past, worth = count_before(known, time), lessons.worth[row]
        then = Ask(moment, ask.k, ask.allowed, ask.keep_seen)
        gathered = gather(scene, asker, known[:past], then, scene.plan.reach.candidates, desk)
        count = _sample(known[past:], desk.answers, gathered.candidates, worth)
        if count:
            describe(scene, asker, known[:past], moment, count, desk, lessons.signals[row])
        clear(desk, gathered)


@subkernel
def _sample(adopted: np.ndarray, board: Board, count: int, worth: np.ndarray) -> int:
    """Thin the picked answers to the adopted and an even sample of the rest. Return how many."""
    for position in range(len(adopted)):
        board.keys[board.line_of[adopted[position].other]] = np.inf
    hits, kept, due = 0, 0, 0.5
    for line in board.picked[:count]:
        hits += board.keys[line] == np.inf
    share = (len(worth) - hits) / max(count - hits, 1)
    for line in board.picked[: count if hits else 0]:
        hit = board.keys[line] == np.inf
        due += 1 if hit else share
        if (hit or due >= 1) and kept < len(worth):
            # One who adopts much has a larger say, though not in full.
            board.picked[kept], worth[kept] = line, hit / len(adopted) ** 0.6
            kept, due = kept + 1, due - 1
    for place in range(kept, len(worth)):
        worth[place] = -1
    return kept
