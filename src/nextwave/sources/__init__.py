"""Events, tags and titles, from wherever people keep them."""

from pathlib import Path
from typing import Any

import polars as pl

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER

__all__ = ["read_events", "read_items", "read_tags"]


def _table(source: Any, canonical: tuple[str, ...]) -> pl.DataFrame:
    if isinstance(source, str | Path):
        if str(source).endswith(".parquet"):
            return pl.read_parquet(source)
        return pl.read_csv(source, infer_schema=False)
    if isinstance(source, list) and not (source and isinstance(source[0], dict)):
        return pl.DataFrame(source, schema=canonical, orient="row")
    return source if isinstance(source, pl.DataFrame) else pl.DataFrame(source)


def _times(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.to_datetime(time_unit="us", time_zone="UTC")
    if column.dtype.is_numeric():
        if column.abs().lt(10**8).all():
            return column.cast(pl.Int64 if column.dtype.is_integer() else pl.Float64)
        column = (column * 1_000_000).cast(pl.Int64)
    return column.cast(pl.Datetime("us", "UTC"))


def read_events(
    source: Any,
    *,
    user: str | None = None,
    item: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    table: str | None = None,
    query: str | None = None,
    where: str | list[str] | None = None,
    skip_bad_times: bool = False,
) -> pl.DataFrame:
    """Read a log as user_id, item_id and timestamp."""
    rows = _table(source, (USER, ITEM, TIME))
    columns = {USER: rows[user or USER], ITEM: rows[item or ITEM], TIME: _times(rows[time or TIME])}
    return pl.DataFrame(columns).drop_nulls()


def read_tags(source: Any, **options: Any) -> pl.DataFrame:
    """Read item_id, tag and, if there is one, timestamp."""
    rows = _table(source, (ITEM, TAG))
    tags = rows.select(ITEM, pl.col(TAG).cast(pl.String))
    return tags.with_columns(_times(rows[TIME])) if TIME in rows.columns else tags


def read_items(source: Any, **options: Any) -> pl.DataFrame:
    """Read item_id, title and available."""
    rows = _table(source, (ITEM, TITLE))
    blank = pl.DataFrame(schema={TITLE: pl.String, AVAILABLE: pl.Boolean})
    return pl.concat([rows, blank], how="diagonal_relaxed").select(ITEM, TITLE, AVAILABLE)
