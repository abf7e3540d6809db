from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from nextwave import Recommender
from nextwave.simulation import synthetic
from nextwave.spread import learning

START, DAY = datetime(2025, 1, 1, tzinfo=UTC), timedelta(1)


def log_of(rates):
    """Step by step, each item gains a Poisson number of new users, at `rates[item][step]`."""
    random, rows = np.random.default_rng(0), []
    for item, steps in rates.items():
        times = np.repeat(np.arange(len(steps)), random.poisson(steps))
        rows += [(f"{item}/{n}", item, t + random.random()) for n, t in enumerate(times)]
    return rows


def steady(steps=100):
    return {f"i{rate}": [rate] * steps for rate in range(1, 21)}


def scores(table, column="score"):
    return dict(table.select("item_id", column).rows())


@pytest.mark.parametrize("horizon", [0.1, 1, 5, 12])
def test_steady_items_are_expected_to_keep_their_pace(horizon):
    found = scores(Recommender().fit(log_of(steady())).trending(horizon=horizon, at=100))
    for rate in (5, 10, 20):
        assert found[f"i{rate}"] == pytest.approx(rate * horizon, rel=0.3)
    assert sum(found.values()) == pytest.approx(210 * horizon, rel=0.1)


def test_the_same_start_is_read_by_what_the_log_has_shown():
    def next_step(life):
        rates = steady() | {f"n{born}": [0] * born + life[: 100 - born] for born in range(100)}
        return scores(Recommender().fit(log_of(rates)).trending(200, 1, at=100))["n99"]

    assert next_step([15, 1, 1]) < 5
    assert next_step([15, 45, 1]) > 20


def test_the_forecast_knows_the_time_of_day():
    hours = [20 if 8 <= hour < 20 else 1 for hour in range(24)] * 10
    rows = log_of({"a": hours, "b": hours})
    model = Recommender().fit([(u, i, START + timedelta(hours=t)) for u, i, t in rows])
    dawn, dusk = (model.trending(1, "4h", at=START + timedelta(8, hours=h)) for h in (8, 20))
    assert dawn["previous"][0] < 10 < 60 < dawn["score"][0] < 100
    assert dusk["score"][0] < 10 < 60 < dusk["previous"][0]


def test_intervals_cover_about_four_in_five(site, site_model):
    covered = []
    for day in range(50, 115, 6):
        at = site.events["timestamp"][0] + day * DAY
        coming = site.events.filter(col("timestamp").is_between(at, at + 3 * DAY, "left"))
        table = site_model.trending(20, "3d", at=at)
        assert (
            table.select((col("low") <= col("score")) & (col("score") <= col("high"))).min().item()
        )
        for item, low, high in table.select("item_id", "low", "high").rows():
            covered.append(low <= (coming["item_id"] == item).sum() <= high)
    assert 0.72 < np.mean(covered) < 0.88


def test_previous_counts_the_period_before_exactly():
    model = Recommender().fit([(user, "a", user) for user in range(1, 11)])
    assert model.trending(horizon=3)["previous"].to_list() == [3]
    assert model.trending(horizon=4, at=8)["previous"].to_list() == [4]
    assert model.trending(horizon=4, at=13)["previous"].to_list() == [2]


def test_growth_shows_a_small_item_that_takes_off_and_not_a_single_adoption():
    rows = log_of(steady() | {"big": [200] * 100, "fad": [0] * 96 + [2, 5, 12, 25]})
    model = Recommender().fit([*rows, ("ann", "blip", 99.5)])
    assert model.trending(1, 2, at=100)["item_id"][0] == "big"
    growth = scores(model.trending(50, 2, by="growth", at=100), "growth")
    assert next(iter(growth)) == "fad"
    assert growth["fad"] > 3 > 1.5 > growth["blip"]
    assert growth["big"] == pytest.approx(1, abs=0.15)


