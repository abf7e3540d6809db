from datetime import UTC, date, datetime, timedelta, timezone
from itertools import product

import polars as pl
import pytest

from nextwave import NextwaveError, read_events

MOMENT = datetime(2024, 3, 13, 15, 45, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())


def log_of(times):
    return {"user_id": ["u"] * len(times), "item_id": ["i"] * len(times), "timestamp": times}


def times_of(times, **options):
    return read_events(log_of(times), **options)["timestamp"].to_list()


SPELLINGS = [
    *(kind(SECONDS * 1000**power) for power in range(4) for kind in (int, float, str)),
    f"{SECONDS}.0",
    20240313154500,
    "202403131545",
    13032024154500,
    "03132024154500",
    130320241545,
    20240313154500000,
    "2024-03-13T15:45:00Z",
    " 2024-03-13 15:45 ",
    "2024-03-13 15:45:00.000000000",
    "2024-03-13 15:45:00,000",
    "2024-03-13 15:45:00 UTC",
    "2024-03-13 15:45:00+00",
    "2024-03-13T21:15:00+05:30",
    "2024-03-13T12:15-0330",
    "2024-03-13T16:45:00+01:00[Europe/Paris]",
    "20240313T154500Z",
    "2024/3/13 15:45",
    "2024年3月13日 15:45",
    "13.03.2024 15:45:00",
    "13/03/2024, 15:45",
    "3/13/2024 3:45:00\u202fPM",
    "3/13/24 3:45pm",
    "13-Mar-24 15:45",
    "March 13th, 2024 at 3:45 p.m.",
    "Wed, 13 Mar 2024 15:45:00 GMT",
    "Wed Mar 13 15:45:00 +0000 2024",
    "Wed Mar 13 2024 16:45:00 GMT+0100 (Central European Time)",
    "13/Mar/2024:08:45:00 -0700",
    MOMENT.replace(tzinfo=None),
    MOMENT.astimezone(timezone(timedelta(hours=5, minutes=30))),
]


@pytest.mark.parametrize("spelling", SPELLINGS, ids=repr)
def test_each_spelling_is_the_same_instant(spelling):
    assert times_of([spelling]) == [MOMENT]


def test_one_column_may_mix_units_and_spellings():
    mixed = [SECONDS, SECONDS * 1000, "2024-03-13T15:45:00Z", "13 March 2024 15:45", MOMENT]
    assert times_of(mixed) == times_of(mixed[::-1]) == [MOMENT] * 5


@pytest.mark.parametrize(
    "day", [20240301, "20240301", "2024-03-01", date(2024, 3, 1), "1 Mar 2024"]
)
def test_a_date_is_its_midnight(day):
    assert times_of([day]) == [datetime(2024, 3, 1, tzinfo=UTC)]


def test_noon_and_midnight_are_told_apart():
    times = times_of(["3/13/2024 12:05 AM", "3/13/2024 12:05 PM"])
    assert [time.hour for time in times] == [0, 12]


@pytest.mark.parametrize("kind", [int, float, str])
def test_neighbouring_seconds_stay_one_second_apart(kind):
    first, second = times_of([kind(1_700_000_000), kind(1_700_000_001)])
    assert second - first == timedelta(seconds=1)


def test_a_stray_number_does_not_change_the_unit_of_the_others():
    day_two = datetime(1970, 1, 2, tzinfo=UTC)
    assert times_of([86_400_000, *[SECONDS * 1000] * 2]) == [day_two, MOMENT, MOMENT]
    assert times_of([0, 0, 0, SECONDS])[-1] == MOMENT
    assert times_of([86_400_000], time_format="ms") == [day_two]


@pytest.mark.parametrize(
    ("given", "dtype"), [(["1", " 2"], pl.Int64), ([0, -3], pl.Int64), (["0.5", "2"], pl.Float64)]
)
def test_small_numbers_are_steps(given, dtype):
    events = read_events(log_of(given))
    assert events["timestamp"].dtype == dtype
    assert events["timestamp"].to_list() == [float(step) for step in given]
    assert read_events(events).equals(events)


