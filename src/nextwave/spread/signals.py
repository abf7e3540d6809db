"""What is known of an item at a moment. Ages count ticks, in units of the window to forecast."""

from typing import NamedTuple

import numpy as np

from nextwave.columns import ITEMS
from nextwave.kernels import kernel, subkernel
from nextwave.traces.log import Log
from nextwave.traces.rows import View, count_before, trace

SCALES = 4.0 ** np.arange(3, -5, -1)  # of the decayed counts, in windows
DECAYS, SLOWEST = len(SCALES), SCALES[0]
TOTAL = 0  # the decayed counts follow it
AGE, MIDDLE, IDLE = range(DECAYS + 1, DECAYS + 4)
ACTIVITY, PLACE, TENURE, BURST, SINCE, LAST, PAUSE, SOURCE, SIGNALS = range(IDLE + 1, IDLE + 10)
DETAIL = 8  # a trace is read at a stride that grows by one for each this many adoptions
WITNESSES = 12  # the newest adopters, who stand for an item's public


class Stand(NamedTuple):
    """Where in the log a forecast is made, and how far it looks."""

    before: int
    tick: int
    window: int


def signals(log: Log, items: np.ndarray, stand: Stand, witnesses: int = WITNESSES) -> np.ndarray:
    """One row for each of these items, all of which have an adoption by then."""
    rows = np.zeros((len(items), SIGNALS), np.float32)
    _describe(log.views[ITEMS], items.astype(np.int32), Stand(*map(int, stand)), witnesses, rows)
    return rows


def paces(rows: np.ndarray, stand: Stand) -> np.ndarray:
    """An item's adopters per window: over the whole log, and at each scale."""
    life = stand.tick / stand.window
    spans = np.array([life, *(-SCALES * np.expm1(-life / SCALES))], np.float32)
    return rows[:, :AGE] / spans


def inputs(rows: np.ndarray) -> np.ndarray:
    """Signals as the network takes them: counts become slopes from each scale to the next."""
    counts, ages = np.log(rows[:, :AGE] + 0.3), np.log(rows[:, AGE:ACTIVITY] + 0.02)
    return np.hstack([counts[:, 1 + DECAYS // 2, None], np.diff(counts), ages, rows[:, ACTIVITY:]])


@kernel
def _describe(
    view: View, items: np.ndarray, stand: Stand, witnesses: int, rows: np.ndarray
) -> None:
    for index in range(len(items)):
        entries, row = trace(view.askers, items[index], stand.before), rows[index]
        size, back = len(entries), 0
        while back < size:
            stride = min(1 + back // DETAIL, size - back)
            age = _age(entries[size - 1 - back - stride // 2].tick, stand)
            weight = np.exp(-age / SLOWEST)
            for scale in range(1, 1 + DECAYS):
                row[scale] += stride * weight
                weight = (weight * weight) ** 2 if weight > 1e-6 else 0.0
            back += stride
        row[TOTAL], row[AGE] = size, _age(entries[0].tick, stand)
        row[MIDDLE] = _age(entries[size // 2].tick, stand)
        row[IDLE] = _age(entries[size - 1].tick, stand)
        heard = min(size, witnesses)
        for position in range(size - heard, size):
            _add_adopter(view, entries[position], stand, row)
        for signal in range(ACTIVITY, SIGNALS):
            row[signal] /= max(heard, 1)


@subkernel
def _age(tick: int, stand: Stand) -> float:
    return max(stand.tick - tick, 0) / stand.window


@subkernel
def _add_adopter(view: View, adoption: np.record, stand: Stand, row: np.ndarray) -> None:
    """Add what kind of user this is, where they came from, and whether they have moved on."""
    history = trace(view.answers, adoption.other, stand.before)
    place = count_before(history, adoption.time)
    since = len(history) - count_before(history, adoption.time + 1)
    lately = view.times[max(min(adoption.tick, stand.tick) - stand.window // 8 - 1, 0)]
    age = _age(adoption.tick, stand)
    row[ACTIVITY] += np.log(len(history))
    row[PLACE] += np.log(1 + place)
    row[TENURE] += np.log(max(_age(history[0].tick, stand) - age, 0.0) + 0.05)
    row[BURST] += np.log(max(len(history) - count_before(history, lately), 1))
    row[SINCE] += np.log(1 + since)
    row[LAST] += since == 0
    pause = 10.0
    if place:
        pause = min(max(_age(history[place - 1].tick, stand) - age, 1e-4), pause)
        source = trace(view.askers, history[place - 1].other, stand.before)
        opening = view.times[max(stand.tick - stand.window, 0)]
        row[SOURCE] += np.log(1 + len(source) - count_before(source, opening))
    row[PAUSE] += np.log(pause)
