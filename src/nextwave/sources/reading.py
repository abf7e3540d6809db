"""The three readers that every interface uses."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.sources.dates import INSTANT
from nextwave.sources.ids import are_clean, as_text, without_point_zero
from nextwave.sources.names import key
from nextwave.sources.opening import open_table
from nextwave.sources.options import Column, Options, asking, quoted
from nextwave.sources.roles import choose
from nextwave.sources.selection import Selection, select
from nextwave.sources.times import are_possible

_YES = ("true", "t", "yes", "y", "1", "available", "in stock", "in_stock", "instock", "active")
_NO = ("false", "f", "no", "n", "0", "unavailable", "out of stock", "out_of_stock", "sold out")
_TRUTH = dict.fromkeys(_YES, True) | dict.fromkeys((*_NO, "outofstock", "inactive"), False)
_LISTS = ("tags", "genres", "categories", "topics", "labels", "keywords")
_NO_EVENTS = pl.DataFrame(schema={USER: pl.String, ITEM: pl.String, TIME: INSTANT})
_BAD_TIME = "whose time cannot be read"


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
    plain = user in (None, USER) and item in (None, ITEM) and time in (None, TIME)
    if plain and not (where or timezone) and (events := _if_clean(source)) is not None:
        return events
    columns = {"user": user, "item": item, "time": time}
    opening = (encoding, separator, sheet, table, query)
    chosen = select(
        source, Options(columns, time_format, timezone, *opening, where, skip_bad_times)
    )
    lacking = chosen.clean_ids("user", "item")
    unread = chosen.clean_times(required=True)
    return chosen.finish({"with no user or no item": lacking, _BAD_TIME: unread})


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
    chosen = select(source, Options({"item": item, "tag": tag, "time": time}, **options))
    lacking = chosen.clean_ids("item")
    unread = chosen.clean_times(required=False) if "time" in chosen.columns else 0
    chosen.columns["tag"] = _tag_lists(chosen.columns["tag"])
    tags = chosen.finish({"with no item": lacking, _BAD_TIME: unread}).explode(TAG)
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
    chosen = select(
        source, Options({"item": item, "title": title, "available": available}, **options)
    )
    lacking = chosen.clean_ids("item")
    blank = pl.repeat(None, len(chosen.columns["item"]), dtype=pl.String, eager=True)
    titles = as_text(chosen.columns.get("title", blank)).str.strip_chars()
    chosen.columns["title"] = titles.set(titles == "", None)
    chosen.columns["available"] = _truths(chosen.columns.get("available", blank), chosen)
    return chosen.finish({"with no item": lacking}).select(ITEM, TITLE, AVAILABLE)


def event_columns(
    source: Any,
    *,
    user: Column | None = None,
    item: Column | None = None,
    time: Column | None = None,
    **options: Any,
) -> tuple[str, str, str]:
    """The names of the columns that `read_events` takes for the user, the item and the time.

    The first rows of a log are enough, so its parts can then be read apart, and all alike.

    >>> event_columns({"paid_on": ["2024-03-01"], "SKU": ["a"], "Customer": [7]})
    ('Customer', 'SKU', 'paid_on')
    """
    wanted = Options({"user": user, "item": item, "time": time}, **options)
    opened = open_table(source, wanted, (USER, ITEM, TIME))
    chosen = choose(opened.sample(), opened.named, wanted)
    return chosen["user"], chosen["item"], chosen["time"]


def _if_clean(source: Any) -> pl.DataFrame | None:
    """A frame that needs no more than a cast. Live updates come this way, so it runs no query."""
    if not isinstance(source, pl.DataFrame):
        return _NO_EVENTS.clone() if type(source) is list and not source else None
    if (names := source.columns) != [USER, ITEM, TIME] and not {USER, ITEM, TIME} <= set(names):
        return None
    users, items, times = map(source.get_column, (USER, ITEM, TIME))
    if type(times.dtype) is not pl.Datetime or not (are_clean(users) and are_clean(items)):
        return None
    times = times.cast(INSTANT, strict=False)
    if times.null_count() or not are_possible(times):
        return None
    return users.to_frame().hstack([items, times])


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
