"""How many new adopters each item is about to gain."""

import math
from typing import NamedTuple

import numpy as np

from nextwave.columns import ITEMS
from nextwave.events.clock import EVER
from nextwave.spread.intervals import interval
from nextwave.spread.learning import habits
from nextwave.spread.pace import volume
from nextwave.spread.signals import Stand
from nextwave.traces.log import Log
from nextwave.traces.rows import Moment

SHORTEST = 64  # adoptions; a shorter window would leave too little to learn from
FITS = 6  # a window fits this many times into the log, at least
TRICKLE = 0.01  # adoptions that are expected even of a silent log, so that items keep an order
USUAL = 8  # periods before the last, over which an item's usual pace is taken
NOISE = 5  # adopters added to both sides of `growth`, so that a handful is no take-off


class Forecast(NamedTuple):
    """One value per item."""

    score: np.ndarray
    low: np.ndarray
    high: np.ndarray
    previous: np.ndarray
    growth: np.ndarray


def forecast(log: Log, period: int, moment: Moment) -> Forecast:
    """The period after a moment: how busy the log will be, and each item's part in that."""
    total, older, oldest = (
        log.lengths(ITEMS, max(moment.end - n * period, -EVER)) for n in (0, 1, 1 + USUAL)
    )
    score, scatter, periods = np.zeros(len(total)), 0.0, 1.0
    if tick := int(log.times.searchsorted(moment.end)):
        coming, items = volume(log, period, moment.end), np.flatnonzero(total)
        stand = Stand(moment.end, tick, _window(coming.mean, tick))
        learned = habits(log, stand)
        windows = (coming.mean + TRICKLE) / stand.window
        stretch = min(windows, windows**learned.stamina)
        score[items] = stretch * learned.expected(log, items, stand)
        scatter = learned.scatter + coming.scatter
        periods = min(max(coming.age - 1, 1), USUAL)
    growth = (score + NOISE) / ((older - oldest) / periods + NOISE)
    return Forecast(score, *interval(score, scatter), total - older, growth)


def _window(coming: float, tick: int) -> int:
    """A power of two near the coming adoptions, so that like horizons share what is learned."""
    return 2 ** min(round(math.log2(max(coming, SHORTEST))), (tick // FITS + 2).bit_length() - 1)
