from datetime import UTC, datetime, timedelta

import pytest

from nextwave import NextwaveError, read_events
from nextwave.inspection import inspect

START = datetime(2024, 3, 1, tzinfo=UTC)
# A user arrives every hour, and adopts three items ten minutes apart.
PLAIN = [
    (f"u{user}", f"i{step}", START + timedelta(hours=user, minutes=10 * step))
    for user in range(301)
    for step in range(3)
]


def inspected(*more):
    return inspect(read_events([*PLAIN, *more]))


def test_a_plain_log_has_no_oddities_and_its_own_pace():
    found = inspected()
    assert (found.repeats, found.ties, len(found.strays), len(found.crawlers)) == (0, 0, 0, 0)
    assert (found.user_pace, found.item_pace) == ("10 minutes", "1 hour")
    assert found.half_spread == "7 days"  # 150 hours, rounded up
    assert found.activity["adoptions"].sum() == len(PLAIN)


def test_repeats_and_ties_are_told_apart():
    found = inspected(PLAIN[0], ("u0", "i0", START + timedelta(1)), ("u0", "extra", START))
    assert (found.repeats, found.ties) == (2, 2)


def test_stray_dates_stay_out_of_the_span():
    strays = [datetime(1970, 1, 2, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)]
    found = inspected(*((f"s{time.year}", "i0", time) for time in strays))
    assert found.strays.to_list() == strays
    assert (found.start, found.end) == (START, PLAIN[-1][2])


def test_a_slow_start_and_a_late_basket_are_not_strays():
    def strays(hours):
        log = [(n, "i", START + timedelta(hours=hour)) for n, hour in enumerate(hours)]
        return len(inspect(read_events(log)).strays)

    growing = [*range(-12_000, -2000, 100), *range(-2000, 0, 10), *(n / 5 for n in range(10_000))]
    baskets = [hour for hour in range(50) for _ in range(40)]
    assert strays(growing) == strays([*baskets, 53, 53]) == 0
    assert strays([*baskets, *range(60, 160, 10)]) == 10  # but a thin, long tail is


def test_a_user_who_takes_everything_is_a_crawler():
    found = inspected(*(("bot", f"i{n}", START + timedelta(hours=n)) for n in range(200)))
    assert found.crawlers.rows() == [("bot", 200)]


def test_among_heavy_users_only_the_inhumanly_quick_one_is_a_crawler():
    pauses = {"bot": 1, "basket": 0, "keen": 60, "keener": 30}
    log = [(u, n, START + timedelta(seconds=n * s)) for u, s in pauses.items() for n in range(150)]
    assert inspect(read_events(log)).crawlers["user_id"].to_list() == ["bot"]


def test_one_event_is_enough_and_none_is_not():
    found = inspect(read_events([("ann", "a", 1)]))
    assert (found.span, found.user_pace, found.half_spread) == ("one instant", None, None)
    with pytest.raises(NextwaveError, match="no events"):
        inspect(read_events([]))
