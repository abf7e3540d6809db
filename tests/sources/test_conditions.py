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
