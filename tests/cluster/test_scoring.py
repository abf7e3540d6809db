from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nextwave import NextwaveError, Recommender, cluster

MIDWAY = datetime.fromtimestamp(1_700_020_000, UTC)


@pytest.fixture
def model(events, tmp_path):
    tags = pl.DataFrame({"item_id": range(0, 200, 2), "tag": "even"})
    titles = pl.DataFrame({"item_id": [1, 2], "title": ["One", "Two"]})
    model = Recommender().fit(events, tags, titles)
    model.save(tmp_path / "model")
    return model


def assert_holds(folder, expected):
    assert_frame_equal(pl.read_parquet(folder), expected, check_exact=True)


def test_answers_from_a_log_are_the_single_machines(client, events, partitioned, tmp_path):
    log, out = partitioned(*events.iter_slices(1000)), tmp_path / "out"
    rows = cluster.recommend(log, out, client=client.scheduler.address, horizon="1h")
    assert_holds(out, expected := Recommender(horizon="1h").fit(events).recommend())
    assert rows == len(expected)
    assert len(list(out.iterdir())) > 1


@pytest.mark.parametrize("question", ["recommend", "audience"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 3, "at": MIDWAY, "seen": True},
        {"k": 2, "tag": "even", "exclude": [2, 4], "only": range(50), "max_age": "16h"},
        {"at": "2001-01-01"},
    ],
    ids=["plain", "past", "filtered", "nobody yet"],
)
def test_answers_from_a_model_are_the_single_machines(client, model, tmp_path, question, options):
    getattr(cluster, question)(tmp_path / "model", tmp_path / "out", client=client, **options)
    assert_holds(tmp_path / "out", getattr(model, question)(**options))


def test_listed_askers_are_answered_once_in_one_type(client, model, tmp_path):
    asked, saved, out = [5, 3, "stranger", "5", 8, 9], tmp_path / "model", tmp_path / "out"
    cluster.recommend(saved, out, client=client, users=iter(asked), exclude=iter([1]))
    assert_holds(out, model.recommend(asked, exclude=[1]))
    cluster.audience(saved, out, client=client, of=7)
    assert_holds(out, model.audience(7))


def test_a_failed_job_leaves_the_earlier_answers_and_nothing_else(client, model, tmp_path):
    saved, out = tmp_path / "model", tmp_path / "out"
    with pytest.raises(NextwaveError, match="No item has the tag") as raised:
        cluster.recommend(saved, out, client=client, tag="odd")
    assert raised.value.field == "tag"
    assert list(tmp_path.iterdir()) == [saved]
    cluster.recommend(saved, out, client=client, k=1)
    with pytest.raises(NextwaveError, match="No item has the tag"):
        cluster.recommend(saved, out, client=client, tag="odd")
    assert_holds(out, model.recommend(k=1))
    assert set(tmp_path.iterdir()) == {saved, out}


@pytest.mark.parametrize("name", ["notes.txt", "part-0.parquet", ".hidden"])
def test_a_folder_with_other_content_is_left_alone(client, model, tmp_path, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("mine")
    for output, cause in ((out, f"holds {name}"), (out / name, "is a file")):
        with pytest.raises(NextwaveError, match=cause):
            cluster.recommend(tmp_path / "model", output, client=client)
    assert (out / name).read_text() == "mine"


def test_options_for_fitting_are_refused_with_a_model(client, model, tmp_path):
    with pytest.raises(NextwaveError, match="horizon is for fitting"):
        cluster.recommend(tmp_path / "model", tmp_path / "out", client=client, horizon="1d")
