"""Adding events to traces in place, in amortised constant time."""

import numpy as np

from nextwave.events.clock import EVER
from nextwave.kernels import int64, kernel, subkernel
from nextwave.traces.rows import LENGTH, ROOM, START, Rows, View, adopted_at, expect, scramble

# The tallies that `insert` keeps: entries in use on either side (indexed by side), then these.
TIMELINE, ADOPTIONS, CHANGES = 2, 3, 4

# A later event than this many adoptions enters the traces but not the timeline, where it would
# shift too much. Only the clock of ticks misses it, until the log is next rebuilt.
MAX_SHIFT = 8192
AHEAD = 8  # events, by which traces are fetched before they are needed


@kernel
def insert(
    view: View, tally: np.ndarray, users: np.ndarray, items: np.ndarray, times: np.ndarray
) -> int:
    """Insert events, as users see them, until an array is full. Return how many were taken."""
    for event in range(len(times)):
        user, item, time = int64(users[event]), int64(items[event]), times[event]
        if event + AHEAD < len(times):
            expect(view.askers, users[event + AHEAD])
        known = adopted_at(view, user, item)
        if known <= time:
            continue
        for side in range(2):
            rows, state = (view.answers, item) if side else (view.askers, user)
            if not _make_room(rows, state, tally[side : side + 1]):
                return event
        tick = _enter_timeline(view, tally, (user, item), time, known < EVER)
        for side in range(2):
            rows = view.answers if side else view.askers
            _place(rows, side, (user, item), time, tick, known < EVER)
        tally[ADOPTIONS] += known == EVER
        tally[CHANGES] += 1
    return len(times)


@subkernel
def _make_room(rows: Rows, state: int, used: np.ndarray) -> bool:
    """Move a full trace to the end of the entries, with twice the room, if that fits."""
    span = rows.spans[state]
    if span[LENGTH] == span[ROOM]:
        room = 2 * span[LENGTH] + 2
        if used[0] + room > len(rows.entries):
            return False
        for offset in range(span[LENGTH]):
            rows.entries[used[0] + offset] = rows.entries[span[START] + offset]
        span[START], span[ROOM] = used[0], room
        used[0] += room
    return True


@subkernel
def _enter_timeline(
    view: View, tally: np.ndarray, pair: tuple[int, int], time: int, moved: bool
) -> int:
    """Put an adoption on the timeline, or move it to an earlier time. Return its tick."""
    position = size = tally[TIMELINE]
    if size <= MAX_SHIFT or view.times[size - MAX_SHIFT] <= time:
        if moved:
            position -= 1
            while position and (view.asked[position], view.answered[position]) != pair:
                position -= 1
        while position and view.times[position - 1] > time:
            position -= 1
            view.times[position + 1] = view.times[position]
            view.asked[position + 1] = view.asked[position]
            view.answered[position + 1] = view.answered[position]
        view.times[position], (view.asked[position], view.answered[position]) = time, pair
        tally[TIMELINE] += not moved
    low, stride = position, 1
    while low and view.times[low - 1] >= time:  # gallop back to the start of the tie
        if stride <= low and view.times[low - stride] >= time:
            low, stride = low - stride, stride * 2
        else:
            stride //= 2
    return low


@subkernel
def _place(rows: Rows, side: int, pair: tuple[int, int], time: int, tick: int, moved: bool) -> None:
    """Insert an adoption in one of its traces, or move it to an earlier time."""
    span, other = rows.spans[pair[side]], pair[1 - side]
    entries = rows.entries[span[START] : span[START] + span[ROOM]]
    position = span[LENGTH]
    if moved:
        position -= 1
        while entries[position].other != other:
            position -= 1
    else:
        span[LENGTH] += 1
    key = scramble(pair[0], pair[1])
    while position and entries[position - 1].time >= time:
        rival = int64(entries[position - 1].other)
        rival_key = scramble(rival, pair[1]) if side else scramble(pair[0], rival)
        if entries[position - 1].time == time and rival_key < key:
            break
        entries[position] = entries[position - 1]
        position -= 1
    entry = entries[position]
    entry.time, entry.other, entry.tick = time, other, tick
