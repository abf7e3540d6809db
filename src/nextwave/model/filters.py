"""From a question's options to the `Ask` that methods take."""

from collections.abc import Iterable
from functools import reduce
from typing import TypedDict

import numpy as np

from nextwave import limits
from nextwave.columns import ITEMS
from nextwave.errors import NextwaveError
from nextwave.events.clock import Duration, Instant
from nextwave.events.ids import Id, listed
from nextwave.traces.log import Log
from nextwave.traces.ranking import EVERYTHING, Ask
from nextwave.traces.rows import START, Moment, trace_of


class Filters(TypedDict, total=False):
    """The options that every ranking question takes. They apply before the cut to `k`."""

    at: Instant | None
    """Answer at this moment, from the events before it."""
    only: Iterable[Id] | None
    """Answer with none but these."""
    exclude: Iterable[Id] | None
    """Never answer with these."""
    tag: str | None
    """Only items with this tag, or users who adopted such an item."""
    max_age: Duration | None
    """Only items, or users, that first appeared within this time."""


def moment_of(log: Log, at: Instant | None) -> Moment:
    return log.moment(None if at is None else log.clock.instant(at))


def check_count(name: str, count: int) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= limits.K:
        raise NextwaveError(f"{name} must be a whole number from 1 to {limits.K:,}.", name)


def check_options(k: int, filters: Filters) -> None:
    if stray := filters.keys() - Filters.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {stray.pop()!r}")
    check_count("k", k)


def ask_for(log: Log, side: int, k: int, filters: Filters, keep_seen: bool = False) -> Ask:
    """The question for the `k` best on `side`."""
    check_options(k, filters)
    moment = moment_of(log, filters.get("at"))
    k = max(1, min(int(k), len(log.ids[side])))
    return Ask(moment, k, _allowed(log, side, moment, filters), bool(keep_seen))


def _allowed(log: Log, side: int, moment: Moment, filters: Filters) -> np.ndarray:
    ids = log.ids[side]
    tests = [log.available()] if side == ITEMS and log.catalogue.unavailable else []
    if (exclude := filters.get("exclude")) is not None:
        tests.append(~ids.flags(ids.find(listed(exclude, "exclude"))))
    if (only := filters.get("only")) is not None:
        tests.append(ids.flags(ids.find(listed(only, "only"))))
    if (tag := filters.get("tag")) is not None:
        tests.append(ids.flags(tagged(log, side, tag, moment)))
    if (max_age := filters.get("max_age")) is not None:
        spans, entries = log.views[side].askers
        oldest = moment.now - log.clock.duration(max_age, "max_age")
        tests.append(entries["time"][spans[: len(ids), START]] >= oldest)
    return reduce(np.logical_and, tests) if tests else EVERYTHING


def tagged(log: Log, side: int, tag: str, moment: Moment) -> np.ndarray:
    """The items with a tag, or their adopters."""
    items = log.ids[ITEMS].find(log.catalogue.tagged(tag, moment.before))
    items = items[items >= 0]
    if side == ITEMS:
        return items
    traces = [trace_of(log.views[ITEMS].askers, item, moment.before)["other"] for item in items]
    return np.concatenate([items[:0], *traces])
