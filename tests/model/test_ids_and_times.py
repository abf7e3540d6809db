from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from nextwave import NextwaveError, load


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "0443272", "NA", "null", "nan", "None"],
        ["https://example.org/a/b?c#d", "日本語", "🙂", "<script>", "=1+1"],
        [2**53, 2**53 + 1, -1, 0],
    ],
)
def test_ids_come_back_as_they_came_in_also_from_a_saved_model(fit, tmp_path, ids):
    fit([(id_, id_, step) for step, id_ in enumerate(ids)]).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.users.to_list() == model.items.to_list() == ids
    for id_ in ids:
        pairs = model.recommend(id_)["user_id", "item_id"].rows()
        assert sorted(pairs) == sorted((id_, other) for other in ids if other != id_)


@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize("spell", [int, str, float, "{}.0".format])
def test_a_number_is_the_same_id_however_it_is_spelled(fit, kind, spell):
    rows = [(1, 1, 1), (1, 2, 2), (1, 3, 3), (7, 1, 4)]
    model = fit([(kind(user), kind(item), step) for user, item, step in rows])
    table = model.recommend(spell(7), exclude=spell(3))
    assert table["user_id", "item_id", "fallback"].rows() == [(kind(7), kind(2), False)]
    assert model.forget(spell(7), spell(3)).adoptions()["timestamp"].to_list() == [1, 2]


def test_integer_ids_keep_their_histories_when_text_arrives(fit):
    model = fit([(user, item, user + item) for user in range(9) for item in range(3 - user // 7)])
    model.update([("x9", "y", 20), ("7", "y", 21)])
    assert model.adoptions(7)["item_id"].to_list() == ["0", "1", "y"]
    assert model.recommend(7)["user_id", "item_id", "fallback"].rows() == [("7", "2", False)]


def test_rows_with_no_user_or_no_item_are_left_out_in_one_warning(fit, caplog):
    model = fit([("ann", "a", 1), (None, "b", 2), ("bob", None, 3)])
    assert model.adoptions().rows() == [("ann", "a", 1)]
    assert ["2 rows" in line for line in caplog.messages if "no user" in line] == [True]


@pytest.mark.parametrize(
    ("times", "delay"),
    [
        ((1_700_000_000, 1_700_000_001), timedelta(seconds=1)),
        ((1_700_000_000_000_000_000, 1_700_000_001_000_000_000), timedelta(seconds=1)),
        (("2024-03-01T08:00+08:00", "2024-03-01T01:00Z"), timedelta(hours=1)),
        ((20240301, 20240302), timedelta(1)),
        ((1, 3), 2),
    ],
)
def test_a_delay_survives_from_the_log_to_the_answer(fit, times, delay):
    model = fit([("ann", item, time) for item, time in zip("ba", times)])
    assert model.next_items("b")["next_item_id", "delay"].rows() == [("a", delay)]


def test_the_order_of_rows_changes_nothing(fit, events, answers):
    daily = events.with_columns(pl.col("timestamp").dt.truncate("1d"))
    assert answers(fit(daily.sample(fraction=1, shuffle=True, seed=0))) == answers(fit(daily))


def test_no_direction_is_learned_inside_a_basket(fit):
    model = fit([(user, item, user) for user in range(50) for item in range(6)])
    links = model.next_items()
    scores = {(one, other): score for one, other, score, *_ in links.rows()}
    assert scores == pytest.approx({pair[::-1]: score for pair, score in scores.items()})
    assert links["people"].sum() == 0


@pytest.mark.parametrize("horizon", [None, "2d"])
@pytest.mark.parametrize("year", [1970, 2034])
def test_a_stray_date_barely_changes_the_lists_of_others(fit, events, overlap, year, horizon):
    stray = events[1000].with_columns(
        item_id=pl.lit("i0"), timestamp=datetime(year, 1, 2, tzinfo=UTC)
    )
    others = set(events["user_id"]) - set(stray["user_id"])
    logs = events, pl.concat([events, stray])
    assert overlap(*(fit(log, horizon=horizon).recommend(others) for log in logs)) >= 9


def test_a_moment_sees_the_events_strictly_before_it(fit):
    model = fit(
        [("ann", "a", 1), ("ann", "b", 2), ("bob", "a", 3), ("bob", "b", 4), ("cat", "c", 4)]
    )
    assert model.recommend(at=4)["user_id", "item_id"].rows() == [("bob", "b")]
    assert model.recommend("cat", at=4)["fallback"].to_list() == [True, True]
    assert sorted(model.trending(at=4)["item_id"]) == ["a", "b"]
    assert model.recommend("ann", at=1).is_empty()
    assert model.summary(at=4)["adoptions"] == len(model.adoptions(at=4)) == 3


@pytest.mark.parametrize("horizon", [None, "2d"])
def test_later_events_change_no_answer_at_a_past_moment(fit, events, answers, horizon):
    model, later = fit(events[:-200], horizon=horizon), events[-200:]
    moments = events["timestamp"][1000], later["timestamp"][0]
    before = [answers(model, at=at) for at in moments]
    model.update(later).update(later[:20].with_columns(item_id=pl.lit("new")))
    assert [answers(model, at=at) for at in moments] == before


@pytest.mark.parametrize("at", [1701011200, 1701011200.0, "1701011200000", "20231126150640"])
def test_a_moment_may_be_written_as_the_logs_times_are(fit, at):
    model = fit([("ann", "a", 1701011199), ("bob", "a", 1701011200)])
    assert model.known("user", at=at).to_list() == ["ann"]


def test_a_table_is_not_taken_for_its_ids(model):
    with pytest.raises(NextwaveError, match="Give its column"):
        model.recommend("u1", exclude=model.recommend("u1"))