def test_a_young_log_does_not_look_like_growth():
    table = Recommender().fit(log_of({"a": [300] * 3})).trending(horizon=1, at=3)
    assert table["growth"][0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("size", [1, 10, 600])
@pytest.mark.parametrize("gap", [0, 1, 86_400])
@pytest.mark.parametrize("horizon", [None, "1s", "100y"])
def test_any_log_gets_finite_and_modest_forecasts(size, gap, horizon):
    rows = [(n, n % 3, START + timedelta(seconds=n * gap)) for n in range(size)]
    table = Recommender().fit(rows).trending(horizon=horizon)
    assert len(table) == min(size, 3)
    assert table["score"].min() > 0
    assert table["score"].sum() < 5 * size + 5
    assert table["growth"].is_finite().all()


def test_nothing_is_listed_before_the_log_and_little_expected_long_after():
    model = Recommender().fit(log_of(steady()))
    assert model.trending(at=-1).is_empty()
    assert model.trending(horizon=1, at=10_000)["score"].sum() < 1


def test_an_emptied_model_lists_nothing():
    model = Recommender().fit([("ann", "a", 1)]).forget("ann")
    assert model.trending().is_empty()
    assert model.leaders().is_empty()


def test_stray_dates_are_harmless(site, site_model):
    strays = [("x", "old", datetime(1970, 1, 2, tzinfo=UTC)), ("y", "new", START + 9000 * DAY)]
    events = pl.concat([site.events, pl.DataFrame(strays, site.events.schema, orient="row")])
    clean, found = scores(site_model.trending(3)), scores(Recommender().fit(events).trending(10))
    assert {item: found[item] for item in clean} == pytest.approx(clean, rel=0.25)


def test_later_events_do_not_reach_an_answer(site, site_model):
    at = site.events["timestamp"][15_000]
    past = Recommender().fit(site.events.filter(col("timestamp") < at), *site[1:])
    assert_frame_equal(past.trending(at=at), site_model.trending(at=at), check_exact=True)
    assert_frame_equal(past.leaders(at=at), site_model.leaders(at=at), check_exact=True)


@pytest.mark.parametrize("late", [("new", "i1", 90.0), ("i1/80", "i1", 0.5), ("new", "i1", 0.5)])
def test_what_was_asked_before_a_late_event_leaves_no_mark(late):
    asked, unasked = (Recommender().fit(log_of(steady())) for _ in range(2))
    asked.trending(horizon=2)
    assert_frame_equal(
        *(model.update([late]).trending(horizon=2) for model in (asked, unasked)), check_exact=True
    )


def test_threads_get_the_answers_that_one_would():
    alone, shared = (Recommender().fit(log_of(steady(30))) for _ in range(2))
    horizons = [1, 4, 1, 4]
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda horizon: shared.trending(horizon=horizon), horizons))
    assert all(t.equals(alone.trending(horizon=h)) for t, h in zip(tables, horizons))


def test_small_updates_show_at_once_with_no_new_study(monkeypatch):
    model = Recommender().fit(log_of(steady()))
    before = scores(model.trending(horizon=2.5))["i1"]
    monkeypatch.delattr(learning, "_learned")
    model.update([(user, "i1", 100) for user in "abcdefghijklmnopqrst"])
    assert scores(model.trending(horizon=2.5))["i1"] > before


def test_what_is_kept_has_a_bound():
    model = Recommender().fit(log_of({"a": [10] * 100}))
    for at in range(30, 100, 3):
        model.trending(horizon=1, at=at)
    assert len(learning._known[model._fitted.log]) == learning.KEPT


def test_a_long_horizon_on_a_large_log_forecasts_no_less_than_a_shorter_one():
    model = Recommender().fit(synthetic(100_000))
    tops = [model.trending(1, horizon)["score"][0] for horizon in ("1y", "4y", "100y")]
    assert 0 < tops[0] <= tops[1] <= tops[2] < 1e9
