"""Columns of ids: integers or text, with null for what is missing."""

from collections.abc import Callable

import polars as pl

from nextwave import limits
from nextwave.errors import NextwaveError
from nextwave.sources.memory import EXACT_FLOATS
from nextwave.sources.options import asking, quoted

_INTEGERS = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_FEW = 100  # up to here, Python measures strings sooner than Polars can start to
_WHOLE = r"^-?[0-9]+(\.0+)?$"
_ROUNDED = r"^[0-9]\.[0-9]+[eE]\+[0-9]{2}$"  # how a spreadsheet saves a long number

Locate = Callable[[pl.Series], str]  # names the first row that a mask marks


def are_clean(ids: pl.Series) -> bool:
    """Whether `read_ids` would leave these as they are, and none is missing."""
    if ids.null_count():
        return False
    if (kind := type(ids.dtype)) is not pl.String:
        return kind in _INTEGERS
    if len(ids) <= _FEW:
        return all(0 < len(id_.encode()) <= limits.ID_BYTES for id_ in ids.to_list())
    return bool(ids.str.len_bytes().is_between(1, limits.ID_BYTES).all())


def read_ids(column: pl.Series, role: str, text: bool, locate: Locate) -> pl.Series:
    if text:
        column = _as_written(as_text(column).str.strip_chars(), locate)
    elif column.dtype.is_numeric() and type(column.dtype) not in _INTEGERS:
        column = _from_numbers(column, locate)
    if type(column.dtype) in _INTEGERS or are_clean(column):
        return column
    column = as_text(column)
    lengths = column.str.len_bytes()
    if (long := lengths > limits.ID_BYTES).any():
        problem = f"{locate(long)} has an id longer than the limit of {limits.ID_BYTES:,} bytes."
        raise asking(role, problem, "Shorten it, or choose another column")
    return column.set(lengths == 0, None)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        message = f"Column {quoted(column.name)} holds {column.dtype}. Give one plain value a row."
        raise NextwaveError(message, column.name)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype == pl.Object:
        return pl.Series(column.name, [v if v is None else str(v) for v in column], pl.String)
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        if column.dtype != pl.Binary:
            raise
        return column.bin.encode("hex")


def without_point_zero(column: pl.Series) -> pl.Series:
    return column.str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def _as_written(column: pl.Series, locate: Locate) -> pl.Series:
    """Undo what saving a column of whole numbers as floats did to it, where that can be done."""
    if not column.str.contains(".", literal=True).any():
        return column
    whole, rounded = column.str.contains(_WHOLE) | (column == ""), column.str.contains(_ROUNDED)
    if rounded.any():
        raise _lost_digits(column, rounded, locate)
    return without_point_zero(column) if whole.all() else column


def _from_numbers(column: pl.Series, locate: Locate) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
        exact = {pl.Float64: EXACT_FLOATS, pl.Float32: 2**24}.get(type(column.dtype), 2**11)
        if (rounded := column.abs() >= exact).any():
            raise _lost_digits(column, rounded, locate)
    whole = column.cast(pl.Int64, strict=False)
    if whole.cast(column.dtype, strict=False).equals(column):
        return whole
    return without_point_zero(column.cast(pl.String))


def _lost_digits(column: pl.Series, rounded: pl.Series, locate: Locate) -> NextwaveError:
    return NextwaveError(
        f"{locate(rounded)} has the id {column.filter(rounded)[0]}, which may have lost digits as "
        f"a float. Export or load column {quoted(column.name)} as text or as integers.",
        column.name,
    )
