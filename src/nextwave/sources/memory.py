"""Tables that are already in memory: frames, records, tuples and columns."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources.table import Table, headings

EXACT_FLOATS = 2**53  # from here on, a float may be another whole number, rounded
_PLAIN = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean, date: pl.Date}
_PLAIN |= {bytes: pl.Binary}
_ROWS = (tuple, list, Mapping, np.ndarray)  # a tuple of anything else is itself one row


def from_memory(source: Any, tuple_names: Sequence[str] = ()) -> Table:
    rows = source if isinstance(source, pl.LazyFrame) else as_frame(source, tuple_names).lazy()
    names = rows.collect_schema().names()
    return Table(rows, named=names != headings([None] * len(names)))


def as_frame(source: Any, tuple_names: Sequence[str]) -> pl.DataFrame:
    """`tuple_names` are the first names for rows that come without any."""
    if isinstance(source, pl.DataFrame):
        return source
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        return _from_pandas(source)
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    if isinstance(source, Mapping):
        if all(map(_is_collection, source.values())):
            return from_columns(source, source.values())
        source = [source]
    elif isinstance(source, tuple) and source and not isinstance(source[0], _ROWS):
        source = [source]
    if not _is_collection(source):
        kind = type(source).__name__
        raise NextwaveError(f"A {kind} is not a table. Give a path, a frame or a list of rows.")
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in source]
    if all(isinstance(row, Mapping) for row in rows):
        return _from_records(rows)
    if not all(map(_is_collection, rows)) or len(set(map(len, rows))) > 1:
        raise NextwaveError("Rows must be all dicts, or all tuples of one length.")
    width = len(rows[0])
    names = tuple_names[:width] if width <= len(tuple_names) else [None] * width
    return from_columns(names, zip(*rows))


def from_columns(names: Iterable[object], columns: Iterable[Any]) -> pl.DataFrame:
    series = [_series(column) for column in columns]
    if len(set(map(len, series))) > 1:
        raise NextwaveError("The columns differ in length. Give one value for every row.")
    return pl.DataFrame(dict(zip(headings(names), series)))


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _from_records(rows: list[Mapping]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return from_columns(names, ([row.get(name) for row in rows] for name in names))


def _from_pandas(frame: Any) -> pl.DataFrame:
    named = not all(isinstance(name, int) for name in frame.columns)
    dated = frame.index.dtype.kind == "M"
    if dated or any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = frame.columns if named else [None] * frame.shape[1]
    return from_columns(names, (column for _, column in frame.items()))


def _series(values: Any) -> pl.Series:
    """A column of any values. Polars alone would round some mixtures, and refuse others."""
    if isinstance(values, pl.Series) and values.dtype != pl.Object:
        return values
    if hasattr(values, "isna") and isinstance(values.dtype, np.dtype):
        values = values.to_numpy() if values.dtype.kind in "iufb" else values  # without pyarrow
    if getattr(values, "dtype", object) not in (object, pl.Object):
        with suppress(ImportError, TypeError, ValueError):  # pyarrow is missing, or refuses
            return pl.Series(values)
    if hasattr(values, "isna"):
        values = values.astype(object).where(values.notna(), None)
    values = list(values)
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 or not kinds <= _PLAIN.keys():
        values = [_plain(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    kind = kinds.pop() if len(kinds) == 1 else object
    if kind in _PLAIN:
        with suppress(TypeError, OverflowError, UnicodeError):  # too wide for 64 bits, say
            return pl.Series(values, dtype=_PLAIN[kind])
    if kind is datetime and len({value.tzinfo for value in values if value}) == 1:
        return pl.Series(values)
    if kind is dict and (fields := _from_records([value or {} for value in values])).width:
        return fields.to_struct()
    if any(type(value) is list for value in values):
        lists = (value if type(value) is list else [value] for value in values)
        return pl.Series([list(map(_text, each)) for each in lists], dtype=pl.List(pl.String))
    return pl.Series(list(map(_text, values)), dtype=pl.String)


def _plain(value: Any) -> Any:
    """A value in the simplest built-in type that holds it."""
    if isinstance(value, list | tuple | set) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if isinstance(value, datetime):
        value = datetime.combine(value.date(), value.timetz())
        with suppress(OverflowError):
            return value.astimezone(UTC) if value.tzinfo else value
    elif isinstance(value, np.generic):
        return _plain((value.astype("M8[us]") if value.dtype.kind == "M" else value).item())
    elif isinstance(value, float | Decimal) and -EXACT_FLOATS < value < EXACT_FLOATS:
        return int(value) if value == int(value) else value
    return value


def _text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.hex()
    return None if value is None else str(value).encode(errors="backslashreplace").decode()
