from datetime import timedelta
from random import Random

import polars as pl
import pytest
from polars import col

from nextwave import NextwaveError, Recommender
from nextwave.simulation import bookmarks


@pytest.fixture(scope="module")
def setters():
    """The demo's trend-setters with their topics, drawn as `demo` draws them."""
    random = Random(0)
    list(bookmarks._pages(random))
    return {who.handle: who.topics[0] for who in bookmarks._people(random) if not who.leader}


def test_the_planted_trend_setters_lead(site_model, setters):
    assert set(site_model.leaders(len(setters))["user_id"]) == set(setters)


def test_within_a_tag_only_its_items_count(site, site_model, setters):
    for topic in bookmarks.TOPICS:
        table = site_model.leaders(2, tag=topic)
        assert [setters.get(user) for user in table["user_id"]] == [topic] * 2
    tagged = site.events.join(site.tags.filter(tag="music"), "item_id")
    counts = site_model.leaders(1000, tag="music").select("user_id", "adoptions")
    assert dict(counts.rows()) == dict(tagged.group_by("user_id").len().rows())


@pytest.mark.parametrize("delay", [timedelta(seconds=-1), timedelta(hours=1), timedelta(30)])
def test_a_crawler_is_no_leader_however_early(site, setters, delay):
    births = site.events.group_by("item_id").agg(col("timestamp").min() + delay)
    crawl = births.with_columns(user_id=pl.lit("crawler"))
    model = Recommender().fit(pl.concat([site.events, crawl], how="diagonal"))
    assert "crawler" not in model.leaders(2 * len(setters))["user_id"]


def test_one_lucky_pick_counts_for_less_than_a_steady_record():
    rows = [("lucky", "hit", 0), *((f"fan{n}", "hit", 1 + n / 10) for n in range(2000))]
    for item in range(20):
        rows += [("steady", f"i{item}", 10 * item), ("loner", f"dud{item}", 10 * item)]
        rows += [(f"fan{item + n}", f"i{item}", 10 * item + n) for n in range(1, 6)]
    assert Recommender().fit(rows).leaders(1)["user_id"][0] == "steady"


def test_the_first_of_a_small_circle_leads_and_the_busiest_does_not():
    order = ["ann", "bob", "cat", "busy"]
    rows = [(user, item, 10 * item + n) for item in range(5) for n, user in enumerate(order)]
    rows += [("busy", item, item) for item in range(5, 30)]
    assert Recommender().fit(rows).leaders()["user_id"].to_list()[:2] == ["ann", "bob"]


def test_ties_give_no_direction():
    rows = [(user, item, item) for item in range(20) for user in range(10)]
    assert Recommender().fit(rows).leaders()["score"].to_list() == [0] * 10


def test_filters_apply_before_the_cut(site_model):
    top = site_model.leaders(5)["user_id"].to_list()
    assert site_model.leaders(3, exclude=top[:2])["user_id"].to_list() == top[2:]
    assert site_model.leaders(only=top[3:])["user_id"].to_list() == top[3:]


def test_the_paper_method_points_to_flow():
    model = Recommender("paper").fit([("ann", "a", 1), ("bob", "a", 2)])
    for question in (model.leaders, lambda: model.trending(by="growth")):
        with pytest.raises(NextwaveError, match="Use 'flow'"):
            question()
