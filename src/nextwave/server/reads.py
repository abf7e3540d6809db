"""The GET routes: each asks one method of the `Recommender`, at once or on another thread."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute

from nextwave import limits
from nextwave.columns import ITEM, USER
from nextwave.errors import NextwaveError
from nextwave.model.recommender import Recommender
from nextwave.server.pool import Pool
from nextwave.server.questions import QUESTIONS, Question
from nextwave.server.replica import Replica

QUICK_ROWS = 100  # a quick question with no more rows than this is answered on the event loop
_SLOW_FILTERS = {"at", "tag", "max_age"}  # these look at every item
_POOLED = {"recommend": USER, "audience": ITEM}


class _PlainRoute(APIRoute):
    """Hands the request straight to its endpoint. FastAPI would first parse the query again."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def query_of(request: Request, lists: set[str]) -> dict[str, Any]:
    """The query string, read in one pass: FastAPI's own way costs as much as a recommendation."""
    given: dict[str, Any] = {}
    try:
        pairs = parse_qsl(request.scope["query_string"].decode(), True, errors="strict")
    except UnicodeDecodeError:
        raise NextwaveError("The query is not UTF-8. Percent-encode it as such.", "query") from None
    for name, value in pairs:
        if name in lists:
            given.setdefault(name, []).append(value)
        elif given.setdefault(name, value) != value:
            raise NextwaveError(f"{name} is given more than once. Keep one.", name)
    return given


def _endpoint(replica: Replica, question: Question) -> Callable[[Request], Awaitable[Response]]:
    column = _POOLED.get(question.method)
    pool = Pool(replica, question.method, column) if column else None

    async def endpoint(request: Request) -> Response:
        given = query_of(request, question.lists)
        options = dict(question.query.model_validate(given).__dict__)
        rows = options.get("k", 1)
        if question.method != "recommend_for":
            rows *= max((len(given[n]) for n in (USER, ITEM) if n in question.lists), default=1)
        if rows > limits.RESPONSE_ROWS:
            message = f"An answer holds at most {limits.RESPONSE_ROWS:,} rows. Lower k."
            raise NextwaveError(message, "k")
        if not question.quick or rows > QUICK_ROWS or not _SLOW_FILTERS.isdisjoint(given):
            ask = partial(question.answer, replica.model, options)
            body = await asyncio.wrap_future(replica.slowly(ask))
        elif pool and given.keys() <= {pool.column, "k"} and len(given[pool.column]) == 1:
            body = await pool.ask(given[pool.column][0], options["k"])
        else:
            body = question.answer(replica.model, options)
        return Response(body, media_type="application/json")

    return endpoint


def add_questions(app: FastAPI, replica: Replica, errors: dict) -> None:
    for question in QUESTIONS:
        app.router.add_api_route(
            f"/v1/{question.method.replace('_', '-')}",
            _endpoint(replica, question),
            route_class_override=_PlainRoute,
            operation_id=question.method,
            name=question.method,
            description=getattr(Recommender, question.method).__doc__.partition("\n")[0],
            tags=["questions"],
            responses=errors,
            openapi_extra=question.described(),
        )