def test_the_serial_dates_of_spreadsheets_are_read_or_asked_about(saved, refusal):
    assert read_events(saved("user,item,Date\na,x,45364.65625\n"))["timestamp"][0] == MOMENT
    path = saved("user,item,time\na,x,45364.65625\n")
    assert "excel or steps" in refusal(path)
    assert read_events(path, time_format="excel")["timestamp"][0] == MOMENT
    assert read_events(path, time_format="steps")["timestamp"][0] == 45364.65625


def test_digits_that_end_in_a_year_are_not_taken_for_steps(saved, refusal):
    path = saved("user,item,time\na,x,1132024\nb,x,12012023\n")
    assert "'%m%d%Y' or steps" in refusal(path)
    days = read_events(path, time_format="%m%d%Y")["timestamp"].dt.date().to_list()
    assert days == [date(2024, 1, 13), date(2023, 12, 1)]
    assert times_of([1042024], time_format="%d%m%Y") == [datetime(2024, 4, 1, tzinfo=UTC)]


YEAR = [
    datetime(2020, 1, 1, 7, tzinfo=UTC) + timedelta(days=3 * n, seconds=4271 * n) for n in range(99)
]
CLOCKS = {"%H": "1h", "%H%M": "1m", "%H%M%S": "1s"}


@pytest.mark.parametrize(
    ("day", "clock"),
    [
        *product(["%Y%m%d", "%d%m%Y", "%m%d%Y"], CLOCKS),
        *product(["%y%m%d", "%d%m%y", "%m%d%y"], ["%H%M", "%H%M%S"]),
    ],
)
@pytest.mark.parametrize("kind", [int, str])
def test_compact_times_are_read_rightly_or_asked_about(day, clock, kind):
    given = [kind(time.strftime(day + clock)) for time in YEAR]
    try:
        times = times_of(given)
    except NextwaveError as error:
        assert repr(day + clock) in str(error)
        assert "%y" in day or clock != "%H%M%S"  # fourteen digits have one reading
        times = times_of(given, time_format=day + clock)
    assert times == pl.Series(YEAR).dt.truncate(CLOCKS[clock]).to_list()


def test_one_compact_time_that_has_two_readings_is_asked_about(refusal):
    assert "'%y%m%d%H%M%S', '%d%m%y%H%M%S' or ms" in refusal(log_of([240313103000]))
    assert "'%d%m%Y%H%M%S', '%m%d%Y%H%M%S'" in refusal(log_of([11032024103000]))
    assert "Row 3" in refusal(log_of([13032024103000, 14032024103000, 0]))
    assert times_of([14032024004500], timezone="Asia/Tokyo") == [MOMENT]


def test_days_with_a_short_year_are_not_taken_for_steps(saved, refusal):
    path = saved("user,item,time\na,x,130324\nb,x,010424\n")
    assert "'%d%m%y' or steps" in refusal(path)
    assert read_events(path, time_format="%d%m%y")["timestamp"][1].date() == date(2024, 4, 1)
    assert read_events(saved("user,item,time\na,x,130324\nb,x,130399\nc,x,134000\n")).height == 3


@pytest.mark.parametrize("unit", [1, 1000])
@pytest.mark.parametrize(("count", "pause"), [(1, 1), (60, 1), (500, 7), (500, 60), (500, 3600)])
def test_epochs_that_happen_to_spell_dates_stay_epochs(unit, count, pause):
    seconds = [1_701_011_000 + pause * n for n in range(count)]  # or 2017-01-01 10:00
    assert [time.timestamp() for time in times_of([unit * s for s in seconds])] == seconds


