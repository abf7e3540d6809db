import numpy as np
import polars as pl
import pytest

from nextwave import NextwaveError
from nextwave.events.ids import UNKNOWN, Ids, listed


def ids_of(values, dtype=None):
    return Ids.coding(pl.Series(values, dtype=dtype), np.arange(len(values)))[0]


def test_codes_follow_first_appearance_and_not_the_order_of_rows():
    ids, codes = Ids.coding(pl.Series(["c", "a", "b", "c"]), np.array([9, 5, 3, 1]))
    assert ids.all().to_list() == ["c", "b", "a"]
    assert codes.tolist() == [0, 2, 1, 0]


@pytest.mark.parametrize("kind", [int, str])
def test_a_tie_gets_the_same_codes_as_numbers_or_text_at_once_or_later(kind):
    column, times = pl.Series(map(kind, [100, 9, 20, 9])), np.ones(4, int)
    assert Ids.coding(column, times)[1].tolist() == [2, 0, 1, 0]
    assert ids_of([kind(5)]).add(column, times).tolist() == [3, 1, 2, 1]


@pytest.mark.parametrize("kind", [int, str])
def test_a_whole_number_is_found_however_it_is_spelled(kind):
    ids = ids_of([kind(7), kind(-3)])
    assert ids.find([7, "7", "7.0", "7.00", -3, "-3"]).tolist() == [0, 0, 0, 0, 1, 1]
    others = ["007", "7.5", "7.", "+7", "７", "--3", "", "7" * 5000]
    assert ids.find(others).tolist() == [UNKNOWN] * len(others)


def test_an_exact_spelling_wins():
    assert ids_of(["007", "7", "7.0"]).find(["007", 7, "7.0"]).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("dtype", "newcomer", "widened"),
    [
        (pl.Int8, 9, pl.Int8),
        (pl.Int8, "9", pl.Int8),
        (pl.Int8, 2**53 + 1, pl.Int64),
        (pl.UInt32, -1, pl.Int64),
        (pl.UInt64, -1, pl.String),
        (pl.Int64, 2**64 - 1, pl.String),
        (pl.Int64, "007", pl.String),
        (pl.Int64, "x9", pl.String),
    ],
)
def test_a_new_id_widens_the_type_only_if_it_must_and_moves_no_code(dtype, newcomer, widened):
    ids = ids_of([7, 8], dtype)
    assert ids.add(pl.Series([newcomer]), np.zeros(1, int)).tolist() == [2]
    assert ids.all().dtype == widened
    assert ids.all().cast(pl.String).to_list() == ["7", "8", str(newcomer)]
    assert ids.find([7, "8", newcomer]).tolist() == [0, 1, 2]


def test_codes_decode_after_many_additions():
    ids = ids_of(["0"])
    for number in range(1, 40):
        ids.add(pl.Series([str(number), "0"]), np.zeros(2, int))
    for codes in (np.array([39, 0]), np.arange(100) % 40):
        assert ids.decode(codes).to_list() == list(map(str, codes))


@pytest.mark.parametrize(
    ("asked", "echoed"), [(["7"], [7]), (["7.0", "9"], [7, 9]), ([7, "007"], ["7", "007"])]
)
def test_known_ids_are_echoed_as_in_the_log_and_others_as_given(asked, echoed):
    ids = ids_of([7])
    assert ids.echo(asked, ids.find(asked), "id").to_list() == echoed


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("ann", ["ann"]),
        (17850.0, [17850]),
        (np.array([2**53 + 1]), [2**53 + 1]),
        (np.array(["a"]), ["a"]),
        (pl.Series([1, 2]), [1, 2]),
        (iter([1, "a", 1.5]), [1, "a", "1.5"]),
    ],
)
def test_one_id_or_any_collection_becomes_a_plain_list(given, expected):
    assert repr(listed(given, "users")) == repr(expected)


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_id_is_refused(missing):
    with pytest.raises(NextwaveError, match="users holds a missing id"):
        listed(["ann", missing], "users")
