"""The arrays that hold traces, and how kernels read them as of a moment."""

from typing import NamedTuple

import numpy as np

from nextwave.events.clock import EVER, SECOND
from nextwave.kernels import inlined, int64, kernel, step, subkernel
from nextwave.lanes import prefetch

# `other` is the code on the other side. `tick` counts the log's earlier adoptions: ages are
# measured in ticks, so that quiet nights and stray dates do not make everything look old.
ENTRY = np.dtype([("time", np.int64), ("other", np.int32), ("tick", np.int32)])
START, LENGTH, ROOM = range(3)
GUEST_PACE = 60 * SECOND  # the delay assumed between a guest's adoptions


class Rows(NamedTuple):
    """One trace per user, or per item, each in time order and with room to grow."""

    spans: np.ndarray  # (states, 3) int64: START, LENGTH and ROOM within `entries`
    entries: np.ndarray  # ENTRY


class View(NamedTuple):
    """The traces as one side sees them. Users ask for items, or items ask for users."""

    askers: Rows
    answers: Rows
    times: np.ndarray  # the timeline: when each adoption happened,
    asked: np.ndarray  # its code on the askers' side,
    answered: np.ndarray  # and its code on the answers' side


class Moment(NamedTuple):
    before: int  # only adoptions before this time count
    now: int  # ages in time are measured from here
    tick: int  # how many adoptions of the timeline count

    @property
    def end(self) -> int:
        """The exclusive end of a period that reaches up to now."""
        return min(self.now + 1, self.before)


@step
def count_before(entries: np.ndarray, time: int) -> int:
    """How many of a trace's entries are earlier than `time`."""
    low, span = 0, len(entries)
    if span == 0 or entries[span - 1].time < time:
        return span
    while span > 1:  # a binary search with no branch to mispredict
        half = span >> 1
        low += half * (entries[np.uint64(low + half - 1)].time < time)
        span -= half
    return low


@step
def counts_before(entries: np.ndarray, times: tuple[int, int, int]) -> tuple[int, int, int]:
    """Three searches side by side, which wait for memory no longer than one."""
    a = b = c = 0
    span = len(entries) + 1
    while span > 1:
        half = span >> 1
        a += half * (entries[np.uint64(a + half - 1)].time < times[0])
        b += half * (entries[np.uint64(b + half - 1)].time < times[1])
        c += half * (entries[np.uint64(c + half - 1)].time < times[2])
        span -= half
    return a, b, c


@step
def extent(rows: Rows, state: int, before: int) -> tuple[int, int]:
    if state < 0:
        return 0, 0
    start = rows.spans[state, START]
    entries = rows.entries[start : start + rows.spans[state, LENGTH]]
    return start, start + count_before(entries, before)


@step
def expect(rows: Rows, state: int) -> None:
    """Fetch the end of a trace ahead of its use. On a large log, most time is spent waiting."""
    last = rows.spans[state, START] + rows.spans[state, LENGTH] - 1
    prefetch(rows.entries, last)
    prefetch(rows.entries, last - 4)
    prefetch(rows.entries, last - 8)


@inlined
def trace(rows: Rows, state: int, before: int) -> np.ndarray:
    """A state's trace as it stood before a time. An unknown state has an empty one."""
    limits = extent(rows, int64(state), int64(before))
    return rows.entries[limits[0] : limits[1]]


@subkernel
def adopted_at(view: View, asker: int, answer: int) -> int:
    """The time of the adoption that joins two states, or EVER. The shorter trace is searched."""
    own = view.askers.spans[asker, LENGTH] <= view.answers.spans[answer, LENGTH]
    rows, state, wanted = (view.askers, asker, answer) if own else (view.answers, answer, asker)
    start = rows.spans[state, START]
    for position in range(start, start + rows.spans[state, LENGTH]):
        if rows.entries[position].other == wanted:
            return rows.entries[position].time
    return EVER


@subkernel
def scramble(user: int, item: int) -> int:
    """A distinct, random-looking number for each pair. It orders ties, where ids would mislead."""
    key = (np.uint64(user) << np.uint64(32)) | np.uint64(item)
    key = (key ^ (key >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return int64(key ^ (key >> np.uint64(32)))


@kernel
def measure(rows: Rows, before: int, lengths: np.ndarray) -> None:
    for state in range(len(lengths)):
        lengths[state] = len(trace(rows, state, before))


def trace_of(rows: Rows, state: int, before: int) -> np.ndarray:
    """`trace`, for Python."""
    start, length, _ = rows.spans[state] if state >= 0 else (0, 0, 0)
    entries = rows.entries[start : start + length]
    return entries[: np.searchsorted(entries["time"], before)]


@kernel
def mark_strangers(rows: Rows, states: np.ndarray, before: int, strangers: np.ndarray) -> None:
    """Flag the states that had no adoption before a time."""
    for row in range(len(states)):
        strangers[row] = len(trace(rows, states[row], before)) == 0


def guest_rows(codes: list[int], moment: Moment) -> Rows:
    """The one trace of a guest who has just adopted these, in this order."""
    entries = np.zeros(len(codes), ENTRY)
    entries["other"], entries["tick"] = codes, moment.tick
    entries["time"] = moment.now - GUEST_PACE * np.arange(len(codes), 0, -1)
    return Rows(np.array([[0, len(codes), len(codes)]], np.int64), entries)