def test_a_zone_applies_only_to_times_that_have_none():
    given = ["2024-03-14T00:45:00", "2024-03-13T15:45:00Z", "14 Mar 2024 0:45", str(SECONDS)]
    for order in (given, given[1:], given[::-1]):
        assert set(times_of(order, timezone="Asia/Tokyo")) == {MOMENT}
    naive = pl.DataFrame(log_of([datetime(2024, 3, 14, 0, 45)]))
    assert read_events(naive, timezone="Asia/Tokyo")["timestamp"][0] == MOMENT


def test_the_hours_when_clocks_change_are_read():
    times = times_of(["2024-03-31 02:30", "2024-10-27 02:30"], timezone="Europe/Paris")
    assert [f"{time:%H:%M}" for time in times] == ["01:30", "00:30"]


def test_day_or_month_is_settled_by_any_row_or_else_asked(refusal):
    unclear = ["03/04/2024 10:00"] * 2000
    assert times_of([*unclear, "13/04/2024"])[0].month == 4
    assert times_of([*unclear, "04/13/2024"])[0].month == 3
    assert "'%d/%m/%Y' or '%m/%d/%Y' with --time-format" in refusal(log_of(unclear))
    assert "--time-format" in refusal(log_of(["13/04/2024", "04/13/2024"]))
    assert "--time-format" in refusal(log_of(["24-03-13"]))
    assert "'%d.%m.%Y' or '%m.%d.%Y'" in refusal(log_of(["03.04.2024"]))
    for pattern in ("%d/%m/%Y", "%d/%m/%Y %H:%M"):
        assert times_of(unclear, time_format=pattern)[0] == datetime(2024, 4, 3, 10, tzinfo=UTC)


def test_a_format_is_spelled_as_in_python():
    pattern = "%H.%M.%S.%f%z on %d.%m.%Y"
    expected = MOMENT + timedelta(milliseconds=500)
    assert times_of(["16.45.00.500+0100 on 13.03.2024"], time_format=pattern) == [expected]


@pytest.mark.parametrize("good", ["2024-03-13 15:45:00", str(SECONDS), "20240313", "1"])
@pytest.mark.parametrize(
    "bad", ["last tuesday", "2024-02-30", "2024-03-13 25:00", "2024-03-13 10:00 EST", "1.71E+12"]
)
def test_a_bad_time_is_refused_by_row_and_value_or_skipped(good, bad, saved, refusal, caplog):
    path = saved(f"Title\nuser,item,time\n,x,{good}\n\na,x,{bad}\nb,x,{good}\nc,x,{good}\n")
    message = refusal(path)
    assert all(part in message for part in ("Row 5", bad, "--skip-bad-times"))
    assert read_events(path, skip_bad_times=True)["user_id"].to_list() == ["b", "c"]
    assert "1 row with no user or no item and 1 row whose time" in caplog.text


@pytest.mark.parametrize(
    "times",
    [
        pl.Series([SECONDS * 1000, 2**62]).cast(pl.Datetime("ms")),
        pl.Series([SECONDS * 1000, SECONDS * 10**6]).cast(pl.Datetime("ms")),
        pl.Series([MOMENT, datetime(1, 1, 1, tzinfo=UTC)]),
        pl.Series([MOMENT, None]),
        pl.Series([1.0, float("inf")]),
        pl.Series([20240301, 20241301]),
        pl.Series(["2024-03-13", "0024-03-13"]),
        pl.Series(["2024-03-13", "5"]),
    ],
)
def test_impossible_and_missing_times_are_refused(times, refusal):
    for where in (None, "timestamp!=x"):
        assert "Row 2" in refusal(pl.DataFrame(log_of(times)), where=where)


def test_a_wrong_zone_or_format_is_named(refusal):
    assert "--timezone" in refusal(log_of(["2024-03-13"]), timezone="Mars/Olympus")
    assert "not a time format" in refusal(log_of(["2024-03-13"]), time_format="yyyy-mm-dd")
