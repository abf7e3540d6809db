"""Dates written as digits alone, such as 20240313 or 13032024103000, which look like epochs."""

import time

import polars as pl

from nextwave.sources.dates import in_zone, parse_dates
from nextwave.sources.options import asking

_LONG_DAYS, _SHORT_DAYS = ("%Y%m%d", "%d%m%Y", "%m%d%Y"), ("%y%m%d", "%d%m%y", "%m%d%y")
_PATTERNS = {  # by their number of digits
    8: _LONG_DAYS[:1],
    10: (*(day + "%H" for day in _LONG_DAYS), *(day + "%H%M" for day in _SHORT_DAYS)),
    12: (*(day + "%H%M" for day in _LONG_DAYS), *(day + "%H%M%S" for day in _SHORT_DAYS)),
    14: tuple(day + "%H%M%S" for day in _LONG_DAYS),
    17: ("%Y%m%d%H%M%S%3f",),
}
_UNITS = {9: "s", 10: "s", 11: "s", 12: "ms", 13: "ms", 14: "ms", 17: "us"}  # as an epoch
_SAMPLE = 200
_EVIDENCE = 20  # so many epochs from different minutes all but never spell dates by chance
_SINCE, _AHEAD = 6 * 10**8, 10**8  # a likely epoch is from 1989 to three years from now


def compact_dates(column: pl.Series, timezone: str | None) -> pl.Series | None:
    """Numbers as dates if that is certain, None if they are no dates, or else a question."""
    some = column.drop_nulls().gather_every(1 + column.count() // _SAMPLE).to_list()
    sample = sorted(int(number) for number in some if 0 < number < 10**18)
    usual = sample[len(sample) // 2] if sample else 0
    digits = len(str(usual))
    patterns = _PATTERNS.get(digits) or _PATTERNS.get(digits + digits % 2, ())  # a lost zero
    epoch = any(_SINCE <= usual / unit <= time.time() + _AHEAD for unit in (1, 1000))
    # In a date with a time of day, the last two digits are below 60.
    ample = len({number // 100 for number in sample if number % 100 < 60}) >= _EVIDENCE
    needed = len(sample) * (0.9 if epoch else 0.5)
    if not patterns or usual < 19_000_101:
        return None
    if epoch and not (ample and sum(number % 100 < 60 for number in sample) >= needed):
        return None
    if not (likely := _best(pl.Series(sample), patterns, needed)):
        return None
    readings = _best(column, tuple(likely), 1)
    pattern, *rivals = readings
    rivals = [rival for rival in rivals if not readings[rival].equals(readings[pattern])]
    if rivals or epoch or not (ample or "%Y" in pattern):
        choices = ", ".join(map(repr, (pattern, *rivals)))
        problem = f"Times such as {usual} can be read in more than one way."
        raise asking("time_format", problem, f"Choose {choices} or {_UNITS[digits]}")
    return in_zone(readings[pattern].dt.replace_time_zone(None), timezone)


def could_be_days(steps: pl.Series) -> list[str]:
    """The patterns with a short year, such as 240313, that fit every one of these numbers."""
    return list(_best(steps.unique(), _SHORT_DAYS, steps.drop_nulls().n_unique()))


def _best(numbers: pl.Series, patterns: tuple[str, ...], needed: float) -> dict[str, pl.Series]:
    """The readings that fit the most numbers, if they fit as many as are needed."""
    text = numbers.cast(pl.Int64, strict=False).cast(pl.String)
    readings = {pattern: parse_dates(text, pattern, None) for pattern in patterns}
    fits = {p: dates.dt.year().is_between(1900, 2099).sum() for p, dates in readings.items()}
    return {p: readings[p] for p in patterns if fits[p] >= max(needed, 1, *fits.values())}
