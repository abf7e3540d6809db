import polars as pl
import pytest

from nextwave import NextwaveError, read_items, read_tags
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import SECOND, Clock
from nextwave.events.ids import Ids

STEPS = Clock(steps=True)


@pytest.fixture
def catalogue():
    items = {"item_id": [1, 2], "title": ["Kettle", "Teapot"], "available": [False, None]}
    tags = {
        "item_id": [1, 1, 2, 3],
        "tag": ["Tea", "Tea", "tea", "x"],
        "timestamp": [9, 5, None, 1],
    }
    return Catalogue().with_items(read_items(items)).with_tags(read_tags(tags), STEPS)


def test_a_later_row_changes_only_what_it_states(catalogue):
    later = catalogue.with_items(read_items({"item_id": ["1", "2"], "available": [True, False]}))
    assert later.titles == {"1": "Kettle", "2": "Teapot"}
    assert (catalogue.unavailable, later.unavailable) == (["1"], ["2"])


def test_a_tag_counts_in_any_case_from_when_it_was_first_given(catalogue):
    assert catalogue.tagged(" TEA ", 5 * SECOND) == ["2"]
    assert catalogue.tagged("tea", 5 * SECOND + 1) == ["1", "2"]


def test_an_unknown_tag_gets_the_cure_that_fits(catalogue):
    with pytest.raises(NextwaveError, match=r"'tee'.*spelling"):
        catalogue.tagged("tee")
    with pytest.raises(NextwaveError, match="Give tags"):
        Catalogue().tagged("tea")


def test_a_removed_item_leaves_nothing_behind(catalogue):
    rest = catalogue.without([1])
    assert (rest.titles, rest.unavailable, rest.tagged("tea")) == ({"2": "Teapot"}, [], ["2"])


def test_only_the_tags_of_adopted_items_are_coded(catalogue):
    coded = catalogue.coded_tags(Ids(pl.Series([3, 8, 1])))
    assert coded.rows() == [(2, "Tea", 5 * SECOND), (0, "x", SECOND)]
