"""Whose adoptions others follow."""

import numpy as np

from nextwave.columns import ITEMS, USERS
from nextwave.kernels import kernel
from nextwave.traces.log import Log
from nextwave.traces.rows import Moment, Rows, trace

DOUBT = 10  # every user starts with this many adoptions that led nobody


def leadership(log: Log, items: np.ndarray, moment: Moment) -> tuple[np.ndarray, np.ndarray]:
    """Each user's score on these items, and how many of them they adopted."""
    leads, counts = np.zeros(len(log.ids[USERS])), np.zeros(len(log.ids[USERS]), np.int64)
    _tally(log.views[ITEMS].askers, items, moment.before, leads, counts)
    return leads / (counts + DOUBT), counts


@kernel
def _tally(
    adopters: Rows, items: np.ndarray, before: int, leads: np.ndarray, counts: np.ndarray
) -> None:
    for item in items:
        entries = trace(adopters, item, before)
        earlier = through = 0
        for position in range(len(entries)):
            if position == through:
                earlier = position
                while through < len(entries) and entries[through].time == entries[earlier].time:
                    through += 1
            leads[entries[position].other] += np.log((1 + len(entries) - through) / (1 + earlier))
            counts[entries[position].other] += 1
