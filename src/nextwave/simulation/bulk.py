"""Logs of any size, made a block at a time so that they need little but their own memory."""

import numpy as np
import polars as pl

from nextwave.columns import ITEM, TIME, USER

EVENTS_PER_USER, EVENTS_PER_ITEM = 10, 60  # about what a news site sees
START, SPAN = 1_704_067_200 * 10**6, 365 * 86_400 * 10**6  # the year from 2024, in microseconds
BLOCK = 1 << 20
TASTES = 16  # groups of users, each mostly keeping to its own items
LIFE = 0.01  # the mean age of an item at adoption, as a share of the span


def synthetic(events: int, seed: int = 0) -> pl.DataFrame:
    """A year's log in time order, with integer ids, skewed activity and items that come and go.

    >>> synthetic(1000).shape
    (1000, 3)
    """
    random = np.random.default_rng(seed)
    users = max(events // EVENTS_PER_USER, 1)
    rounds = max(events // EVENTS_PER_ITEM // TASTES, 1)  # each brings one item for every taste
    user, item, time = np.empty(events, np.int32), np.empty(events, np.int32), np.empty(events, int)
    for first in range(0, events, BLOCK):
        size = min(BLOCK, events - first)
        block = slice(first, first + size)
        elapsed = (np.arange(first, first + size) + random.random(size)) / events
        time[block] = START + (elapsed * SPAN).astype(int)
        user[block] = users * random.random(size) ** 2
        born = ((elapsed - random.exponential(LIFE, size)).clip(0) * rounds).astype(np.int32)
        # Half of the time, clearing a round's low bits sends the adoption to one of a few hits.
        born &= -1 << random.geometric(0.5, size).clip(max=8).astype(np.int32) - 1
        taste = user[block] + random.geometric(0.7, size) - 1
        item[block] = born * TASTES + taste % TASTES
    times = pl.Series(time).cast(pl.Datetime("us", "UTC"))
    return pl.DataFrame({USER: user, ITEM: item, TIME: times})
