"""How many new adopters each item is about to gain."""

from typing import NamedTuple

import numpy as np

from nextwave.columns import ITEMS
from nextwave.traces.log import Log
from nextwave.traces.rows import Moment

Z = 1.2816  # leaves a tenth of a normal distribution on each side


class Forecast(NamedTuple):
    """One value per item."""

    score: np.ndarray
    low: np.ndarray
    high: np.ndarray
    previous: np.ndarray
    growth: np.ndarray


def forecast(log: Log, period: int, moment: Moment) -> Forecast:
    total, older, oldest = (log.lengths(ITEMS, moment.end - n * period) for n in (0, 1, 4))
    previous = total - older
    score = 0.7 * previous + 0.3 * (total - oldest) / 4 + 0.01 * (total > 0)
    margin = Z * np.sqrt(score + 0.2 * score**2)
    low, high = np.maximum(score - margin, 0).astype(int), np.ceil(score + margin).astype(int)
    return Forecast(score, low, high, previous, (previous + 3) / ((older - oldest) / 3 + 3))
