"""What the blend learns from: questions from the log's own past, each as of its moment."""

from typing import NamedTuple

import numpy as np
import polars as pl

from nextwave.flow.candidates import gather
from nextwave.flow.descent import Lessons
from nextwave.flow.desk import Desk
from nextwave.flow.plan import Scene
from nextwave.flow.signals import clear, describe
from nextwave.kernels import kernel, subkernel
from nextwave.traces.building import tie_order
from nextwave.traces.ranking import Ask
from nextwave.traces.rows import START, Moment, View, count_before, trace

RECENT_SHARE = 0.25  # of the log, from which questions are drawn
POOL = 16  # adoptions looked at per question drawn
CUTS = 48  # moments at which the questions with a horizon are asked
ASKER_SHARE = 0.02  # of the questions, that one asker may have, so that no one rules the blend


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
        events = np.arange(size - min(size, max(int(RECENT_SHARE * size), 2 * count)), size)
        events = events[:: 1 + len(events) // (POOL * count)]
        moments, length = times[events], 1
    else:  # a horizon that the log cannot hold is cut down to one that it can
        length = max(1, min(horizon, int(times[-1 - size // 100] - times[size * 2 // 3])))
        last = int(times.searchsorted(times[-1 - size // 100] - length, "right")) - 1
        cuts = times[np.linspace((1 - RECENT_SHARE) * last, last, CUTS).astype(int)]
        windows = zip(times.searchsorted(cuts), times.searchsorted(cuts + length))
        parts = [np.arange(a, b, 1 + (b - a) * CUTS // (4 * POOL * count)) for a, b in windows]
        events, moments = np.concatenate(parts), cuts.repeat([len(part) for part in parts])
    askers = view.asked[events]
    born = view.askers.entries["time"][view.askers.spans[askers, START]]
    luck = tie_order(*((t // 1000).astype(np.int32) for t in (moments, born)))
    table = (
        pl.DataFrame({"asker": askers, "moment": moments, "luck": luck})
        .filter(born < moments)
        .unique(["asker", "moment"])
        .sort("luck", "asker")
        .filter(pl.int_range(pl.len()).over("asker") < max(8, ASKER_SHARE * count))
        .head(count)
        .sort("moment", maintain_order=True)
    )
    askers, moments, luck = (column.to_numpy(writable=True) for column in table)
    ends = np.minimum(moments + length, times[-1] + 1)
    return Questions(askers, moments, times.searchsorted(moments), ends, luck)


@kernel
def study(scene: Scene, asked: Questions, ask: Ask, desk: Desk, lessons: Lessons) -> None:
    """Fill in the lesson of each question, unless none of its candidates was adopted."""
    for row in range(len(asked.askers)):
        asker, time = np.int64(asked.askers[row]), asked.moments[row]
        moment = Moment(time, time, asked.ticks[row])
        known = trace(scene.traces.askers, asker, asked.ends[row])
        past, worth = count_before(known, time), lessons.worth[row]
        then = Ask(moment, ask.k, ask.allowed, ask.keep_seen)
        gathered = gather(scene, asker, known[:past], then, len(worth), desk)
        if _mark(known[past:], desk, gathered.candidates, worth):
            describe(scene, asker, known[:past], moment, gathered, desk, lessons.signals[row])
        clear(desk, gathered)


@subkernel
def _mark(adopted: np.ndarray, desk: Desk, count: int, worth: np.ndarray) -> bool:
    """Set the worth of each candidate. One who adopts much has a larger say, but not in full."""
    board, any_adopted = desk.answers, False
    for position in range(len(adopted)):
        board.keys[board.line_of[adopted[position].other]] = np.inf
    for place in range(len(worth)):
        hit = place < count and board.keys[board.picked[place]] == np.inf
        worth[place] = hit / len(adopted) ** 0.6 if place < count else -1
        any_adopted |= hit
    return any_adopted
