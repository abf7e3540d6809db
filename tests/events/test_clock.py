from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from nextwave import NextwaveError
from nextwave.events.clock import SECOND, Clock, length

DATES, STEPS = Clock(), Clock(steps=True)
MARCH = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["7d", "1w", " 7 Days ", "168 hrs", timedelta(7)], timedelta(7)),
        (["90m", "1.5h", "1h30m", "90 mins", "5400 secs"], timedelta(minutes=90)),
        (["1mo", "1 month"], timedelta(30)),
        ([5, 5.0, "5", np.int64(5)], 5),
    ],
)
def test_each_spelling_is_the_same_duration(spellings, expected):
    assert {length(spelling) for spelling in spellings} == {expected}


@pytest.mark.parametrize(
    "bad", ["", "soon", "5ms", "7d!", "-1d", "0s", "101y", 0, "nan", "inf", 2**2000, timedelta(-1)]
)
def test_a_bad_duration_is_refused_by_its_field(bad):
    with pytest.raises(NextwaveError, match=r"^max_age") as error:
        length(bad, "max_age")
    assert error.value.field == "max_age"


@pytest.mark.parametrize(
    "at", [MARCH, datetime(2024, 3, 1), date(2024, 3, 1), "2024-03-01", "2024-03-01T08:00+08:00"]
)
def test_each_spelling_is_the_same_instant(at):
    assert DATES.instant(at) == 1_709_251_200 * SECOND


@pytest.mark.parametrize(
    "times",
    [[MARCH, MARCH + timedelta(microseconds=1), MARCH.replace(year=1969)], [-1, 0, 10**7], [0.25]],
)
def test_times_come_back_as_they_went_in(times):
    column = pl.Series(times)
    clock = Clock.of(column)
    assert clock.encode(column).tolist() == list(map(clock.instant, times))
    assert clock.decode(clock.encode(column)).equals(column, check_dtypes=True)


def test_lengths_are_in_the_logs_own_unit_and_null_if_unknown():
    for clock, given in ((DATES, timedelta(hours=2)), (STEPS, 2.5)):
        lengths = np.array([clock.duration(given), np.nan])
        assert clock.decode_lengths(lengths).to_list() == [given, None]


@pytest.mark.parametrize(
    ("call", "given", "cure"),
    [
        (DATES.encode, pl.Series([1]), "are step numbers, but the log's are dates"),
        (STEPS.encode, pl.Series([MARCH]), "are dates, but the log's are step numbers"),
        (DATES.instant, 5, "not a time"),
        (STEPS.instant, MARCH, "must be a number"),
        (STEPS.instant, float("nan"), "must be a number"),
        (DATES.duration, 5, "with a unit"),
        (STEPS.duration, "7d", "a number of steps"),
    ],
)
def test_dates_and_steps_do_not_mix(call, given, cure):
    with pytest.raises(NextwaveError, match=cure):
        call(given)


def test_durations_are_rounded_by_ratio():
    assert [DATES.rounded(s * SECOND) // SECOND for s in (0, 2000, 50_000)] == [1, 3600, 86_400]
    assert [STEPS.rounded(s * SECOND) // SECOND for s in (0, 30, 40)] == [1, 10, 100]


def test_a_spoken_duration_is_never_too_short():
    spoken = [DATES.spoken(seconds * SECOND) for seconds in (0, 61, 3600, 3601, 3 * 86_400 + 1)]
    assert spoken == ["1 second", "61 seconds", "1 hour", "61 minutes", "4 days"]
    assert STEPS.spoken(1200 * SECOND) == "1,200 steps"
