import json
import uuid
from decimal import Decimal

import polars as pl
import pytest

from nextwave import limits, read_events

BIG = 2**53
ODD = ["007", "7", "0443272", "NA", "null", "nan", "None", "野球", "🙂", "a/b?c#d", "<script>"]
ODD += ["=1+1", "[bold]", "a,b", 'say "x"', "7.0", str(BIG), str(BIG + 1)]


def log_of(users):
    return {"user_id": users, "item_id": ["a"] * len(users), "timestamp": list(range(len(users)))}


def users_of(source):
    return read_events(source)["user_id"].to_list()


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_json", "write_parquet"])
def test_ids_come_back_as_written(write, tmp_path):
    getattr(pl.DataFrame(log_of(ODD)), write)(tmp_path / "log")
    assert users_of(tmp_path / "log") == ODD


def test_whole_numbers_saved_as_floats_lose_their_point(saved):
    assert users_of(saved("user,item,t\n17850.0,a,1\n 17850 ,a,2\n,a,3\n")) == ["17850", "17850"]
    assert users_of(saved("user,item,t\n1.0,a,1\n1.10,a,2\n")) == ["1.0", "1.10"]
    assert users_of(saved("user;item;t\n17850,0;a;1\n2.143000e+03;a;2\n")) == ["17850", "2143"]


def test_long_json_numbers_keep_every_digit(saved):
    ids = [BIG, BIG + 1, 2**64 - 1, 10**30 + 1, 2.0]
    records = [{"user": id_, "item": "a", "time": 1} for id_ in ids]
    for text in (json.dumps(records), "\n".join(map(json.dumps, records))):
        assert users_of(saved(text)) == [str(int(id_)) for id_ in ids]


@pytest.mark.parametrize(
    ("given", "dtype", "expected"),
    [
        (pl.Series([7, None], dtype=pl.UInt8), pl.UInt8, [7]),
        (pl.Series([17850.0, float("nan")]), pl.Int64, [17850]),
        (pl.Series([1.0, 1.5]), pl.String, ["1", "1.5"]),
        (pl.Series([7], dtype=pl.Int128), pl.Int64, [7]),
        (pl.Series([2**70], dtype=pl.Int128), pl.String, [str(2**70)]),
        (pl.Series([Decimal("7.00")]), pl.Int64, [7]),
        (pl.Series(["a", ""], dtype=pl.Categorical), pl.String, ["a"]),
        (pl.Series(["1.0", " 2"]), pl.String, ["1.0", " 2"]),
        (pl.Series([b"\xff\x00"]), pl.String, ["ff00"]),
        ([7, "x9", 8.0, None], pl.String, ["7", "x9", "8"]),
        ([2.0, BIG + 1, float("nan")], pl.Int64, [2, BIG + 1]),
        ([2**70, 1], pl.String, [str(2**70), "1"]),
        ([uuid.UUID(int=1)], pl.String, [str(uuid.UUID(int=1))]),
    ],
)
def test_typed_ids_become_integers_or_text(given, dtype, expected):
    users = read_events(log_of(given))["user_id"]
    assert (users.dtype, users.to_list()) == (dtype, expected)


def test_ids_that_a_float_has_rounded_are_refused(saved, refusal):
    assert "lost digits" in refusal(log_of(pl.Series([float(BIG)])))
    assert "lost digits" in refusal(log_of(pl.Series([2.0**24], dtype=pl.Float32)))
    assert "Row 3" in refusal(saved("user,item,t\n1,a,1\n1.23457E+15,a,2\n"))


def test_rows_without_a_user_or_an_item_are_counted_in_one_warning(saved, caplog):
    assert users_of(saved('user,item,t\n,a,1\nann,"",2\nbob,a,3\n ,a,never\n')) == ["bob"]
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert [w.partition(" in ")[0] for w in warnings] == ["Left out 3 rows with no user or no item"]


@pytest.mark.parametrize("rows", [1, 500])
def test_an_id_may_reach_the_limit_but_not_pass_it(rows, refusal):
    def frame(last):
        log = pl.DataFrame(log_of(["a"] * (rows - 1) + [last]))
        return log.cast({"timestamp": pl.Datetime})

    longest = "é" * (limits.ID_BYTES // 2)
    assert users_of(frame(longest))[-1] == longest
    assert f"Row {rows} has an id longer" in refusal(frame(longest + "x"))
    assert len(users_of(frame(""))) == len(users_of(frame(None))) == rows - 1
