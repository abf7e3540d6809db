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


def first_adoptions(users: np.ndarray, items: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The positions of the events that are adoptions, in time order."""
    keys = pl.Series(tie_order(users, items))
    order = pl.DataFrame({"time": times, "key": keys}).select(pl.arg_sort_by("time", "key"))
    positions = order.to_series()
    keys = keys.gather(positions)
    return positions.filter(keys.is_first_distinct()).to_numpy()


def spans_for(lengths: np.ndarray) -> np.ndarray:
    """Spans that lay traces of these lengths end to end."""
    spans = np.empty((len(lengths), 3), np.int64)
    spans[:, START] = np.cumsum(lengths) - lengths
    spans[:, LENGTH] = spans[:, ROOM] = lengths
    return spans


def rows_of(own: np.ndarray, other: np.ndarray, times: np.ndarray, states: int) -> Rows:
    """One side's traces, from adoptions in time order."""
    # Pages that are never written cost nothing, so the room for updates is free until used.
    rows = Rows(spans_for(np.bincount(own, minlength=states)), np.empty(2 * len(own), ENTRY))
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
def _deal(own: np.ndarray, other: np.ndarray, times: np.ndarray, rows: Rows) -> None:
    tick = 0
    for event in range(len(times)):
        if times[event] > times[tick]:
            tick = event
        span = rows.spans[own[event]]
        entry = rows.entries[span[START] + span[LENGTH]]
        entry.time, entry.other, entry.tick = times[event], other[event], tick
        span[LENGTH] += 1
