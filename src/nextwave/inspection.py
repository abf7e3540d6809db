"""What a log is like, before any model: its size, its faults and its pace."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from nextwave.columns import ITEM, ITEMS, TIME, USER, USERS
from nextwave.errors import NextwaveError
from nextwave.model.browsing import activity
from nextwave.traces.log import Log

CRAWLER_LEAST = 100  # adoptions: a keen person can do fewer at any pace
CRAWLER_FACTOR = 10  # times what 99 in 100 users stay within
CRAWLER_PAUSE = 2_000_000  # microseconds: nobody keeps choosing faster than this
SPREAD_LEAST = 5  # adopters, for half of an item's audience to mean something


@dataclass(frozen=True)
class Inspection:
    events: int
    repeats: int  # events whose user already had the item
    ties: int  # adoptions that share their instant with another by the same user
    users: pl.Series  # how many adoptions each has
    items: pl.Series
    start: datetime | float  # of the main activity
    end: datetime | float
    span: str
    activity: pl.DataFrame  # timestamp, adoptions
    strays: pl.Series  # the times of adoptions far outside the main activity
    crawlers: pl.DataFrame  # user_id, adoptions
    # Medians in words, or None where the log has no example:
    user_pace: str | None  # between one user's adoptions
    item_pace: str | None  # between one item's adopters
    half_spread: str | None  # from an item's first adopter to half of them


def inspect(events: pl.DataFrame, bins: int = 60) -> Inspection:
    """Describe events as `read_events` gives them.

    >>> from nextwave import read_events
    >>> found = inspect(read_events([("ann", "a", 1), ("ann", "a", 2), ("bob", "a", 4)]))
    >>> found.repeats, found.item_pace
    (1, '3 steps')
    """
    if events.is_empty():
        raise NextwaveError("There are no events to inspect. Give a log that has some.")
    log = Log.of(events)
    moment, first = log.moment(), log.start
    adoptions = pl.DataFrame(list(log.adoptions()), [USER, ITEM, TIME]).sort(TIME)
    time, pause = pl.col(TIME), pl.col(TIME).diff()
    paces = pl.len().alias("adoptions"), pause.filter(pause > 0).median().alias("pause")
    users = adoptions.group_by(USER).agg(*paces, instants=time.n_unique())
    items = adoptions.group_by(ITEM).agg(*paces, half=time.median() - time.first())
    crawlers = _crawlers(users, timed=not log.clock.steps)
    start, end = log.clock.decode(np.array([first, moment.now]))
    medians = (
        users["pause"].median(),
        items["pause"].median(),
        items.filter(pl.col("adoptions") >= SPREAD_LEAST)["half"].median(),
    )
    return Inspection(
        len(events),
        len(events) - len(log),
        int(adoptions.select(USER, TIME).is_duplicated().sum()),
        pl.Series(log.lengths(USERS)),
        pl.Series(log.lengths(ITEMS)),
        start,
        end,
        log.clock.spoken(moment.now - first) if moment.now > first else "one instant",
        activity(log, None, bins, None, moment),
        log.clock.decode(log.times[(log.times < first) | (log.times > moment.now)]),
        pl.DataFrame(
            [log.ids[USERS].decode(crawlers[USER].to_numpy(), USER), crawlers["adoptions"]]
        ),
        *(log.clock.spoken(median) if isinstance(median, float) else None for median in medians),
    )


def _crawlers(users: pl.DataFrame, timed: bool) -> pl.DataFrame:
    """Users who adopt far more than the rest, or faster than a person can, the busiest first."""
    count = pl.col("adoptions")
    greedy = count >= CRAWLER_FACTOR * count.quantile(0.99, "lower")
    hasty = (pl.col("pause") < CRAWLER_PAUSE) & (pl.col("instants") >= CRAWLER_LEAST) & timed
    return users.filter(count >= CRAWLER_LEAST, greedy | hasty).sort(-count.cast(pl.Int64), USER)
