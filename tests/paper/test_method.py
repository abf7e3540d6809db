from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import polars as pl
import psutil
import pytest

from nextwave import NextwaveError, Recommender
from nextwave.paper import method, snapshot


def scored(table):
    return table.filter(pl.col("score") > 0).select("user_id", "item_id", "score").rows()


@pytest.mark.parametrize("horizon", [None, 1000])
def test_a_past_moment_sees_neither_later_events_nor_later_tags(random_events, horizon):
    events = random_events(0)
    at = events[45][2]
    tags = [(item, "early", 0) for item in range(5)] + [(item, "late", at) for item in range(15)]
    tags = pl.DataFrame(tags, ["item_id", "tag", "timestamp"], orient="row")
    whole = Recommender("paper", horizon).fit(events, tags)
    past = Recommender("paper", horizon).fit([e for e in events if e[2] < at], tags[:5])
    assert scored(whole.recommend(at=at)) == scored(past.recommend())


def test_updates_of_events_and_tags_reach_the_next_answer(random_events):
    events, tags = random_events(1), [(item, "x") for item in range(6)]
    model = Recommender("paper", 1000).fit(events[:60])
    seen = [scored(model.recommend())]
    for change, given in (({"events": events[60:]}, None), ({"tags": tags}, tags)):
        seen.append(scored(model.update(**change).recommend()))
        assert seen[-1] == scored(Recommender("paper", 1000).fit(events, given).recommend())
        assert seen[-1] != seen[-2]


def test_a_topic_is_the_log_of_its_items_alone(random_events):
    events, tags = random_events(2), [(item, "Jazz") for item in range(8)]
    topical = Recommender("paper", 1000, topic="jazz").fit(events, tags)
    alone = Recommender("paper", 1000).fit([event for event in events if event[1] < 8])
    assert sorted(scored(topical.recommend())) == sorted(scored(alone.recommend()))
    assert set(topical.trending()["item_id"]) == set(range(8))


def test_an_unknown_topic_is_named(random_events):
    with pytest.raises(NextwaveError, match="polka") as error:
        Recommender("paper", topic="polka").fit(random_events(0), [(1, "jazz")]).recommend()
    assert error.value.field == "topic"


@pytest.mark.parametrize("horizon", [None, 5])
def test_logs_with_nothing_to_learn_still_answer(horizon):
    empty = Recommender("paper", horizon).update([])
    assert empty.recommend("ann").is_empty()
    assert empty.next_items("a").is_empty()
    assert Recommender("paper").update([]).trending().is_empty()
    model = Recommender("paper", horizon).fit([("ann", "a", 1), ("bob", "b", 1)])
    assert model.recommend(["ann", "zoe"])["fallback"].to_list() == [True] * 3
    assert model.recommend("ann", at=0).is_empty()
    assert model.trending()["score"].to_list() == [0, 0]


def test_filters_apply_before_the_cut(random_events):
    model = Recommender("paper", 10**6).fit(random_events(3))
    best = model.recommend(0, k=5)["item_id"].to_list()
    assert model.recommend(0, k=3, exclude=best[:2])["item_id"].to_list() == best[2:]


def test_ties_do_not_follow_ids():
    events = [("lead", item, 2) for item in range(1, 101)]
    events += [(user, 0, 1) for user in ["lead", *map(str, range(100))]]
    firsts = Recommender("paper").fit(events).recommend(k=1).filter(pl.col("score") > 0)["item_id"]
    assert len(firsts) == 100
    assert firsts.n_unique() > 50


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("horizon", [None, 10**5])
def test_a_list_depends_on_neither_company_nor_threads(
    random_events, approximately, monkeypatch, large, horizon
):
    if large:
        approximately()
    events = random_events(4, users=100, items=300, events=1500)
    monkeypatch.setenv("NEXTWAVE_THREADS", "4")
    together = Recommender("paper", horizon).fit(events).recommend()
    monkeypatch.setenv("NEXTWAVE_THREADS", "1")
    model = Recommender("paper", horizon).fit(events)
    with ThreadPoolExecutor(4) as pool:
        assert pl.concat(pool.map(model.recommend, model.users[:40])).equals(together[:400])


def test_chains_are_reused_but_only_a_few_are_kept(random_events, monkeypatch):
    built, build = [], snapshot.chain_of
    monkeypatch.setattr(snapshot, "chain_of", lambda *given: built.append(1) or build(*given))
    model = Recommender("paper").fit(events := random_events(5))
    model.recommend(), model.audience(), model.next_items()
    assert len(built) == 2
    for back in range(method.CACHED_PARTS):
        model.recommend(at=events[-1][2] - back)
    built.clear()
    model.recommend()
    assert len(built) == 2


def test_a_chain_that_would_not_fit_is_refused_before_it_is_solved(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=50 << 20))
    events = [(user, user + step, step) for user in range(3000) for step in (0, 1)]
    with pytest.raises(NextwaveError, match=r"3,000 states needs about .* 50 MiB are free"):
        Recommender("paper", 5).fit(events).recommend(0)


def test_a_wide_sparse_log_is_answered_for_everyone():
    users = np.arange(70_000).repeat(2)
    step = np.arange(len(users)) % 2
    events = pl.DataFrame({"user_id": users, "item_id": users + step, "timestamp": users + step})
    best = Recommender("paper").fit(events).recommend(k=1).filter(~pl.col("fallback"))
    assert len(best) == 69_999
    assert (best["item_id"] == best["user_id"] + 2).all()
