"""The three readers that every interface uses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.sources.dates import INSTANT
from nextwave.sources.ids import are_clean, as_text, without_point_zero
from nextwave.sources.memory import as_frame
from nextwave.sources.names import key
from nextwave.sources.options import Column, Options, asking, quoted
from nextwave.sources.selection import Selection, select
from nextwave.sources.table import Table
from nextwave.sources.times import read_times

_YES = ("true", "t", "yes", "y", "1", "available", "in stock", "in_stock", "instock", "active")
_NO = ("false", "f", "no", "n", "0", "unavailable", "out of stock", "out_of_stock", "sold out")
_TRUTH = dict.fromkeys(_YES, True) | dict.fromkeys((*_NO, "outofstock", "inactive"), False)
_LISTS = ("tags", "genres", "categories", "topics", "labels", "keywords")
_EVENT = (USER, ITEM, TIME)
_NO_OPTIONS = Options({})
_NO_EVENTS = pl.DataFrame(schema={USER: pl.String, ITEM: pl.String, TIME: INSTANT})


def read_events(
    source: Any,
    *,
    user: Column | None = None,
    item: Column | None = None,
    time: Column | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    where: str | Sequence[str] | None = None,
    skip_bad_times: bool = False,
) -> pl.DataFrame:
    """Read a log as user_id, item_id and timestamp, in the source's order and with no nulls.

    `source` is a file, a folder, a glob, "-" for standard input, a SQLAlchemy URL, a Polars,
    pandas or Arrow table, a list of dicts or of tuples, or a dict of columns. Ids are integers or
    text. Times are instants in UTC, or step numbers. docs/input.md explains each option.

    >>> read_events([("ann", "x", "2024-03-01T09:00+09:00")]).write_csv(include_header=False)
    'ann,x,2024-03-01T00:00:00.000000+0000\\n'
    >>> log = {"Customer": [7, 8], "SKU": ["a", "b"], "Step": [1, 2], "Stars": [5, 2]}
    >>> read_events(log, where="stars>=4").rows()
    [(7, 'a', 1)]
    """
    if type(source) in (list, tuple, dict):
        source = as_frame(source, _EVENT) if source else _NO_EVENTS
    plain = user in (None, USER) and item in (None, ITEM) and time in (None, TIME)
    plain = plain and not (where or query or timezone or time_format)
    if plain and isinstance(source, pl.DataFrame) and (events := _if_clean(source)) is not None:
        return events
    columns = {"user": user, "item": item, "time": time}
    opening = (encoding, separator, sheet, table, query)
    options = Options(columns, time_format, timezone, *opening, where, skip_bad_times)
    with _reported(source, options) as chosen:
        return _clean_events(chosen).frame()


def read_piece(rows: Table, **options: Any) -> Selection:
    """Like `read_events`, for a piece of a larger log. It logs nothing: the caller adds up."""
    columns = {role: options.pop(role, None) for role in ("user", "item", "time")}
    return _clean_events(select(rows, Options(columns, **options)))


def read_tags(
    source: Any,
    *,
    item: Column | None = None,
    tag: Column | None = None,
    time: Column | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Read item_id and tag, one tag a row, and timestamp if the source has times.

    The sources and the other options are those of `read_events`.

    >>> read_tags({"movieId": [1], "genres": ["Crime|Drama"]}).rows()
    [(1, 'Crime'), (1, 'Drama')]
    """
    columns = {"item": item, "tag": tag, "time": time}
    with _reported(source, Options(columns, **options)) as chosen:
        chosen.clean_ids("item")
        if "time" in chosen.columns:
            chosen.clean_times(required=False)
        chosen.columns["tag"] = _tag_lists(chosen.columns["tag"])
        tags = chosen.frame().explode(TAG)
    tags = tags.with_columns(pl.col(TAG).str.strip_chars()).filter(pl.col(TAG) != "")
    if chosen.table.stored and tags.is_empty():
        raise asking("tag", "The column of tags is empty.", "Choose another")
    return tags


def read_items(
    source: Any,
    *,
    item: Column | None = None,
    title: Column | None = None,
    available: Column | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Read item_id, title and available. What the source does not say is null.

    The sources and the other options are those of `read_events`.

    >>> read_items([{"sku": "a", "name": "Teapot", "in stock": "no"}]).rows()
    [('a', 'Teapot', False)]
    """
    columns = {"item": item, "title": title, "available": available}
    with _reported(source, Options(columns, **options)) as chosen:
        chosen.clean_ids("item")
        blank = pl.repeat(None, len(chosen.columns["item"]), dtype=pl.String, eager=True)
        titles = as_text(chosen.columns.get("title", blank)).str.strip_chars()
        chosen.columns["title"] = titles.set(titles == "", None)
        chosen.columns["available"] = _truths(chosen.columns.get("available", blank), chosen)
        return chosen.frame().select(ITEM, TITLE, AVAILABLE)


@contextmanager
def _reported(source: Any, options: Options) -> Iterator[Selection]:
    chosen = select(source, options)
    chosen.announce()  # first, because a wrong choice explains the errors that follow
    yield chosen
    chosen.warn()


def _clean_events(chosen: Selection) -> Selection:
    chosen.clean_ids("user", "item")
    chosen.clean_times(required=True)
    return chosen


def _if_clean(rows: pl.DataFrame) -> pl.DataFrame | None:
    """Rows with nothing to choose, mend or report. Live updates skip the queries this way."""
    if not set(_EVENT) <= set(rows.columns):
        return None
    users, items, times = map(rows.get_column, _EVENT)
    alone = rows.width == len(_EVENT)  # or else a time of day may stand beside a date
    if type(times.dtype) is not pl.Datetime and not (alone and times.dtype != pl.Object):
        return None
    if not (are_clean(users) and are_clean(items)):
        return None
    times = read_times(times, _NO_OPTIONS)
    return None if times.null_count() else users.to_frame().hstack([items, times.alias(TIME)])


def _tag_lists(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.List, pl.Array) and not column.dtype.inner.is_nested():  # type: ignore[attr-defined]
        column = column.cast(pl.List(pl.String)).list.join("|")
        return column.str.split("|")
    text = as_text(column)
    text = without_point_zero(text) if column.dtype.is_float() else text
    # pandas saves a list as ['a', 'b'].
    printed = text.str.contains(r"""^\[(['"].*['"])?\]$""").fill_null(False)
    inner = text.str.replace_all(r"""['"],? ?['"]""", "|").str.strip_chars("[]'\"")
    if key(column.name) in _LISTS and not text.str.contains("|", literal=True).any():
        text = text.str.replace_all("[,;]", "|")
    return inner.zip_with(printed, text).str.split("|")


def _truths(column: pl.Series, chosen: Selection) -> pl.Series:
    words = without_point_zero(as_text(column).str.strip_chars().str.to_lowercase())
    truths = words.replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
    truths = truths.fill_null(words.cast(pl.Int64, strict=False) > 0)  # a count of stock
    if (unread := truths.is_null() & (words != "")).any():
        value = quoted(column.filter(unread)[0])
        problem = f"{chosen.locate(unread)}: {value} does not say whether the item is available."
        raise asking("available", problem, "Write yes or no, or choose another column")
    return truths
