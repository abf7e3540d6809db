import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nextwave.simulation import bulk, demo, synthetic


@pytest.fixture(scope="module")
def titled():
    events, _, items = demo()
    return events.join(items, "item_id", maintain_order="left")


@pytest.mark.parametrize("make", [lambda s: demo(s).events, lambda s: synthetic(5000, s)])
def test_a_seed_decides_the_log(make):
    assert_frame_equal(make(1), make(1))
    assert not make(1).equals(make(2))


def test_every_page_has_one_title_and_one_tag(titled):
    events, tags, items = demo()
    assert 20_000 < len(events) == len(titled) < 30_000
    assert items["title"].is_unique().all()
    assert tags["item_id"].equals(items["item_id"])


def test_a_second_part_mostly_comes_straight_after_the_first(titled):
    steps = titled.with_columns(before=pl.col("title").shift().over("user_id"))
    seconds = steps.filter(pl.col("title").str.ends_with("part 2"))
    assert (seconds["before"] == seconds["title"].str.replace("2$", "1")).mean() > 0.7


def test_evenings_are_busier_than_nights(titled):
    hours = titled["timestamp"].dt.hour()
    assert (hours == 20).sum() > 5 * (hours == 3).sum()


def test_fads_take_off_at_the_end(titled):
    last, earlier = titled.tail(500), titled.head(-2500)
    top = last["item_id"].value_counts(sort=True).head(3)
    assert top["count"].min() > 30
    assert not set(top["item_id"]) & set(earlier["item_id"])


def test_a_large_log_grows_on_both_sides_and_stays_in_order(monkeypatch):
    monkeypatch.setattr(bulk, "BLOCK", 30_000)
    small, large = synthetic(20_000), synthetic(200_000)
    assert len(large) == 200_000
    assert large["timestamp"].is_sorted()
    for side in ("user_id", "item_id"):
        assert 8 < large[side].n_unique() / small[side].n_unique() < 12
        counts = large[side].unique_counts()
        assert counts.max() > 5 * counts.median()
    assert not set(large["item_id"].head(1000)) & set(large["item_id"].tail(1000))
