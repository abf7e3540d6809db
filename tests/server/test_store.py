"""One suite, run on SQLite and on PostgreSQL."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from nextwave import NextwaveError, limits
from nextwave.server import store as store_module
from nextwave.server.store import STAMPED, Store

DAY = timedelta(days=1)
THEN = datetime(2024, 3, 1, 12, 0, 0, 1, tzinfo=UTC)


@pytest.fixture
def store(db):
    with closing(Store(db)) as store:
        yield store


def frame(*rows):
    return pl.DataFrame(rows, ["user_id", "item_id", "timestamp"], orient="row")


def titles(*rows):
    schema = {"item_id": pl.String, "title": pl.String, "available": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row")


def add(store, *rows, stamped=False):
    with store.writing() as transaction:
        transaction.add_events(frame(*rows).with_columns(pl.lit(stamped).alias(STAMPED)))


def delete(store, column, *ids):
    with store.writing() as transaction:
        transaction.delete(pl.Series(column, ids))


def held(store):
    return sorted(store.changes().events.rows())


def test_ids_come_back_as_they_went_in(store):
    noise = random.Random(0).randbytes(limits.ID_BYTES // 2).hex()  # too long for an index
    ids = ["007", "7", "7.0", "a", "A", "é", "e\u0301", "ß", "ss", "NULL", "null", "日本🎉", noise]
    ids += ["'; --", '"\\u0000', "%s :rows ?", "a\tb\nc", '["x"]', str(2**53), str(2**53 + 1)]
    add(store, *(rows := [(id_, id_, THEN) for id_ in ids]))
    assert held(store) == sorted(rows)
    delete(store, "user_id", "a", "7", noise, "'; --")
    assert {user for user, *_ in held(store)} == set(ids) - {"a", "7", noise, "'; --"}


@pytest.mark.parametrize("times", [[THEN, THEN.replace(year=1900)], [1, 2], [-0.5, 2.25]])
def test_times_come_back_exactly(store, times):
    add(store, *(rows := [("ann", "x", time) for time in times]))
    assert held(store) == sorted(rows)


def test_dates_and_steps_do_not_mix(store):
    add(store, ("ann", "x", THEN))
    with pytest.raises(NextwaveError, match="step numbers"):
        add(store, ("ann", "y", 3))


def test_an_event_sent_twice_is_kept_once_and_a_repeat_is_kept(store):
    rows = [("a", "b", THEN), ("a", "b", THEN + DAY), ("b", "a", THEN)]
    add(store, *rows, *rows)
    add(store, *rows)
    assert held(store) == rows


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(ZeroDivisionError), store.writing() as transaction:
        transaction.add_events(frame(("ann", "x", THEN)))
        raise ZeroDivisionError
    assert (held(store), store.head()) == ([], 0)


def test_changes_are_those_after_a_position_however_they_are_chunked(store, log, monkeypatch):
    monkeypatch.setattr(store_module, "CHUNK", 7)
    monkeypatch.setattr(store_module, "_IMPORT_ROWS", 30)
    store.take_in(log[:100], None, None)
    position = store.head()
    store.take_in(log, None, None)
    assert sorted(store.changes(position).events.rows()) == sorted(log[100:].rows())
    assert held(store) == sorted(log.rows())


def test_integer_ids_are_the_same_as_their_text(store):
    store.take_in(frame((7, 2**53 + 1, THEN)), None, None)
    add(store, ("7", "9007199254740993", THEN))
    assert held(store) == [("7", "9007199254740993", THEN)]


def test_importing_again_undoes_no_later_change(store, log):
    store.take_in(log, None, titles(("i1", "Old", True)))
    with store.writing() as transaction:
        transaction.add_items(titles(("i1", "New", None), ("i1", None, False)))
        transaction.add_items(titles(("i1", None, None)))
    position = store.head()
    store.take_in(log, None, titles(("i1", "Old", True)))
    assert store.head() == position
    assert store.changes().items.rows() == [("i1", "New", False)]


def test_a_tag_counts_from_its_earliest_time(store):
    def give(*rows):
        with store.writing() as transaction:
            names = {"item_id": pl.String, "tag": pl.String, "timestamp": pl.Datetime("us", "UTC")}
            transaction.add_tags(pl.DataFrame(rows, names, orient="row"))

    give(("x", "a", THEN + DAY), ("x", "b", None), ("x", "c", THEN), ("x", "c", THEN + DAY))
    give(("x", "a", THEN), ("x", "b", THEN), ("x", "c", THEN + DAY))
    expected = [("x", "a", THEN), ("x", "b", None), ("x", "c", THEN)]
    assert sorted(store.changes().tags.rows()) == expected


def test_a_nul_in_a_file_is_refused_and_nothing_is_imported(store, log):
    with pytest.raises(NextwaveError, match="NUL"):
        store.take_in(log, None, titles(("x", "a\0b", None)))
    assert held(store) == []


def test_a_deletion_outlasts_retries_and_imports_of_a_longer_log(store, log):
    ahead = frame(("u1", "stray", datetime.now(UTC) + 900 * DAY))
    tags = pl.DataFrame({"item_id": ["i3", "i4"], "tag": "a"})
    store.take_in(pl.concat([log[:150], ahead]), tags, titles(("i3", "Gone", True)))
    delete(store, "user_id", "u1")
    delete(store, "item_id", "i3")
    add(store, *log.rows())
    store.take_in(pl.concat([log, ahead]), tags.reverse(), titles(("i3", "Back", True)))
    kept = log.filter(pl.col("user_id") != "u1", pl.col("item_id") != "i3")
    assert held(store) == sorted(kept.rows())
    assert (store.changes().items, store.changes().tags["item_id"].to_list()) == (None, ["i4"])


def test_deleting_a_user_spares_the_item_of_the_same_id(store):
    delete(store, "user_id", "7")
    add(store, ("7", "8", THEN), ("8", "7", THEN))
    assert held(store) == [("8", "7", THEN)]


def test_a_deleted_user_can_come_back_but_not_by_a_retry_with_no_time(store):
    add(store, ("ann", "x", datetime.now(UTC)), stamped=True)
    delete(store, "user_id", "ann")
    add(store, ("ann", "x", datetime.now(UTC)), stamped=True)
    assert held(store) == []
    add(store, ("ann", "y", now := datetime.now(UTC)), stamped=True)
    add(store, ("ann", "x", now + 2 * DAY), stamped=True)
    add(store, ("ann", "x", now))
    assert held(store) == [("ann", "x", now), ("ann", "x", now + 2 * DAY), ("ann", "y", now)]


@pytest.mark.parametrize("early", [False, True])
def test_on_steps_a_deletion_covers_the_steps_so_far(store, early):
    rows = [("ann", "x", 1), ("bob", "x", 5)]
    if not early:
        add(store, *rows)
    delete(store, "user_id", "ann")
    add(store, *rows)
    add(store, ("ann", "y", 5), ("ann", "z", 6))
    assert held(store) == [("ann", "z", 6), ("bob", "x", 5)]


def test_no_readable_trace_of_a_deleted_user_stays(store, db, sql, tmp_path):
    add(store, ("ann@example.org", "x", datetime.now(UTC)), ("bob@example.org", "x", THEN))
    delete(store, "user_id", "ann@example.org")
    tables = ("state", "events", "items", "tags", "deletions", "imports")
    everything = repr([sql(db, f"SELECT * FROM nextwave_{table}") for table in tables]).encode()
    everything += b"".join(file.read_bytes() for file in tmp_path.glob("store.db*"))
    assert b"bob@example.org" in everything
    assert b"ann@example.org" not in everything


def test_a_reader_misses_nothing_while_writers_race(db):
    def write(user):
        with closing(Store(db)) as own:  # they also race to create the schema
            for item in range(15):
                add(own, (user, str(item), THEN))

    seen, position = [], 0
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, user) for user in "abcd"]
        with closing(Store(db)) as reader:
            while not all(writer.done() for writer in writers) or position < reader.head():
                changes = reader.changes(position)
                seen, position = seen + changes.events.rows(), changes.head
    assert [writer.exception() for writer in writers] == [None] * 4
    assert len(seen) == len(set(seen)) == 60


def test_a_newer_schema_is_refused(store, db, sql):
    sql(db, "UPDATE nextwave_state SET version = 2")
    with pytest.raises(NextwaveError, match=r"version 2.*Upgrade"):
        Store(db)


def test_a_database_of_version_1_keeps_opening(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.db")) as old:
        old.executescript(Path(__file__).with_name("version-1.sql").read_text())
    with closing(Store(str(path))) as store:
        add(store, ("ann", "x", THEN), ("bob", "x", THEN))  # a retry, and a deleted user
        assert held(store) == [("ann", "x", THEN)]
        assert store.changes().items.rows() == [("x", "A title", False)]
        assert store.changes().tags.rows() == [("x", "news", None)]


@pytest.mark.parametrize(
    "url", ["mysql://me:s3cret@localhost/x", "postgresql://me:a@s3cret@localhost/x", "s3cret://"]
)
def test_an_unusable_url_is_refused_without_its_password(url):
    with pytest.raises(NextwaveError, match="postgresql://") as refusal:
        Store(url)
    assert "s3cret" not in str(refusal.value)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (path := tmp_path / "events.csv").write_text(text := "user,item,time\n" * 50)
    with pytest.raises(NextwaveError, match="not a database"):
        Store(str(path))
    assert path.read_text() == text
