"""Columns of ids: integers or text, with null for what is missing."""

from collections.abc import Callable

import polars as pl

from nextwave import limits
from nextwave.errors import NextwaveError
from nextwave.sources.dates import INSTANT
from nextwave.sources.memory import EXACT_FLOATS
from nextwave.sources.options import asking, quoted
from nextwave.sources.times import possible

_INTEGERS = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_EXACT_BELOW = {"Float64": EXACT_FLOATS, "Float32": 2**24, "Float16": 2**11}
_FEW = 100  # up to here, Python measures strings sooner than Polars can start to
_WHOLE = r"^-?[0-9]+(\.0+|,00?)?$"
_SCIENTIFIC = r"^[0-9][.,]([0-9]+)[eE]\+([0-9]{2})$"  # how a spreadsheet saves a long number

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
    if column.dtype in (pl.Datetime, pl.Date):  # Polars panics when it prints a year of 7 digits
        column = column.set(possible(column.cast(INSTANT, strict=False)).is_null(), None)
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
    if not column.str.contains("[.,]").any():
        return column
    if (scientific := column.str.contains(_SCIENTIFIC)).any():
        decimals, exponent = column.str.extract_groups(_SCIENTIFIC).struct.unnest()
        number = column.set(~scientific, None).str.replace(",", ".").cast(pl.Float64)
        rounded = (decimals.str.len_bytes() < exponent.cast(pl.Int64)) | (number >= EXACT_FLOATS)
        if rounded.any():
            raise _lost_digits(column, rounded, locate)
        plain = number.set(number % 1 != 0, None).cast(pl.Int64).cast(pl.String).fill_null(column)
    else:
        plain = column
    if (plain.str.contains(_WHOLE) | (plain == "")).all():
        return plain.str.replace("[.,]0+$", "")
    return column


def _from_numbers(column: pl.Series, locate: Locate) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
        if (rounded := column.abs() >= _EXACT_BELOW[str(column.dtype)]).any():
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
