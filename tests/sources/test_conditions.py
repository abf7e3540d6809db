from datetime import date, datetime

import pytest

from nextwave import read_events

LOG = """user;item;time;event;rating
a;x;2024-03-01;view;10
b;x;2024-03-02;Purchase;4,5
c;x;2024-03-03;cart;
d;x;2024-03-04;purchase;3.0
"""


@pytest.mark.parametrize(
    ("where", "users"),
    [
        ("event=purchase", "bd"),
        ("Event == 'cart' | purchase", "bcd"),
        ("event!=view", "bcd"),
        ("rating>=4", "ab"),
        ("rating=3", "d"),
        ("rating=", "c"),
        ("time<2024-03-03", "ab"),
        (["event=purchase", "rating>4"], "b"),
    ],
)
def test_conditions_keep_the_rows_that_meet_them_all(where, users, saved):
    assert "".join(read_events(saved(LOG), where=where)["user_id"]) == users


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("event=buy", "holds 'view', 'Purchase'"),
        ("kind=view", "no column 'kind'"),
        ("rating=>4", "not a condition"),
        ("event>3", "'view' in 'event' is not a number"),
        ("rating>high", "cannot be compared"),
    ],
)
def test_a_mistaken_condition_is_explained(where, cause, saved, refusal):
    assert cause in refusal(saved(LOG), where=where)


def test_a_batch_in_memory_may_have_no_row_that_meets_them():
    batch = [{"user": 1, "item": 2, "time": 3, "paid": False}]
    assert read_events(batch, where="paid=true").is_empty()


@pytest.mark.parametrize(
    ("cells", "where", "options"),
    [
        ([2**53, 2**53 + 1], f"date>{2**53}", {}),
        ([False, True], "date=1", {}),
        ([False, True], "date!=0", {}),
        ([date(2024, 3, 1), date(2024, 3, 5)], "date=2024-03-05", {}),
        ([datetime(2024, 3, 1), datetime(2024, 3, 5)], "date=2024-03-04|2024-03-05", {}),
        ([datetime(2024, 3, 1, 9), None], "date!=2024-03-01T09:00", {"timezone": "Asia/Tokyo"}),
        ([datetime(2024, 3, 1), None], "date=", {}),
        (["01/03/2024", "05/03/2024"], "date>=02/03/2024", {"time_format": "%d/%m/%Y"}),
        (["01/03/2024", "05/03/2024"], "date>=2024-03-02", {"time_format": "%d/%m/%Y"}),
        (["45364", "45370"], "date>=2024-03-15", {}),
    ],
)
def test_a_condition_compares_what_the_cells_mean(cells, where, options):
    log = {"user": ["a", "b"], "item": ["x", "x"], "at": [date(2024, 1, 1)] * 2, "date": cells}
    assert read_events(log, time="at", where=where, **options)["user_id"].to_list() == ["b"]
