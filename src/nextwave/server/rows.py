"""The rows that can be posted, and how each is checked and becomes a `Write`."""

import re
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field, StrictBool, WithJsonSchema

from nextwave import limits
from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.errors import NextwaveError
from nextwave.events.clock import SECOND, Clock
from nextwave.server.replica import Replica, Write
from nextwave.server.store import STAMPED, Transaction, now
from nextwave.sources import read_events

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# What is stored must be read alike ever after: an earlier date is taken for a typing error,
# and a larger step for a date such as 19000101.
_FIRST_DATE, _LAST_STEP = Clock().instant("1000-01-01"), 19_000_000 * SECOND


def _text(value: Any) -> str:
    """Text that either database can hold. A JSON number keeps its digits, and 7.0 is 7."""
    if isinstance(value, Decimal) and abs(value.adjusted()) < limits.ID_BYTES:
        value = f"{value.to_integral_value() if value == value.to_integral_value() else value:f}"
    if not isinstance(value, str) or not value:
        raise ValueError("must be a number, or text that is not empty")
    if "\0" in value or value.encode(errors="ignore").decode() != value:
        raise ValueError("must hold no NUL character and no half of a surrogate pair")
    if len(value.encode()) > limits.ID_BYTES:
        raise ValueError(f"must be at most {limits.ID_BYTES:,} bytes long")
    return value


TEXT_SCHEMA = {"type": ["string", "number"], "minLength": 1, "maxLength": limits.ID_BYTES}
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema(TEXT_SCHEMA)]
_WHEN = "ISO 8601 (UTC if it has no zone), an epoch time or a step. By default, the server's time."


class Event(TypedDict):
    user_id: Text
    item_id: Text
    timestamp: NotRequired[Annotated[Text | None, Field(description=_WHEN)]]


class Item(TypedDict):
    item_id: Text
    title: NotRequired[Text | Literal[""] | None]
    available: NotRequired[StrictBool | None]


class Tag(TypedDict):
    item_id: Text
    tag: Text


def _table(**schema: Any) -> Callable[[list[tuple]], pl.DataFrame]:
    return lambda rows: pl.DataFrame(dict(zip(schema, zip(*rows))), schema)


def _event_table(clock: Clock) -> Callable[[list[tuple]], pl.DataFrame]:
    def table(rows: list[tuple]) -> pl.DataFrame:
        users, items, times, stamped = zip(*rows)
        moments = clock.decode(np.array(times))
        return pl.DataFrame({USER: users, ITEM: items, TIME: moments, STAMPED: stamped})

    return table


_EVENTS = {clock: _event_table(clock) for clock in (Clock(steps=False), Clock(steps=True))}
_ITEMS = _table(**{ITEM: pl.String, TITLE: pl.String, AVAILABLE: pl.Boolean})
_TAGS = _table(**{ITEM: pl.String, TAG: pl.String})


def _times(given: list[str | None]) -> tuple[Clock, list[int]]:
    """The clock of a batch, and its times. Numbers are read as they are in a file."""
    moment, clock = now(), Clock()
    known: dict[str | None, int] = {None: moment}
    if numbers := [text for text in dict.fromkeys(given) if text and _NUMBER.fullmatch(text)]:
        try:
            column = read_events(pl.DataFrame({USER: "-", ITEM: "-", TIME: numbers}))[TIME]
        except NextwaveError:
            message = f"A {TIME} is a number that is no time. Send epoch times or ISO 8601."
            raise NextwaveError(message, TIME) from None
        clock = Clock.of(column)
        known = ({} if clock.steps else known) | dict(zip(numbers, clock.encode(column).tolist()))
    last = _LAST_STEP if clock.steps else moment + limits.FUTURE // timedelta(microseconds=1)
    for row, text in enumerate(given, 1):
        try:
            if text not in known:
                known[text] = clock.instant(text or "", TIME)
        except NextwaveError as error:
            raise NextwaveError(f"Row {row}: {error}", TIME) from None
        if not (-last if clock.steps else _FIRST_DATE) <= known[text] <= last:
            cause = "in the future" if known[text] > last else "too long ago"
            raise NextwaveError(
                f"Row {row}: {TIME} {text} is {cause}. Check its unit and zone.", TIME
            )
    return clock, [known[text] for text in given]


def event_write(events: list[Event], replica: Replica) -> Write:
    given = [event.get("timestamp") for event in events]
    clock, times = _times(given)
    if replica.horizon is not None:
        clock.duration(replica.horizon)  # or the store would hold events that cannot be fitted
    rows = [(e["user_id"], e["item_id"], t, g is None) for e, t, g in zip(events, times, given)]
    return Write(Transaction.add_events, rows, _EVENTS[clock])


def item_write(items: list[Item], _: Replica) -> Write:
    rows = [(i["item_id"], i.get("title") or None, i.get("available")) for i in items]
    return Write(Transaction.add_items, rows, _ITEMS)


def tag_write(tags: list[Tag], _: Replica) -> Write:
    return Write(Transaction.add_tags, [(tag["item_id"], tag["tag"]) for tag in tags], _TAGS)
