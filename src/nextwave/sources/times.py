"""Columns of times: instants in UTC or step numbers, with null for what cannot be read."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import polars as pl

from nextwave.sources.compact import compact_dates, could_be_days
from nextwave.sources.dates import INSTANT, in_zone, parse_dates
from nextwave.sources.options import Options, asking

_FIRST = int(datetime(1000, 1, 1, tzinfo=UTC).timestamp()) * 10**6  # before it: typos, blanks
_LAST = int(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()) * 10**6 + 999_999
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_OF_NUMBERS = (None, "steps", "excel", *_PER_SECOND)  # the time formats that are not patterns
_EXCEL_1970 = 25_569  # spreadsheets count days from the end of 1899
_YEARS = (1990, 2050)
_EXCEL_MODERN = (32_874, 54_789)  # those years
_STEPS_BELOW = 10**8  # as seconds, these would all be before March 1973
_SECONDS_BELOW = 10**11  # the year 5138, and also 1973 in milliseconds
_MODERN = (6 * 10**8, 42 * 10**8)  # 1989 to 2103, in seconds: only one unit puts a number here
_ROUNDED = r"^[0-9](\.[0-9]{1,5})?E\+[0-9]+$"  # a spreadsheet has kept six digits at most


def possible(instants: pl.Series) -> pl.Series:
    """The instants, with null for those in an impossible year."""
    low, high = _ends(microseconds := instants.cast(pl.Int64))
    if low >= _FIRST and high <= _LAST:
        return instants
    return instants.set(~microseconds.is_between(_FIRST, _LAST), None)


def _ends(numbers: pl.Series) -> tuple[Any, Any]:
    return numbers.min() or 0, numbers.max() or 0


def read_times(column: pl.Series, options: Options) -> pl.Series:
    if column.null_count() == len(column) or column.dtype.is_nested():
        return pl.Series(dtype=INSTANT).extend_constant(None, len(column))
    if column.dtype in (pl.Datetime, pl.Date):
        times = in_zone(column, options.timezone)
    elif column.dtype == pl.Duration:
        times = column.dt.total_microseconds() / 10**6
    elif column.dtype.is_integer() or column.dtype.is_float():
        times = _from_numbers(column, options)
    else:
        times = _from_text(column.cast(pl.String, strict=False), options)
    return times if times.dtype.is_numeric() else possible(times)


def unless_dates(steps: pl.Series, column: pl.Series, options: Options) -> pl.Series:
    """Steps from a text file, unless they could all be dates that have lost their form."""
    low, high = _ends(steps)
    if _EXCEL_MODERN[0] <= low <= high <= _EXCEL_MODERN[1]:
        if "date" in column.name.lower():
            return read_times(column, replace(options, time_format="excel"))
        problem = f"Times such as {high} could be spreadsheet dates or steps."
        raise asking("time_format", problem, "Choose excel or steps")
    if 1_010_000 < low <= high < 31_130_000 and (steps % 10_000).is_between(*_YEARS).all():
        problem = f"Times such as {high} could be dates that end in their year, or steps."
        raise asking("time_format", problem, "Choose '%d%m%Y', '%m%d%Y' or steps")
    if 10_100 < low <= high < 1_000_000 and (patterns := could_be_days(steps)):
        problem = f"Times such as {high} could be dates with a short year, or steps."
        raise asking("time_format", problem, f"Choose {', '.join(map(repr, patterns))} or steps")
    return steps


def _from_text(column: pl.Series, options: Options) -> pl.Series:
    if options.time_format not in _OF_NUMBERS:
        return parse_dates(column.str.strip_chars(), options.time_format, options.timezone)
    # Start with whichever kind comes first, so that a clean column is parsed once.
    if _numbers(column.head(1)).null_count() and not options.time_format:
        times = parse_dates(column, None, options.timezone)
        if times.null_count() == column.null_count():
            return times
        others = _from_numbers(_numbers(column), options)
    else:
        others = _from_numbers(_numbers(column), options)
        if others.null_count() == column.null_count():
            return others
        times = parse_dates(column.set(others.is_not_null(), None), None, options.timezone)
    if not others.dtype.is_numeric():
        return times.fill_null(others)
    return others if others.count() > times.count() else times  # steps and dates do not mix


def _numbers(column: pl.Series) -> pl.Series:
    whole = column.cast(pl.Int64, strict=False)
    if whole.null_count() == column.null_count():
        return whole
    column = column.str.strip_chars()
    whole = column.cast(pl.Int64, strict=False)
    real = column.set(column.str.contains(_ROUNDED), None).cast(pl.Float64, strict=False)
    real = real.set(~real.is_finite(), None)
    return whole.fill_null(real.cast(pl.Int64, strict=False)) if (real % 1 == 0).all() else real


def _from_numbers(column: pl.Series, options: Options) -> pl.Series:
    if column.dtype.is_float():
        column = column.cast(pl.Float64).set(~column.is_finite(), None)
    else:
        column = column.cast(pl.Int64, strict=False)
    unit = options.time_format
    if unit not in _OF_NUMBERS:
        digits = column.cast(pl.Int64, strict=False).cast(pl.String)
        return parse_dates(digits, unit, options.timezone)
    if unit in _PER_SECOND:
        return _since_epoch(column, _PER_SECOND[unit])
    if unit == "excel":  # to the millisecond: a spreadsheet keeps no more
        milliseconds = ((column.cast(pl.Float64) - _EXCEL_1970) * 86_400_000).round()
        local = _since_epoch(milliseconds, _PER_SECOND["ms"]).cast(pl.Datetime("us"))
        return in_zone(local, options.timezone)
    low, high = _ends(column)
    if unit == "steps":
        return column.set(column.abs() >= _STEPS_BELOW, None)
    if (dates := compact_dates(column, options.timezone)) is not None:
        return dates
    if max(-low, high) < _STEPS_BELOW:
        return column
    if low > 0 and _unit(low) == _unit(high):
        return _since_epoch(column, _unit(high))
    # A modern time shows its own unit, so every part of a log reads alike. Others follow the rest.
    times = _since_epoch(column, _unit(column.filter(column != 0).abs().quantile(0.5, "lower")))
    for size in _PER_SECOND.values():
        modern = column.is_between(_MODERN[0] * size, _MODERN[1] * size).fill_null(False)
        times = _since_epoch(column, size).zip_with(modern, times) if modern.any() else times
    return times


def _unit(number: Any) -> int:
    sizes = _PER_SECOND.values()
    return next((s for s in sizes if number < _SECONDS_BELOW * s), max(sizes))


def _since_epoch(column: pl.Series, per_second: int) -> pl.Series:
    if per_second > 10**6:
        return (column // (per_second // 10**6)).cast(pl.Int64, strict=False).cast(INSTANT)
    scale = 10**6 // per_second
    if column.dtype.is_float():
        return (column * scale).round().cast(pl.Int64, strict=False).cast(INSTANT)
    if max(map(abs, _ends(column))) > (far := 2 * _LAST // scale):  # the product could overflow
        column = column.clip(-far, far)
    return (column * scale).cast(INSTANT)
