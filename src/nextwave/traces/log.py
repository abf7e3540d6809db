"""A log of adoptions: its ids, its clock, its catalogue and its traces."""

from typing import NamedTuple

import numpy as np
import polars as pl

from nextwave import limits
from nextwave.columns import ID_OF_SIDE, ITEM, ITEMS, TIME, USER, USERS
from nextwave.errors import NextwaveError
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import EVER, Clock
from nextwave.events.ids import Ids
from nextwave.kernels import in_chunks
from nextwave.traces.building import first_adoptions, packed, rows_of, time_order
from nextwave.traces.growing import ADOPTIONS, CHANGES, TIMELINE, insert
from nextwave.traces.rows import LENGTH, Moment, Rows, View, measure
from nextwave.traces.strays import main_end

PERIOD_SHARE = 0.03


class Adoptions(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    times: np.ndarray


class Log:
    def __init__(self, ids: tuple[Ids, Ids], clock: Clock, view: View) -> None:
        """Take over packed traces, as users see them."""
        self.ids, self.clock, self.catalogue = ids, clock, Catalogue()
        self._available = self.catalogue, np.zeros(0, np.bool_)
        size = int(view.askers.spans[:, LENGTH].sum())
        self._tally = np.array([size, size, len(view.times), size, 0], np.int64)
        self._set(view)

    @classmethod
    def of(cls, events: pl.DataFrame) -> Log:
        """The log of events as `read_events` gives them."""
        _check_size(len(events))
        clock = Clock.of(events[TIME])
        times = clock.encode(events[TIME])
        (user_ids, users), (item_ids, items) = (Ids.coding(events[c], times) for c in ID_OF_SIDE)
        order = first_adoptions(users, items, times)
        users, items, times = users[order], items[order], times[order]
        sides = [(users, items, times, len(user_ids)), (items, users, times, len(item_ids))]
        rows: dict[int, Rows] = {}
        in_chunks(lambda side, _: rows.update({side: rows_of(*sides[side])}), 2, 1)
        return cls((user_ids, item_ids), clock, View(rows[USERS], rows[ITEMS], times, users, items))

    def __len__(self) -> int:
        return int(self._tally[ADOPTIONS])

    @property
    def version(self) -> int:
        """A number that grows with every change."""
        return int(self._tally[CHANGES])

    @property
    def times(self) -> np.ndarray:
        """The times of the timeline, in order."""
        return self.views[USERS].times[: self._tally[TIMELINE]]

    @property
    def start(self) -> int:
        """When the log's main activity begins."""
        return -main_end(-self.times[::-1], False) if len(self) else 0

    def moment(self, at: int | None = None) -> Moment:
        """The log as it stood at a time; or all of it, as of the end of its main activity."""
        times = self.times
        if at is None:
            return Moment(EVER, main_end(times, True) if len(times) else 0, len(times))
        return Moment(at, at, int(times.searchsorted(at)))

    def usual_period(self, moment: Moment) -> int:
        """A round period that holds a fair share of the log: the default horizon of a forecast."""
        times = self.times[: self.times.searchsorted(moment.end)]
        marks = times[np.arange(5, 11) * (len(times) - 1) // 10] if len(times) else np.zeros(2)
        tenths = np.diff(marks)  # of the newer half. Their median passes over a long pause.
        return self.clock.rounded(10 * PERIOD_SHARE * float(np.median(tenths) or tenths.mean()))

    def lengths(self, side: int, before: int = EVER) -> np.ndarray:
        """How many adoptions each user, or each item, had before a time."""
        lengths = np.empty(len(self.ids[side]), np.int64)
        measure(self.views[side].askers, before, lengths)
        return lengths

    def available(self) -> np.ndarray:
        """Whether each item may be offered. It is worked out once for each catalogue and size."""
        catalogue, flags = self._available
        if catalogue is not self.catalogue or len(flags) != len(self.ids[ITEMS]):
            flags = ~self.ids[ITEMS].flags(self.ids[ITEMS].find(self.catalogue.unavailable))
            self._available = self.catalogue, flags
        return flags

    def adoptions(self, before: int = EVER) -> Adoptions:
        """The adoptions before a time, as codes, by user and then in time order."""
        spans, entries = packed(self.views[USERS].askers, len(self.ids[USERS]))
        users = np.repeat(np.arange(len(spans), dtype=np.int32), spans[:, LENGTH])
        kept = entries["time"] < before
        return Adoptions(users[kept], entries["other"][kept], entries["time"][kept])

    def frame(self, adoptions: Adoptions) -> pl.DataFrame:
        """Coded adoptions as events again."""
        users, items = (self.ids[s].decode(adoptions[s], ID_OF_SIDE[s]) for s in (USERS, ITEMS))
        return pl.DataFrame([users, items, self.clock.decode(adoptions.times, TIME)])

    def packed(self) -> View:
        """The arrays that the constructor takes."""
        view, size = self.views[USERS], len(self.times)
        users, items = (packed(rows, len(ids)) for rows, ids in zip(view[:2], self.ids))
        return View(users, items, view.times[:size], view.asked[:size], view.answered[:size])

    def add(self, events: pl.DataFrame) -> None:
        """Take in events as `read_events` gives them."""
        _check_size(len(self) + len(events))
        times = self.clock.encode(events.get_column(TIME))
        users = self.ids[USERS].add(events.get_column(USER), times)
        items = self.ids[ITEMS].add(events.get_column(ITEM), times)
        if len(times) > 1:
            order = time_order(users, items, times)
            users, items, times = users[order], items[order], times[order]
        self._reserve(len(times))
        while (taken := insert(self.views[USERS], self._tally, users, items, times)) < len(times):
            self._reserve_entries((users[taken], items[taken]))
            users, items, times = users[taken:], items[taken:], times[taken:]

    def describe(self, catalogue: Catalogue) -> None:
        if catalogue is not self.catalogue:
            self.catalogue = catalogue
            self._tally[CHANGES] += 1

    def _set(self, view: View) -> None:
        self.views = view, View(view.answers, view.askers, view.times, view.answered, view.asked)

    def _reserve(self, events: int) -> None:
        users, items, *timeline = self.views[USERS]
        size = self._tally[TIMELINE] + events
        self._set(
            View(
                Rows(at_least(users.spans, len(self.ids[USERS])), users.entries),
                Rows(at_least(items.spans, len(self.ids[ITEMS])), items.entries),
                *(at_least(column, size) for column in timeline),
            )
        )

    def _reserve_entries(self, states: tuple[int, int]) -> None:
        """Make room to move the traces of one user and one item."""
        view = self.views[USERS]
        users, items = (
            Rows(spans, at_least(entries, used + 2 * spans[state, LENGTH] + 2))
            for (spans, entries), state, used in zip(view[:2], states, self._tally)
        )
        self._set(view._replace(askers=users, answers=items))


def at_least(array: np.ndarray, size: int) -> np.ndarray:
    if len(array) >= size:
        return array
    grown = np.zeros((2 * size, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _check_size(events: int) -> None:
    if events > limits.ADOPTIONS:
        raise NextwaveError(f"A log holds at most {limits.ADOPTIONS:,} events. Drop the oldest.")
