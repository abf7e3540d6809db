import polars as pl
import pytest

from nextwave import Recommender
from nextwave.evaluation import paper_experiment

COLUMNS = {"user_chain": "user", "item_chain": "item", "both": "both"}


def precisions(events, cut, horizon, tags=None):
    """The experiment by way of the public model."""
    past, later = (
        events.filter(pl.col("timestamp") < cut),
        events.filter(pl.col("timestamp") >= cut),
    )
    for column in ("user_id", "item_id"):
        later = later.join(past, on=column, how="semi")
    users, found = later["user_id"].unique(), []
    for chains in COLUMNS.values():
        lists = Recommender("paper", horizon, chains=chains).fit(past, tags).recommend(users)
        hits = lists.filter(~pl.col("fallback")).join(later, on=["user_id", "item_id"])
        found.append(len(hits) / 10 / len(users))
    return found


def test_each_row_is_the_public_model_on_its_part_of_the_log(courses):
    events = courses.filter(pl.col("timestamp").is_between(200, 1200))
    first, last = events["timestamp"].min(), events["timestamp"].max()
    cut, tags = (first + last) / 2, [(item, f"topic {item // 30}") for item in range(60)]
    parts = [events.filter(pl.col("item_id") // 30 == topic) for topic in (0, 1)]
    topics = [precisions(part, cut, last - cut) for part in parts]
    plain, topic, tagged = paper_experiment(events, tags).select(*COLUMNS).rows()
    assert plain == pytest.approx(precisions(events, cut, last - cut))
    assert topic == pytest.approx([(one + other) / 2 for one, other in zip(*topics)])
    assert tagged == pytest.approx(precisions(pl.concat(parts), cut, last - cut, tags))


def test_tags_given_after_the_cut_are_not_used(courses, caplog):
    tags = pl.DataFrame({"item_id": range(100), "tag": "late", "timestamp": 1500})
    assert paper_experiment(courses, tags)["setting"].to_list() == ["plain"]
    assert "'one topic' is left out" in caplog.text


def test_a_nearly_empty_first_half_moves_the_cut_to_the_median(courses, caplog):
    stray = courses[:1].with_columns(pl.col("timestamp") - 10**6)
    assert paper_experiment(pl.concat([stray, courses]))["askers"][0] > 100
    assert "holds 0.1% of the log, so the cut is at its median" in caplog.text
