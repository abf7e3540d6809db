"""The POST and DELETE routes: check all of a batch, then wait until it is committed."""

import asyncio
import json
import re
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
import polars as pl
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BeforeValidator, ConfigDict, Field, StrictBool, TypeAdapter, WithJsonSchema
from typing_extensions import TypedDict

from nextwave import limits
from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.errors import NextwaveError
from nextwave.events.clock import SECOND, Clock
from nextwave.model.recommender import Recommender
from nextwave.server.questions import query_of
from nextwave.server.replica import POLL, Replica, Write
from nextwave.server.store import STAMPED, Transaction, Unavailable, now
from nextwave.sources import read_events

QUICK_BYTES = 4096  # a body up to this size is checked on the event loop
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


_SCHEMA = {"type": ["string", "number"], "minLength": 1, "maxLength": limits.ID_BYTES}
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema(_SCHEMA)]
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


class Accepted(TypedDict):
    accepted: int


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


def _events(events: list[Event], replica: Replica) -> Write:
    given = [event.get("timestamp") for event in events]
    clock, times = _times(given)
    if replica.horizon is not None:
        clock.duration(replica.horizon)  # or the store would hold events that cannot be fitted
    rows = [(e["user_id"], e["item_id"], t, g is None) for e, t, g in zip(events, times, given)]
    return Write(Transaction.add_events, rows, _EVENTS[clock])


def _items(items: list[Item], _: Replica) -> Write:
    rows = [(i["item_id"], i.get("title") or None, i.get("available")) for i in items]
    return Write(Transaction.add_items, rows, _ITEMS)


def _tags(tags: list[Tag], _: Replica) -> Write:
    return Write(Transaction.add_tags, [(tag["item_id"], tag["tag"]) for tag in tags], _TAGS)


def _as_known(model: Recommender, column: str, ids: list[str]) -> list[tuple]:
    """Ids as the store spells them: whoever answers to 7.0 must also be deleted by it."""
    side = column.removesuffix("_id")
    found = (model.adoptions(**{side: id_})[column][:1] if "." in id_ else () for id_ in ids)
    return [(next(iter(spelled), id_),) for id_, spelled in zip(ids, found)]


async def _body(request: Request) -> bytearray:
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, ("Send JSON, as Content-Type: application/json.", "Content-Type"))
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    if size <= limits.BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if (size := len(body)) > limits.BODY_BYTES:
                break
    if size > limits.BODY_BYTES:
        message = f"A body holds at most {limits.BODY_BYTES:,} bytes. Send smaller batches."
        raise HTTPException(413, (message, "body"))
    return body


def _batch(body: bytearray) -> list:
    try:
        rows = json.loads(body, parse_int=Decimal, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise NextwaveError(f"The body is not valid JSON: {error}.", "body") from None
    if not isinstance(rows, list):
        raise NextwaveError("The body must be a list. Put [ ] around a single row.", "body")
    if len(rows) > limits.BATCH:
        message = f"A batch holds at most {limits.BATCH:,} rows. Send smaller batches."
        raise HTTPException(413, (message, "body"))
    return rows


async def _committed(replica: Replica, write: Write) -> Accepted:
    """Wait for as long as the database answers: a write may need a whole fit to show."""
    try:
        if replica.silent:  # or writes would pile up behind the call that hangs
            raise TimeoutError
        if write.rows:
            done = asyncio.wrap_future(replica.submit(write))
            while not done.done() and not replica.silent:
                await asyncio.wait([done], timeout=POLL)
            await asyncio.wait_for(done, 0)
    except (TimeoutError, Unavailable):
        message = "The database did not confirm the write. Send it again; a repeat is harmless."
        raise HTTPException(503, (message, None), {"Retry-After": "1"}) from None
    return {"accepted": len(write.rows)}


def add_writes(app: FastAPI, replica: Replica, errors: dict) -> None:
    def post(name: str, row: Any, write: Callable[[list, Replica], Write], about: str) -> None:
        row.__pydantic_config__ = ConfigDict(extra="forbid")  # "time" must not pass for no time
        batch = TypeAdapter(Annotated[list[row], Field(fail_fast=True)])
        schema = {
            "type": "array",
            "items": TypeAdapter(row).json_schema(),
            "maxItems": limits.BATCH,
        }
        described = {"required": True, "content": {"application/json": {"schema": schema}}}

        def checked(body: bytearray) -> Write:
            return write(batch.validate_python(_batch(body)), replica)

        @app.post(f"/v1/{name}", **route(f"add_{name}", about, requestBody=described))
        async def endpoint(request: Request) -> Accepted:
            quick = len(body := await _body(request)) <= QUICK_BYTES
            write = checked(body) if quick else await run_in_threadpool(checked, body)
            return await _committed(replica, write)

    def delete(name: str, column: str) -> None:
        ids = Annotated[list[Text], Field(min_length=1, max_length=limits.BATCH)]
        query = TypeAdapter(TypedDict(name, {column: ids}))  # type: ignore[operator]
        schema = {"type": "array", "items": _SCHEMA | {"type": "string"}, "minItems": 1}
        parameter = {"name": column, "in": "query", "required": True, "schema": schema}
        about = f"Erase {name}, and all that was learned from them."

        def table(rows: list[tuple]) -> pl.Series:
            return pl.Series(column, [id_ for (id_,) in rows])

        @app.delete(f"/v1/{name}", **route(f"delete_{name}", about, parameters=[parameter]))
        async def endpoint(request: Request) -> Accepted:
            given = query_of(request, {column})
            if stray := given.keys() - {column}:  # it may have been meant to narrow the deletion
                raise NextwaveError(f"This route takes {column} alone.", stray.pop())
            spell = partial(_as_known, replica.model, column, query.validate_python(given)[column])
            rows = await asyncio.wrap_future(replica.slowly(spell))
            return await _committed(replica, Write(Transaction.delete, rows, table))

    def route(name: str, about: str, **extra: Any) -> dict[str, Any]:
        named = {"operation_id": name, "name": name, "description": about, "tags": ["writes"]}
        return named | {"responses": errors, "openapi_extra": extra}

    post("events", Event, _events, "Add events: all of them or none. A repeat is harmless.")
    post("items", Item, _items, "Set titles and availability. What is left out stays as it was.")
    post("tags", Tag, _tags, "Add tags to items.")
    delete("users", USER)
    delete("items", ITEM)
