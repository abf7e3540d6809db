"""Parts that `read_events` would take differently, were each read alone."""

import logging
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nextwave
from nextwave import NextwaveError, Recommender, cluster
from nextwave.cluster import reading


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 10)


def part(users, times, **more):
    return pl.DataFrame({"user": users, "item": "x", "time": times, **more})


def fitted(client, log, **options):
    cluster.fit(log, path := log.with_name("model"), client=client, reading=options)
    return nextwave.load(path)


MANY = list(range(100))
LOGS = {
    "an epoch with strays": [part(MANY, 1_700_000_000_000), part([100, 101], [0, 5000])],
    "epochs and dates": [part(MANY, 1_700_000_000), part([100], datetime(2024, 3, 1))],
    "day before month": [part(MANY, "25/03/2024"), part([100], "01/02/2024")],
    "integer and text ids": [part(MANY, 2), part(["7", "007", "x9"], 1)],
    "whole and fractional ids": [part([*map(float, MANY)], 2), part([7.0, 7.5], 1)],
    "whole and fractional steps": [part(MANY, 2), part([7, 100], 1.5)],
    "a part with no users": [part(MANY, 2), part([None, None], 1)],
}


@pytest.mark.parametrize("parts", LOGS.values(), ids=LOGS)
def test_parts_are_read_as_the_whole_is(client, partitioned, parts):
    log = partitioned(*parts)
    assert_frame_equal(fitted(client, log).adoptions(), Recommender().fit(log).adoptions())


def test_folder_names_are_columns_and_markers_are_passed_over(client, tmp_path):
    events = part([1, 2, 3], ["2024-03-01", "2024-03-02", "2024-03-03"], kind=["buy", "buy", "see"])
    events.write_parquet(log := tmp_path / "log", partition_by=["kind", "time"])
    for file in log.rglob("*.parquet"):
        pl.read_parquet(file, hive_partitioning=False).drop("kind", "time").write_parquet(file)
    (log / "_SUCCESS").touch()
    expected = Recommender().fit(nextwave.read_events(log, where="kind=buy")).adoptions()
    assert len(expected) == 2
    assert_frame_equal(fitted(client, log, where="kind=buy").adoptions(), expected)


def test_rows_that_are_left_out_are_counted_in_one_warning(client, partitioned, caplog):
    caplog.set_level(logging.WARNING, "nextwave")
    fitted(client, partitioned(part([None, *MANY], 1), part([1, None, None], 2)))
    warnings = [r.message for r in caplog.records if r.name == "nextwave"]
    assert warnings == ["Left out 3 rows with no user or no item."]


@pytest.mark.parametrize("row", [1, 2], ids=["in the sample", "outside it"])
def test_a_bad_time_is_named_by_its_file_and_row(client, partitioned, row):
    times = ["soon" if n == row else "2024-03-01" for n in (1, 2, 3)]
    with pytest.raises(NextwaveError, match=rf"part-1.parquet, row {row}: the time 'soon'"):
        fitted(client, partitioned(part(MANY, "2024-03-01"), part([1, 2, 3], times)))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([part(MANY, 5), part([1, 2], [6, 1_700_000_000])], "read in two ways.*--time-format"),
        ([part(MANY, 5), part([1], 6).rename({"user": "who"})], "Name one file"),
        ([part(MANY, 5).clear()], "no rows"),
        ([part([None], 5)], "gives no events"),
        ([], "no file at"),
    ],
)
def test_what_cannot_be_read_as_one_log_is_refused(client, partitioned, parts, cause):
    with pytest.raises(NextwaveError, match=cause):
        fitted(client, partitioned(*parts))


def test_a_file_that_is_not_parquet_is_refused(client, tmp_path):
    part([1], 5).write_csv(log := tmp_path / "events.csv")
    with pytest.raises(NextwaveError, match="needs whole Parquet files"):
        fitted(client, log)
