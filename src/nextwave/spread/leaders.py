"""Whose adoptions others follow."""

from typing import NamedTuple

import numpy as np

from nextwave.columns import ITEMS, USERS
from nextwave.kernels import kernel
from nextwave.traces.log import Log
from nextwave.traces.rows import Moment, Rows, trace

# An adoption is compared with those of its era, which had as long to be followed, and with those
# of its stage too: the doubling of the item's adopters in which it came.
ERAS, STAGES = 20, 32
COUNT, LATER, EARLIER = range(3)
DOUBT = 10  # every mean starts from this many adoptions that led nobody
LUCK = 2.0  # the most that one adoption can earn or lose
SHELF = 20  # to adopt all of a catalogue this small is not yet to crawl it


class Leadership(NamedTuple):
    """One value per user."""

    score: np.ndarray
    adoptions: np.ndarray


def leadership(log: Log, items: np.ndarray, moment: Moment) -> Leadership:
    """How far these items spread after each user adopted them, beyond what is usual."""
    users = len(log.ids[USERS])

    def tally(usual: np.ndarray) -> tuple[np.ndarray, Leadership]:
        sums = np.zeros((3, ERAS, STAGES))
        earned = Leadership(np.zeros(users), np.zeros(users, np.int64))
        _tally(log.views[ITEMS].askers, items, moment, usual, sums, earned)
        return sums, earned

    (count, later, earlier), _ = tally(np.zeros((ERAS, STAGES)))
    # Half of the credit is for coming early, and half for picking well at that stage.
    lead_of_era = (later - earlier).sum(1, keepdims=True) / (count.sum(1, keepdims=True) + DOUBT)
    _, (earned, adoptions) = tally((lead_of_era + later / (count + DOUBT)) / 2)
    score = earned / (adoptions + DOUBT)
    # Whoever takes everything chooses nothing, however early they come.
    catalogue = np.count_nonzero(log.lengths(ITEMS, moment.before))
    choosiness = 1 - log.lengths(USERS, moment.before) / (catalogue + SHELF)
    return Leadership(np.minimum(score, score * choosiness), adoptions)


@kernel
def _tally(
    adopters: Rows,
    items: np.ndarray,
    moment: Moment,
    usual: np.ndarray,
    sums: np.ndarray,
    earned: Leadership,
) -> None:
    """Sum the logs of later and earlier adopters by era and stage, and credit each user."""
    for item in items:
        entries = trace(adopters, item, moment.before)
        start = stop = 0
        while start < len(entries):
            while stop < len(entries) and entries[stop].time == entries[start].time:
                stop += 1
            later, earlier = np.log(1.0 + len(entries) - stop), np.log(1.0 + start)
            era = np.int64(min(max(entries[start].tick / (moment.tick + 1), 0.0), 0.999) * ERAS)
            stage = np.int64(earlier * 1.4427)  # 1 / log(2), rounded up
            sums[COUNT, era, stage] += stop - start
            sums[LATER, era, stage] += (stop - start) * later
            sums[EARLIER, era, stage] += (stop - start) * earlier
            credit = min(max(later - earlier / 2 - usual[era, stage], -LUCK), LUCK)
            for position in range(start, stop):
                earned.score[entries[position].other] += credit
                earned.adoptions[entries[position].other] += 1
            start = stop
