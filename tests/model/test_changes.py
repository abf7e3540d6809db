from datetime import timedelta

import polars as pl
import pytest

from nextwave import NextwaveError, Recommender


def test_an_adopted_item_is_gone_from_the_very_next_list(model, events):
    user, _, time = events.row(-1)
    for _ in range(3):
        top = model.recommend(user)["item_id"][0]
        assert user in model.audience(top, k=1000)["user_id"]
        model.update([(user, top, time := time + timedelta(hours=1))])
        assert len(items := model.recommend(user)["item_id"]) == 10
        assert top not in items
        assert user not in model.audience(top, k=1000)["user_id"]


def test_a_new_user_is_answered_from_their_first_event(model, events):
    assert model.recommend("zoe")["fallback"].all()
    table = model.update([("zoe", "i50", events["timestamp"][-1])]).recommend("zoe")
    assert not table["fallback"][0]
    assert "i51" in table["item_id"]


def test_a_new_item_is_offered_to_those_on_the_way_to_it(model, events):
    now, hour = events["timestamp"][-1], timedelta(hours=1)
    model.recommend(), model.next_items()
    for user in "abcde":
        model.update([(user, "pilot", now + hour), (user, "sequel", now + 2 * hour)])
    model.update([("zoe", "pilot", now + 3 * hour)])
    assert model.next_items("pilot")["next_item_id"][0] == "sequel"
    assert model.recommend("zoe")["item_id"][0] == "sequel"
    assert model.audience("sequel")["user_id"][0] == "zoe"


def test_late_events_and_earlier_repeats_take_their_place_in_time(fit, events):
    late, earlier = events[500:510], events[900:910].with_columns(timestamp=events["timestamp"][5])
    model = fit(events.join(late, events.columns, "anti")).update(late).update(earlier)
    fresh = fit(pl.concat([events, earlier]))
    assert sorted(model.adoptions().rows()) == sorted(fresh.adoptions().rows())
    assert model.recommend().join(events, ["user_id", "item_id"]).is_empty()
    assert model.activity().rows() == fresh.activity().rows()


def test_nothing_a_repeat_or_a_batch_sent_twice_changes_no_answer(fit, events, answers):
    model, batch = fit(events[:-50]), events[-50:]
    before = answers(model.update(batch))
    for change in (None, [], batch.clear(), batch, events.with_columns(pl.max("timestamp"))):
        assert answers(model.update(change)) == before


@pytest.mark.parametrize(
    "change",
    [
        {"events": [("zoe", "new", "2024-04-01"), ("zoe", "i2", "soon")]},
        {"events": [("zoe", "new", 1)]},
        {"events": [("zoe", "new", "2024-04-01")], "tags": [{"item": "i1", "tag": "x", "time": 1}]},
        {"events": [("zoe", "new", 1)], "items": {"item_id": ["i1"], "available": [False]}},
    ],
    ids=["a bad time", "steps among dates", "bad tags", "good items"],
)
def test_an_update_with_one_bad_row_is_refused_whole(model, answers, change):
    before = answers(model), model.users.to_list(), model.items.to_list()
    with pytest.raises(NextwaveError):
        model.update(**change)
    assert (answers(model), model.users.to_list(), model.items.to_list()) == before


@pytest.mark.parametrize("fitted", [0, 0.95])
def test_a_log_that_arrives_by_update_is_answered_nearly_as_by_a_fit(
    method, fit, events, overlap, fitted
):
    size = int(fitted * len(events))
    model = Recommender(method).update(events[:size])
    for batch in events[size:].iter_slices(25):
        model.update(batch)
    assert overlap(model.recommend(), fit(events).recommend()) >= (8 if fitted else 7)


def test_asking_between_updates_changes_no_later_answer(fit, events, answers):
    asked, quiet = fit(events[:-90]), fit(events[:-90])
    for batch in events[-90:].iter_slices(30):
        answers(asked)
        asked.update(batch), quiet.update(batch)
    assert answers(asked) == answers(quiet)


def test_the_forgotten_are_in_no_answer_and_lists_are_refilled(model, answers):
    item, user = model.recommend()["item_id"].mode().min(), model.audience()["user_id"].mode().min()
    after = answers(model.forget([user, "unknown"], item))
    assert not {user, item} & {cell for rows in after for row in rows for cell in row}
    assert [len(rows) for rows in after[:2]] == [10 * len(model.users), 10 * len(model.items)]
    assert model.recommend(user)["fallback"].all()
    assert model.adoptions(user).is_empty()
    assert item not in model.search(item)["id"]


def test_a_file_saved_after_forgetting_is_that_of_a_log_without_them(fit, events, tags, tmp_path):
    tables = events, pl.DataFrame(tags), pl.DataFrame(tags).rename({"tag": "title"})
    fit(*tables).forget("u1", "i1").save(tmp_path / "forgot")
    events, *rest = (table.filter(pl.col("item_id") != "i1") for table in tables)
    fit(events.filter(pl.col("user_id") != "u1"), *rest).save(tmp_path / "never knew")
    assert (tmp_path / "forgot").read_bytes() == (tmp_path / "never knew").read_bytes()


def test_a_model_goes_on_after_forgetting_everyone(fit):
    model = fit([("ann", "a", 1)]).forget("ann")
    assert model.recommend("ann").is_empty()
    assert model.update([("bob", "b", 2)]).recommend("ann")["item_id"].to_list() == ["b"]
