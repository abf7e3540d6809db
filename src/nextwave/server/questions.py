"""The questions that can be asked: their parameters, their JSON and their description."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, Literal, get_origin

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic_core import to_json

from nextwave import limits
from nextwave.columns import ITEM, TIME, USER
from nextwave.events.clock import Clock
from nextwave.model.recommender import Recommender

Text = Annotated[str, Field(min_length=1, max_length=limits.ID_BYTES)]
Count = Annotated[int, Field(ge=1, le=limits.K)]
_MOMENT = "ISO 8601, or a number on a log that counts steps."


def _option(type_: Any, description: str, default: Any = None) -> Any:
    return type_, Field(default, description=description)


def _ids(description: str) -> Any:
    return list[Text], Field(min_length=1, description=description)


def _k(default: int) -> dict[str, Any]:
    return {"k": _option(Count, "How many results, at most.", default)}


_AT = {"at": _option(Text, f"Answer at this moment, from the events before it. {_MOMENT}")}
_SEEN = {"seen": _option(bool, "Keep what was already adopted.", False)}
_FILTERS = _AT | {
    "only": _option(list[Text], "Answer with none but these ids."),
    "exclude": _option(list[Text], "Never answer with these ids."),
    "tag": _option(Text, "Only items with this tag, or users who adopted such an item."),
    "max_age": _option(Text, "Only those that first appeared within this time, such as 7d."),
}
_USERS = {USER: _ids("One user, or several by repeating it."), **_k(10), **_FILTERS}
_ITEMS = {ITEM: _ids("One item, or several by repeating it."), **_k(10), **_FILTERS}
_GUEST = _ITEMS | {ITEM: _ids("The guest's items, oldest first.")}
_TRENDING = {
    "horizon": _option(Text, "The period to forecast, such as 1d."),
    "by": _option(Literal["adopters", "growth"], "What to order by.", "adopters"),
}
_PAIR = {USER: _option(Text, "The user.", ...), ITEM: _option(Text, "The item.", ...)}
_WHOSE = {USER: _option(Text, "Only this user's."), ITEM: _option(Text, "Only this item's.")}
_AFTER = {"after": _option(Text, f"The first k from then on, and not the newest k. {_MOMENT}")}
_BINS = {
    ITEM: _WHOSE[ITEM],
    "bins": _option(Count, "How many periods.", 60),
    "since": _option(Text, f"When the first period starts. {_MOMENT}"),
}

_STRING, _NUMBER, _INTEGER = ({"type": name} for name in ("string", "number", "integer"))
_INSTANT = {"type": ["string", "number", "null"], "description": _MOMENT}
_SECONDS = {"type": ["number", "null"], "description": "Seconds, or steps."}
_COLUMNS = {
    **dict.fromkeys(["score", "low", "high", "weight"], _NUMBER),
    **dict.fromkeys(["rank", "people", "items", "users", "tags", "adoptions"], _INTEGER),
    **{name: {"type": ["number", "null"]} for name in ("previous", "growth", "count")},
    **{name: {"type": ["string", "null"]} for name in ("title", "via")},
    **dict.fromkeys([TIME, "start", "now"], _INSTANT),
    **dict.fromkeys(["delay", "horizon"], _SECONDS),
    "fallback": {"type": "boolean"},
}


def as_json(rows: pl.DataFrame, rest: str = "") -> str:
    if "delay" in rows and rows["delay"].dtype == pl.Duration:
        rows = rows.with_columns(pl.col("delay").dt.total_seconds(fractional=True))
    return f'{{"results":{rows.write_json()}{rest}}}'


def _summary(model: Recommender, **options: Any) -> bytes:
    summary = model.summary(**options)
    if isinstance(summary["horizon"], timedelta):
        summary["horizon"] = summary["horizon"].total_seconds()
    return to_json(summary)


def _adoptions(model: Recommender, k: int, after: str | None, at: str | None, **whose: str) -> str:
    rows = model.adoptions(whose[USER], whose[ITEM], at=at)
    if after is not None and len(rows):
        clock = Clock.of(rows[TIME])
        rows = rows[int(clock.encode(rows[TIME]).searchsorted(clock.instant(after, "after"))) :]
    return as_json(rows.tail(k) if after is None else rows.head(k), f',"total":{len(rows)}')


@dataclass(frozen=True)
class Question:
    method: str
    parameters: dict[str, Any]
    columns: str
    quick: bool = False  # its work is bounded, whatever the size of the log

    @cached_property
    def query(self) -> type[BaseModel]:
        return create_model(self.method, __config__=ConfigDict(extra="forbid"), **self.parameters)

    @cached_property
    def lists(self) -> set[str]:
        return {name for name, (type_, _) in self.parameters.items() if get_origin(type_) is list}

    def answer(self, model: Recommender, options: dict[str, Any]) -> str | bytes:
        if self.method == "summary":
            return _summary(model, **options)
        if self.method == "adoptions":
            return _adoptions(model, **options)
        subjects = [options.pop(name) for name in (USER, ITEM, "q") if name in options]
        return as_json(getattr(model, self.method)(*subjects, **options))

    def described(self) -> dict[str, Any]:
        """Its part of the OpenAPI document."""
        query = self.query.model_json_schema()
        parameters = [
            {
                "name": name,
                "in": "query",
                "required": name in query.get("required", ()),
                "description": schema.pop("description"),
                "schema": {key: value for key, value in schema.items() if value is not None},
            }
            for name, schema in query["properties"].items()
        ]
        body = _object({name: _COLUMNS.get(name, _STRING) for name in self.columns.split()})
        if self.method != "summary":
            total = {"total": _INTEGER} if self.method == "adoptions" else {}
            body = _object({"results": {"type": "array", "items": body}, **total})
        answer = {"content": {"application/json": {"schema": body}}}
        return {"parameters": parameters, "responses": {"200": answer}}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


QUESTIONS = [
    Question("recommend", _USERS | _SEEN, "user_id item_id score rank fallback title", True),
    Question("audience", _ITEMS | _SEEN, "item_id user_id score rank fallback", True),
    Question("recommend_for", _GUEST | _SEEN, "item_id score rank fallback title", True),
    Question("next_items", _ITEMS, "item_id next_item_id score rank delay people title"),
    Question("previous_items", _ITEMS, "item_id previous_item_id score rank delay people title"),
    Question("followers", _USERS, "user_id follower_id score rank delay items"),
    Question("following", _USERS, "user_id leader_id score rank delay items"),
    Question(
        "trending",
        _k(20) | _TRENDING | _FILTERS,
        "item_id score rank low high previous growth title",
    ),
    Question("leaders", _k(20) | _FILTERS, "user_id score rank adoptions"),
    Question("explain", _PAIR | _AT, "reason weight signal via count delay"),
    Question("adoptions", _WHOSE | _k(1000) | _AT | _AFTER, "user_id item_id timestamp title"),
    Question("activity", _BINS | _AT, "timestamp adoptions"),
    Question(
        "search",
        {"q": _option(str, "Part of an id or a title.", ...)} | _k(10) | _AT,
        "kind id adoptions title",
    ),
    Question("summary", _AT, "adoptions users items tags start now horizon"),
]
