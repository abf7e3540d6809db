"""Instants and durations as integers: microseconds, or millionths of a step."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from numbers import Real

import numpy as np
import polars as pl

from nextwave import limits
from nextwave.columns import TIME
from nextwave.errors import NextwaveError
from nextwave.sources import read_events

Instant = datetime | date | str | float
Duration = timedelta | str | float

SECOND = 1_000_000
EVER = 2**62  # later than any event; its negative is earlier than any
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCHS_FROM = 10**8  # a smaller number is a date such as 20240301, or a mistake
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {
    "year": 365 * 86_400,
    "month": 30 * 86_400,
    "week": 7 * 86_400,
    "day": 86_400,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}
_SHORT = {"y": "year", "mo": "month", "w": "week", "d": "day", "h": "hour", "hr": "hour"}
_SHORT |= {"m": "minute", "min": "minute", "s": "second", "sec": "second"}
_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([a-z]+)\s*")


def length(duration: Duration, field: str = "horizon") -> timedelta | float:
    """A duration as a timedelta, or as a number of steps.

    >>> length("1d 12h")
    datetime.timedelta(days=1, seconds=43200)
    """
    if isinstance(duration, timedelta):
        amount, timed = duration.total_seconds(), True
    elif (steps := _number(duration)) is not None:
        amount, timed = steps, False
    else:
        amount, timed = _seconds(str(duration)[:100].strip().lower(), field), True
    if not 1 / SECOND <= amount <= limits.HORIZON.total_seconds():
        raise NextwaveError(f"{field} must be above zero and at most 100 years.", field)
    return timedelta(seconds=amount) if timed else amount


def _seconds(text: str, field: str) -> float:
    parts = [
        (float(amount), _SHORT.get(unit) or (unit[2:] and _SHORT.get(unit[:-1])) or unit)
        for amount, unit in _PART.findall(text)
    ]
    if _PART.sub("", text) or not parts or any(u.removesuffix("s") not in _UNITS for _, u in parts):
        raise NextwaveError(f"{field} {text!r} is not a duration. Write 30m, 12h or 7d.", field)
    return sum(amount * _UNITS[unit.removesuffix("s")] for amount, unit in parts)


def _number(value: object) -> float | None:
    try:
        return float(value) if isinstance(value, Real | str) else None
    except ValueError, OverflowError:
        return None


@dataclass(frozen=True)
class Clock:
    """How a log tells time: by dates, or by step numbers."""

    steps: bool = False

    @classmethod
    def of(cls, column: pl.Series) -> Clock:
        return cls(steps=column.dtype.is_numeric())

    def encode(self, column: pl.Series) -> np.ndarray:
        if Clock.of(column) != self and len(column):
            found, own = ("dates", "step numbers")[:: 1 if self.steps else -1]
            raise NextwaveError(f"These times are {found}, but the log's are {own}.", "timestamp")
        if self.steps:
            column = (column.cast(pl.Float64) * SECOND).round().cast(pl.Int64)
        return column.cast(pl.Int64).to_numpy(writable=True)

    def decode(self, times: np.ndarray, name: str = "") -> pl.Series:
        if not self.steps:
            return pl.Series(name, times).cast(pl.Datetime("us", "UTC"))
        return pl.Series(name, times / SECOND if (times % SECOND).any() else times // SECOND)

    def decode_lengths(self, lengths: np.ndarray, name: str = "") -> pl.Series:
        """Durations, of which the unknown ones are NaN going in and null coming out."""
        column = pl.Series(name, lengths, pl.Float64, nan_to_null=True)
        return column / SECOND if self.steps else column.cast(pl.Int64).cast(pl.Duration("us"))

    def instant(self, at: Instant, field: str = "at") -> int:
        if self.steps:
            if (step := _number(at)) is None or not abs(step) < EVER / SECOND:
                raise NextwaveError(f"The log counts steps, so {field} must be a number.", field)
            return round(step * SECOND)
        if not isinstance(at, datetime):
            try:
                if (_number(at) or 0) >= _EPOCHS_FROM:  # in any unit, as in a log
                    at = read_events([("-", "-", str(at))])[TIME][0]
                at = datetime.fromisoformat(str(at).strip())
            except ValueError:
                message = f"{field} {str(at)[:40]!r} is not a time. Write 2024-03-01T12:00."
                raise NextwaveError(message, field) from None
        return ((at if at.tzinfo else at.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND

    def duration(self, duration: Duration, field: str = "horizon") -> int:
        amount = length(duration, field)
        if isinstance(amount, timedelta) == self.steps:
            cure = "a number of steps" if self.steps else "given with a unit, such as 7d"
            raise NextwaveError(f"On this log, {field} must be {cure}.", field)
        return amount // _MICROSECOND if isinstance(amount, timedelta) else round(amount * SECOND)

    def rounded(self, duration: float) -> int:
        """The round duration nearest in ratio: a unit of time, or a power of ten of steps."""
        sizes = [10**n for n in range(10)] if self.steps else _UNITS.values()
        return SECOND * min(sizes, key=lambda s: abs(math.log(max(duration, 1) / SECOND / s)))

    def spoken(self, duration: float) -> str:
        """A duration in words, rounded up to two digits or so.

        >>> [Clock().spoken(hours * 3600 * SECOND) for hours in (1.9, 364 * 24, 373 * 24)]
        ['2 hours', '1 year', '1.1 years']
        """
        seconds = duration / SECOND
        if not self.steps and seconds > 12 * _UNITS["month"]:
            unit, amount = "year", math.ceil(10 * seconds / _UNITS["year"]) / 10
        else:
            units = {"step": 1} if self.steps else _UNITS
            fitting = (u for u, size in units.items() if seconds >= 1.5 * size or seconds == size)
            unit = next(fitting, list(units)[-1])
            amount = max(1, math.ceil(seconds / units[unit]))
        return f"{amount:,}".removesuffix(".0") + f" {unit}{'s' * (amount > 1)}"
