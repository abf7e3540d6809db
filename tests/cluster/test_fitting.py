import dask.dataframe
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nextwave
from nextwave import NextwaveError, Recommender, cluster, limits
from nextwave.model import storage


def assert_same_model(path, events, horizon=None, **descriptions):
    """The file holds the very arrays that the single machine saves."""
    Recommender(horizon=horizon).fit(events, **descriptions).save(plain := path.with_name("plain"))
    found, expected = (storage._arrays(file, mapped=False) for file in (path, plain))
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        if name.endswith(".ids") or name.startswith("catalogue"):
            assert_frame_equal(*(pl.read_parquet(a.tobytes()) for a in (found[name], array)))
        else:
            np.testing.assert_array_equal(found[name], array, name)


PARTITIONINGS = {
    "one file": lambda events: [events],
    "by time": lambda events: events.sort("timestamp", descending=True).iter_slices(1100),
    "uneven": lambda events: [events.clear(), events[:1], events[1:2500], events[2000:]],
}


@pytest.mark.parametrize("split", PARTITIONINGS.values(), ids=PARTITIONINGS)
def test_the_model_is_the_single_machines_however_the_log_is_split(
    client, events, partitioned, tmp_path, split
):
    size = cluster.fit(partitioned(*split(events)), tmp_path / "model", client=client)
    assert size == events.n_unique(["user_id", "item_id"])
    assert_same_model(tmp_path / "model", events)
    assert {entry.name for entry in tmp_path.iterdir()} == {"log", "model", "plain"}


def test_a_dask_frame_with_text_ids_tags_titles_and_a_horizon(client, events, tmp_path):
    events = events.with_columns(
        user_id=pl.format("利用者/{}", "user_id"), timestamp=pl.from_epoch("timestamp")
    )
    described = {
        "tags": pl.DataFrame({"item_id": [1, 2, 3], "tag": ["a", "a", "b"]}),
        "items": pl.DataFrame({"item_id": [1, 2], "title": ["One", "Two"]}),
    }
    frame = dask.dataframe.from_pandas(events.to_pandas().set_index("timestamp"), npartitions=3)
    cluster.fit(frame, tmp_path / "model", client=client, horizon="1h", **described)
    assert_same_model(tmp_path / "model", events, "1h", **described)
    assert nextwave.load(tmp_path / "model").settings == Recommender(horizon="1h").settings


def test_a_log_of_one_event(client, events, partitioned, tmp_path):
    cluster.fit(partitioned(events[:1]), tmp_path / "model", client=client)
    assert_same_model(tmp_path / "model", events[:1])


def test_a_folder_is_not_replaced_by_a_model(client, events, partitioned):
    with pytest.raises(NextwaveError, match="is a folder"):
        cluster.fit(log := partitioned(events), log, client=client)


def test_too_many_adoptions_are_refused(client, events, partitioned, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ADOPTIONS", 100)
    with pytest.raises(NextwaveError, match="a model holds at most 100"):
        cluster.fit(partitioned(events), tmp_path / "model", client=client)
    assert not (tmp_path / "model").exists()
