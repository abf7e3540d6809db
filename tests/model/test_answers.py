import tracemalloc
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from nextwave import NextwaveError, Recommender, limits

# A question, with the columns of its askers and of its answers.
sides = pytest.mark.parametrize(
    ("question", "asker", "answer"),
    [("recommend", "user_id", "item_id"), ("audience", "item_id", "user_id")],
)


def number(column):
    return pl.col(column).str.slice(1).cast(pl.Int64)


def found_next(table, events):
    """The share of users whose list holds the item that follows their last one on the ring."""
    wanted = events.group_by("user_id").agg(next=(number("item_id").last() + 1) % 100)
    return len(table.join(wanted, "user_id").filter(number("item_id") == pl.col("next"))) / len(
        wanted
    )


@sides
@pytest.mark.parametrize("horizon", [None, "2d"])
def test_everyone_gets_k_distinct_unseen_answers_best_first(
    fit, events, horizon, question, asker, answer
):
    table = getattr(fit(events, horizon=horizon), question)(k=5)
    assert table.columns == [asker, answer, "score", "rank", "fallback"]
    assert table["rank"].to_list() == [1, 2, 3, 4, 5] * events[asker].n_unique()
    assert table["score"].is_finite().all()
    assert table.select(pl.col("score").diff().over(asker).max()).item() <= 0
    assert table.select(asker, answer).is_unique().all()
    assert table.join(events, [asker, answer]).is_empty()


def test_the_next_step_is_found(model, events):
    assert found_next(model.recommend(k=5), events) > 0.7  # by chance, 0.05
    best = model.next_items(k=1)
    assert (
        best.select(((number("item_id") + 1) % 100 == number("next_item_id")).mean()).item() > 0.9
    )


def test_the_audience_is_those_who_are_about_to_reach_an_item(model, events):
    last = events.group_by("user_id").agg(last=number("item_id").last())
    ahead = (number("item_id") - pl.col("last")) % 100
    near = model.audience(k=1).join(last, "user_id").select((ahead <= 5).mean()).item()
    assert near > 0.25  # by chance, 0.05


def test_links_carry_counts_and_delays_that_the_log_bears_out(fit):
    takers = {"ann": (0, 2), "bob": (1, 6), "cat": (2, 11), "dan": (4, 4), "eve": (9, 3)}
    model = fit([(user, *pair) for user, steps in takers.items() for pair in zip("ab", steps)])
    assert model.next_items("a")["next_item_id", "delay", "people"].rows() == [("b", 5, 3)]
    assert model.previous_items("a")["previous_item_id", "delay", "people"].rows() == [("b", 6, 1)]
    assert ("bob", 1, 2) in model.followers("ann")["follower_id", "delay", "items"].rows()
    assert ("ann", 1, 2) in model.following("bob")["leader_id", "delay", "items"].rows()


def test_a_used_up_neighbourhood_is_topped_up_with_what_is_rising(fit):
    old = [(f"old{user}", f"stale{item}", user) for item in range(5) for user in range(9)]
    new = [(f"new{user}", f"hot{item}", 900 + user) for item in range(3) for user in range(8)]
    table = fit([*old, *new, ("ann", "own", 905)]).recommend("ann", k=3)
    assert sorted(table["item_id"]) == ["hot0", "hot1", "hot2"]


def test_a_list_is_never_padded(fit):
    model = fit([("ann", "a", 1), ("ann", "b", 2), ("bob", "a", 3)])
    assert model.recommend(k=5)["user_id", "item_id"].rows() == [("bob", "b")]
    assert model.audience(k=5)["item_id", "user_id"].rows() == [("b", "bob")]
    assert sorted(model.recommend("ann", k=5, seen=True)["item_id"]) == ["a", "b"]
    assert model.recommend([]).is_empty()


@sides
def test_lists_of_ids_apply_before_the_cut(model, events, question, asker, answer):
    ask, id_ = getattr(model, question), events[asker][-1]
    order = ask(id_, k=1000)[answer].to_list()
    assert len(order) == events[answer].n_unique() - (events[asker] == id_).sum()
    top = ask(id_, k=3)[answer].to_list()
    rest = ask(id_, k=3, exclude=[*top[:2], "unknown"])[answer].to_list()
    assert (len(rest), rest[0], set(rest) & set(top[:2])) == (3, top[2], set())
    worst = ask(id_, k=3, only=[*order[-4:], "unknown"], exclude=order[-1])[answer]
    assert sorted(worst) == sorted(order[-4:-1])
    assert ask(id_, only=[]).is_empty()


def test_a_tag_or_an_age_applies_before_the_cut(model, events):
    high = model.recommend(k=3, tag="high")
    assert len(high) == 3 * len(model.users)
    assert high.select(number("item_id").min()).item() >= 50
    now = model.summary()["now"]
    joined = events.group_by("user_id").agg(pl.min("timestamp"))
    young = joined.filter(pl.col("timestamp") >= now - timedelta(4))["user_id"]
    table = model.audience(k=3, max_age="4d")
    assert len(table) == 3 * len(model.items)
    assert set(table["user_id"]) <= set(young)


def test_an_unavailable_item_is_learned_from_but_never_offered(model):
    before = model.next_items("i7")["next_item_id"][0]
    model.update(items={"item_id": ["i7", before], "title": ["A", "B"], "available": [False, True]})
    for table in (model.recommend(), model.recommend("zoe", k=100), model.trending(100)):
        assert "i7" not in table["item_id"]
    assert "i7" not in model.next_items()["next_item_id"]
    assert model.next_items("i7")["next_item_id", "title"].row(0) == (before, "B")


