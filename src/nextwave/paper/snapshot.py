"""A log as the paper's method sees it at one moment: its adoptions, its tags and its two chains."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from nextwave.columns import ITEM, ITEMS, TAG, TIME
from nextwave.paper.approximate import Resolvent
from nextwave.paper.chain import EXACT, Detail, Likeness, chain_of
from nextwave.paper.exact import Occupancy
from nextwave.traces.building import rows_of, time_order
from nextwave.traces.log import Log

EXACT_STATES = 5000
# Beyond that, the detail that a chain can afford: these totals are shared out, down to a floor.
STEPS, LEAST_REACH = 100_000_000, 32
JUMPS = 100_000_000
ROUGH_WIDTH = 64  # the least, and that of the rows which each question passes over dozens of times

# Rows of weights on states, times L / Δt if forward and otherwise times its transpose.
Walk = Callable[[csr_array, bool], Any]


class Snapshot:
    """States are numbered afresh, so those that are later or off the topic cost nothing."""

    def __init__(self, log: Log, before: int, topic: str | None) -> None:
        users, items, times = log.adoptions(before)
        order = time_order(users, items, times)
        if topic is not None and len(order):
            wanted = log.ids[ITEMS].find(log.catalogue.tagged(topic, before, "topic"))
            order = order[np.isin(items[order], wanted)]
        (user_codes, users), (item_codes, items) = (
            np.unique(codes[order], return_inverse=True) for codes in (users, items)
        )
        users, items, times = users.astype(np.int32), items.astype(np.int32), times[order]
        self.codes = user_codes, item_codes  # of each state, in the log
        self.sizes = len(user_codes), len(item_codes)
        self.traces = tuple(
            rows_of(own, other, times, size)
            for own, other, size in zip((users, items), (items, users), self.sizes)
        )
        adopted = csr_array((np.ones(len(times)), (users, items)), self.sizes)
        self.adopted = adopted, adopted.T.tocsr()  # X, as each side sees it
        self._tags = log.catalogue.coded_tags(log.ids[ITEMS]).filter(pl.col(TIME) < before)

    def picked(self, side: int, codes: np.ndarray) -> csr_array:
        """A row for each code with a one at its state, or with nothing if it has none."""
        states = self.codes[side].searchsorted(codes).clip(max=self.sizes[side] - 1)
        rows = np.flatnonzero(self.codes[side][states] == codes)
        ones = np.ones(len(rows)), (rows.astype(np.int32), states[rows].astype(np.int32))
        return csr_array(ones, (len(codes), self.sizes[side]))

    def is_exact(self, side: int) -> bool:
        return self.sizes[side] <= EXACT_STATES

    def walk(self, side: int, horizon: int | None, weight: float, similarity: float) -> Walk:
        """Build and solve the chain over a side. With no horizon, P stands in for L / Δt."""
        likeness = Likeness.none(self.sizes[side])
        if side == ITEMS:
            likeness = self._likeness(weight, similarity)
        build = partial(chain_of, self.traces[side], self.traces[1 - side], likeness)
        reach = max(STEPS // self.adopted[side].nnz, LEAST_REACH)
        detail = Detail(reach, max(JUMPS // self.sizes[side], ROUGH_WIDTH))
        chain = build(EXACT if self.is_exact(side) else detail)
        if horizon is not None and self.is_exact(side):
            return Occupancy(chain, horizon)
        if horizon is not None:
            return Resolvent(chain, build(Detail(reach, ROUGH_WIDTH)), horizon)
        jumps = chain.jumps.T.tocsr(), chain.jumps
        return lambda starts, forward: starts @ jumps[forward]

    def _likeness(self, weight: float, similarity: float) -> Likeness:
        tags = self._tags.filter(np.isin(self._tags[ITEM].to_numpy(), self.codes[ITEMS]))
        coded = pl.col(TAG).str.to_lowercase().rank("dense").cast(pl.Int64)
        items, names = tags.select(ITEM, coded).unique().sort(ITEM, TAG)
        starts = np.r_[items.to_numpy().searchsorted(self.codes[ITEMS]), len(items)]
        return Likeness(starts, names.to_numpy(writable=True), float(weight), float(similarity))
