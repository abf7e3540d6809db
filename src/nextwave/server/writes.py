"""The POST and DELETE routes: check all of a batch, then wait until it is committed."""

import asyncio
import json
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, TypedDict

import polars as pl
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field, TypeAdapter

from nextwave import limits
from nextwave.columns import ITEM, USER
from nextwave.errors import NextwaveError
from nextwave.model.recommender import Recommender
from nextwave.server.reads import query_of
from nextwave.server.replica import POLL, Replica, Write
from nextwave.server.rows import (
    TEXT_SCHEMA,
    Event,
    Item,
    Tag,
    Text,
    event_write,
    item_write,
    tag_write,
)
from nextwave.server.store import Transaction, Unavailable

QUICK_BYTES = 4096  # a body up to this size is checked on the event loop


class Accepted(TypedDict):
    accepted: int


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
    except TimeoutError, Unavailable:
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
        schema = {"type": "array", "items": TEXT_SCHEMA | {"type": "string"}, "minItems": 1}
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

    post("events", Event, event_write, "Add events: all of them or none. A repeat is harmless.")
    post("items", Item, item_write, "Set titles and availability. What is left out is kept.")
    post("tags", Tag, tag_write, "Add tags to items.")
    delete("users", USER)
    delete("items", ITEM)
