from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from nextwave import NextwaveError, Recommender, evaluate
from nextwave.evaluation import METHODS, comparison, trial


def row(table, method):
    return table.row(by_predicate=pl.col("method") == method, named=True)


@pytest.mark.parametrize("question", ["recommend", "audience"])
def test_methods_beat_the_baselines_where_order_matters(courses, question):
    table = evaluate(courses, question=question, k=3, cut=0.7)
    assert tuple(table["method"]) == METHODS
    assert row(table, "flow")["gain_low"] > 0
    assert row(table, "paper")["gain_low"] > 0
    assert row(table, table["baseline"][0])["gain"] == 0
    for name in ("ndcg", "precision", "recall", "coverage", "gain"):
        assert table.select(pl.col(name).is_between(f"{name}_low", f"{name}_high").all()).item()


def test_the_figures_are_those_worked_out_by_hand():
    past = [(user, item, 1) for item, n in zip("abcd", (4, 3, 2, 1)) for user in range(n)]
    later = [(3, "c", 5), (3, "d", 5), (2, "d", 5), (3, "new", 6), (9, "a", 6)]
    # User 3 is offered b and c, and takes c and d. User 2 is offered c and d, and takes d.
    found = row(evaluate(past + later, k=2, cut=5, methods=[]), "popularity")
    second = 1 / np.log2(3)
    assert found["ndcg"] == pytest.approx((second / (1 + second) + second) / 2)
    assert (found["precision"], found["recall"], found["coverage"]) == (0.5, 0.75, 0.75)
    assert (found["askers"], found["cut"]) == (2, 5)


def test_nothing_from_the_cut_on_reaches_a_model(courses, monkeypatch):
    given, fit = [], Recommender.fit
    monkeypatch.setattr(Recommender, "fit", lambda m, *data: given.append(data) or fit(m, *data))
    tags = {"item_id": [1, 2, 3], "tag": ["early", "late", "undated"], "timestamp": [5, 900, None]}
    evaluate(courses, pl.DataFrame(tags), cut=900)
    assert len(given) == 2
    for events, tags in given:
        assert events.rows() == courses.filter(pl.col("timestamp") < 900).rows()
        assert sorted(tags["tag"]) == ["early", "undated"]


def test_what_comes_later_changes_no_list(courses):
    """Strangers rush to one item after the cut. A method that saw them would change its lists."""
    rush = pl.DataFrame({"user_id": range(1000, 1020), "item_id": 7, "timestamp": 1000})
    plain, rushed = (
        evaluate(log, cut=900)
        for log in (courses, pl.concat([courses, rush], how="vertical_relaxed"))
    )
    assert plain.select("ndcg", "coverage")[:3].equals(rushed.select("ndcg", "coverage")[:3])


def test_a_pair_on_both_sides_of_the_cut_is_no_hit(courses):
    repeats = courses.filter(pl.col("timestamp") < 900).with_columns(pl.col("timestamp") + 900)
    table = evaluate(pl.concat([courses, repeats]), cut=900, methods="paper")
    assert table.equals(evaluate(courses, cut=900, methods="paper"))


def test_random_baskets_with_ids_in_time_order_score_as_chance():
    rng, items = np.random.default_rng(0), 200
    baskets = [np.sort(rng.choice(items, 5, replace=False)) for _ in range(1500)]
    events = [(t % 500, int(item), t) for t, basket in enumerate(baskets) for item in basket]
    table = evaluate(events, cut=1000)
    assert table["recall"].to_list() == pytest.approx([10 / (items - 10)] * 4, abs=0.016)


def test_the_order_of_rows_changes_nothing(courses):
    assert evaluate(courses.sample(fraction=1, shuffle=True, seed=0)).equals(evaluate(courses))


def test_recent_popularity_finds_the_pace_of_fads():
    rng = np.random.default_rng(0)
    events = [(int(rng.integers(300)), int(t // 30 + rng.integers(20)), t) for t in range(3000)]
    table = evaluate(events, methods=[])
    assert table["baseline"][0] == "recent popularity"
    assert row(table, "popularity")["gain_high"] < -0.5


def test_a_cut_may_be_a_date(courses):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    dated = courses.with_columns(timestamp=start + pl.duration(hours="timestamp"))
    table = evaluate(dated, cut="2024-02-07T12:00", methods="paper")
    assert table["cut"][0] == start + timedelta(hours=900)
    assert table.drop("cut").equals(evaluate(courses, cut=900, methods="paper").drop("cut"))
    with pytest.raises(NextwaveError, match="share between 0 and 1"):
        evaluate(dated, cut=90)


def test_askers_are_a_bounded_sample(courses, monkeypatch):
    monkeypatch.setattr(trial, "ASKERS", 20)
    assert evaluate(courses, methods=[])["askers"].to_list() == [20, 20]


def test_paper_runs_on_a_large_log_only_if_named(courses, monkeypatch, caplog):
    monkeypatch.setattr(comparison, "QUICK_PAPER_STATES", 50)
    assert "paper" not in evaluate(courses)["method"]
    assert "'paper' is slow" in caplog.text
    assert "--method (methods=)" in caplog.text
    assert "paper" in evaluate(courses, methods=["paper"])["method"]


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"question": "trending"}, "question"),
        ({"k": 0}, "k"),
        ({"methods": ["als"]}, "methods"),
        ({"cut": 10**6}, "cut"),
        ({"cut": 0}, "cut"),
        ({"cut": "soon"}, "cut"),
        ({"events": []}, "events"),
    ],
)
def test_mistakes_name_their_field(courses, options, field):
    with pytest.raises(NextwaveError) as error:
        evaluate(**{"events": courses, **options})
    assert error.value.field == field