def test_an_unknown_user_gets_what_is_rising_marked_as_a_fallback(fit, events):
    fad = events.unique("user_id", keep="last", maintain_order=True).tail(60)
    model = fit(pl.concat([events, fad.with_columns(item_id=pl.lit("fad"))]))
    known = fad["user_id"][-1]
    table = model.recommend([known, "zoe", known], k=2)
    assert table["user_id", "fallback"].rows() == [(known, False)] * 2 + [("zoe", True)] * 2
    assert table["item_id"][2] == "fad"


@pytest.mark.parametrize("horizon", [None, 5])
@pytest.mark.parametrize("steps", [[1], range(10), [1] * 10], ids=["one", "private", "tied"])
def test_a_log_with_nothing_to_learn_gets_finite_answers(fit, steps, horizon):
    model = fit([(user, f"own{user}", step) for user, step in enumerate(steps)], horizon=horizon)
    size = len(steps)
    tables = model.recommend(), model.audience(), model.recommend("zoe"), model.trending()
    assert list(map(len, tables)) == [size * (size - 1)] * 2 + [size] * 2
    assert all(table["score"].is_finite().all() for table in tables)


def test_a_crawler_and_an_item_that_everyone_has_leave_lists_useful(fit, events):
    crawl = events.unique("item_id", maintain_order=True).sample(fraction=1, shuffle=True, seed=0)
    times = events["timestamp"][len(events) // 2] + pl.duration(seconds=pl.int_range(pl.len()))
    crawl = crawl.with_columns(user_id=pl.lit("crawler"), timestamp=times)
    welcome = events.unique("user_id", keep="first").with_columns(item_id=pl.lit("welcome"))
    assert found_next(fit(pl.concat([events, crawl, welcome])).recommend(k=5), events) > 0.7


@pytest.mark.parametrize("hubs", [False, True], ids=["plain", "with a crawler and a hit"])
def test_a_wide_log_neither_overflows_nor_takes_quadratic_memory(fit, hubs):
    ids = np.arange(70_000)
    parts = [(ids, ids, 2 * ids), (ids, ids + 1, 2 * ids + 1)]
    parts += [(ids * 0 - 1, ids, 2 * ids + 3), (ids, ids * 0 - 1, 2 * ids)] * hubs
    log = dict(zip(("user_id", "item_id", "timestamp"), map(np.concatenate, zip(*parts))))
    tracemalloc.start()
    try:
        table = fit(pl.DataFrame(log)).recommend(ids[::10], k=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(ids) ** 2 / 2  # half a byte for each pair
    assert table["user_id"].to_list() == ids[::10].tolist()
    assert table["score"].is_finite().all()
    assert not (table["item_id"] - table["user_id"]).is_in([0, 1]).any()


@sides
@pytest.mark.parametrize("horizon", [None, "2d"])
def test_a_list_is_the_same_alone_or_in_a_batch(fit, events, horizon, question, asker, answer):
    together, alone = (getattr(fit(events, horizon=horizon), question) for _ in range(2))
    table = together()
    for id_ in table[asker].unique(maintain_order=True)[::-7]:
        own = table.filter(pl.col(asker) == id_)
        assert alone(id_)[answer].equals(own[answer])
        assert alone(id_)["score"].to_list() == pytest.approx(own["score"].to_list())


@pytest.mark.parametrize(
    "options",
    [{"k": 0}, {"k": 2.5}, {"k": limits.K + 1}, {"at": "soon"}, {"tag": "x"}, {"max_age": 5}],
    ids=str,
)
def test_a_bad_option_is_named(model, options):
    with pytest.raises(NextwaveError) as error:
        model.recommend("u1", **options)
    assert [error.value.field] == list(options)


def test_a_misspelled_filter_is_not_ignored(model):
    with pytest.raises(TypeError, match="exlude"):
        model.recommend("u1", exlude=["i1"])


@pytest.mark.parametrize(
    "settings",
    [{"method": "als"}, {"horizon": "soon"}, {"chains": "user"}, {"tag_weight": 0}],
    ids=str,
)
def test_a_bad_setting_is_refused_at_once(settings):
    with pytest.raises(NextwaveError) as error:
        Recommender(**settings)
    assert [error.value.field] == list(settings)


def test_a_model_with_no_events_says_what_to_call(method):
    with pytest.raises(NextwaveError, match="fit or update"):
        Recommender(method).recommend()


def test_who_is_known_depends_on_the_moment(fit):
    model = fit([("ann", "a", 1), ("bob", "b", 2), ("cat", "a", 3)])
    assert model.known("user", at=3).to_list() == ["ann", "bob"]
    assert model.known("item", at=2).to_list() == ["a"]
    assert model.users.to_list() == ["ann", "bob", "cat"]


def test_availability_follows_new_items_and_new_word_of_them(fit):
    model = fit([("ann", "b", 2), ("bob", "a", 3), *((n, "a", 0) for n in range(9))])

    def offered_after(*events, **available):
        items = {"item_id": list(available), "available": list(available.values())}
        model.update(list(events), items=items if available else None)
        return sorted(model.recommend("bob")["item_id"])

    assert offered_after(c=False) == ["b"]
    assert offered_after(("ann", "c", 4), ("ann", "d", 5)) == ["b", "d"]
    assert offered_after(b=False, c=True) == ["c", "d"]


def test_a_notebook_shows_the_size_of_a_model(model, events, method):
    assert f"<th>adoptions</th><td>{len(events):,}</td>" in model._repr_html_()
    assert Recommender(method)._repr_html_() is None


def test_an_empty_model_can_be_searched(method):
    assert Recommender(method).update([]).search("a").is_empty()
