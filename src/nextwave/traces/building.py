"""From coded events to traces, all at once."""

import numpy as np
import polars as pl

from nextwave.kernels import kernel
from nextwave.traces.rows import ENTRY, LENGTH, ROOM, START, Rows, scramble


def tie_order(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """One key per (user, item) pair. Within an instant, adoptions are sorted by it."""
    keys = np.empty(len(users), np.int64)
    _scramble_all(users, items, keys)
    return keys


def time_order(users: np.ndarray, items: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The positions of events, by time and then by `tie_order`."""
    order = pl.Series(times).arg_sort().to_numpy(writable=True)
    _sort_ties(times[order], tie_order(users, items)[order], order)
    return order


def first_adoptions(users: np.ndarray, items: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The positions of the events that are adoptions, in time order."""
    order = time_order(users, items, times)
    users, items = _compact(users[order]), _compact(items[order])
    counts, first = np.bincount(users), np.zeros(len(order), np.bool_)
    last_user = np.full(items.max(initial=0) + 1, -1, np.int32)
    _mark_firsts(users, items, np.cumsum(counts) - counts, np.empty_like(order), last_user, first)
    return order[first]


def _compact(codes: np.ndarray) -> np.ndarray:
    """A piece of a large log has few of its codes, and must not pay for tables of them all."""
    if codes.max(initial=0) <= len(codes):
        return codes
    return np.unique(codes, return_inverse=True)[1].astype(np.int32)


def spans_for(lengths: np.ndarray) -> np.ndarray:
    """Spans that lay traces of these lengths end to end."""
    spans = np.empty((len(lengths), 3), np.int64)
    spans[:, START] = np.cumsum(lengths) - lengths
    spans[:, LENGTH] = spans[:, ROOM] = lengths
    return spans


def rows_of(own: np.ndarray, other: np.ndarray, times: np.ndarray, states: int) -> Rows:
    """One side's traces, from adoptions in time order."""
    # Pages that are never written cost nothing, so the room for updates is free until used.
    rows = Rows(spans_for(np.bincount(own, minlength=states)), np.empty(4 * len(own), ENTRY))
    rows.spans[:, LENGTH] = 0
    _deal(own, other, times, rows)
    return rows


def packed(rows: Rows, states: int) -> Rows:
    """The same traces with no room between them."""
    spans = spans_for(rows.spans[:states, LENGTH])
    total = int(spans[:, LENGTH].sum())
    if np.array_equal(spans[:, START], rows.spans[:states, START]):
        return Rows(spans, rows.entries[:total])
    shifts = np.repeat(rows.spans[:states, START] - spans[:, START], spans[:, LENGTH])
    return Rows(spans, rows.entries.take(shifts + np.arange(total)))


@kernel
def _scramble_all(users: np.ndarray, items: np.ndarray, keys: np.ndarray) -> None:
    for event in range(len(keys)):
        keys[event] = scramble(users[event], items[event])


@kernel
def _sort_ties(times: np.ndarray, keys: np.ndarray, order: np.ndarray) -> None:
    """Shell's sort of each tie. Most are tiny, which makes a sort by two keys five times slower."""
    start = 0
    for stop in range(1, len(times) + 1):
        if stop < len(times) and times[stop] == times[start]:
            continue
        gap = stop - start
        while gap > 1:
            gap = gap * 4 // 9 | 1 if gap > 12 else 1
            for place in range(start + gap, stop):
                key, position = keys[place], order[place]
                while place - gap >= start and keys[place - gap] > key:
                    keys[place], order[place] = keys[place - gap], order[place - gap]
                    place -= gap
                keys[place], order[place] = key, position
        start = stop


@kernel
def _mark_firsts(
    users: np.ndarray,
    items: np.ndarray,
    places: np.ndarray,
    by_user: np.ndarray,
    last_user: np.ndarray,
    first: np.ndarray,
) -> None:
    """Taken user by user, an event is a repeat if its item was last seen with the same user."""
    for event in range(len(users)):
        by_user[places[users[event]]] = event
        places[users[event]] += 1
    for event in by_user:
        first[event] = last_user[items[event]] != users[event]
        last_user[items[event]] = users[event]


@kernel
def _deal(own: np.ndarray, other: np.ndarray, times: np.ndarray, rows: Rows) -> None:
    tick = 0
    for event in range(len(times)):
        if times[event] > times[tick]:
            tick = event
        span = rows.spans[own[event]]
        entry = rows.entries[span[START] + span[LENGTH]]
        entry.time, entry.other, entry.tick = times[event], other[event], tick
        span[LENGTH] += 1
