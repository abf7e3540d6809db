import logging

import pytest

from nextwave import read_events, read_tags

DAY = "2024-03-13"


def sample(header):
    """One row under this header. Cells are dates where the name ends in @, and else numbers."""
    return {n.rstrip("@"): [DAY if n.endswith("@") else "5"] for n in header.split(",")}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("id,userId,movieId,rating,timestamp", "userId,movieId,timestamp"),
        ("Customer Name,Customer ID,Product,Ordered@", "Customer ID,Product,Ordered"),
        ("session_id,username,url,created_at@,updated_at@", "username,url,created_at"),
        ("user_id,user_agent,click_article_id,wann@", "user_id,click_article_id,wann"),
        ("user,item,time,date@,signup_date@", "user,item,date"),
        (
            "user_id:token,item_id:token,timestamp:float",
            "user_id:token,item_id:token,timestamp:float",
        ),
        ("reviewerID,asin,step", "reviewerID,asin,step"),
    ],
)
def test_columns_are_found_by_name_and_content(header, expected, caplog):
    caplog.set_level(logging.INFO, "nextwave")
    read_events(sample(header))
    said = "Took {!r} as the user, {!r} as the item, {!r} as the time."
    assert caplog.messages == [said.format(*expected.split(","))]


@pytest.mark.parametrize(
    ("header", "flag"),
    [
        ("user,item,ordered_at@,shipped_at@", "--time-column"),
        ("user,item,rating", "--time-column"),
        ("user,item,watch_time", "--time-column"),
        ("user,item,release_date@", "--time-column"),
        ("customer_id,visitor_id,item,time@", "--user-column"),
        ("user,rating,time@", "--item-column"),
        ("user,movie_id,book_id,time@", "--item-column"),
    ],
)
def test_two_readings_or_none_are_asked_about(header, flag, refusal):
    assert flag in refusal(sample(header))


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("1,10,5\n1,11,3\n2,10,4\n", "--time-column"),
        (f"a,x,{DAY},{DAY}\n", "--time-column"),
        ("".join(f"u{n},view,i{n},{DAY}\n" for n in range(20)), "--item-column"),
        ("".join(f"{n},u{n % 20},i{n},{DAY}\n" for n in range(200)), "--user-column"),
        (f"ann,{DAY},30.23,-97.79,cafe\n", "--item-column"),
        (f"user,item,time,time\na,x,{DAY},{DAY}\n", "--time-column"),
    ],
    ids=["ratings", "two dates", "kind of event", "row numbers", "latitude", "one name twice"],
)
def test_an_unclear_file_is_asked_about(text, flag, saved, refusal):
    assert flag in refusal(saved(text))


def test_columns_can_be_given_by_name_or_position(saved, refusal):
    path = saved("Wer,Was,Wann\nann,x,3\n")
    assert read_events(path, user="was", item="1", time=3).rows() == [("x", "ann", 3)]
    assert "'Wer', 'Was', 'Wann'" in refusal(path, user="who")
    assert "a column each" in refusal(path, user=1, item=1, time=3)


def test_one_line_says_what_was_taken_unless_a_frame_needs_no_choice(caplog):
    caplog.set_level(logging.INFO, "nextwave")
    read_events(read_events(sample("Buyer,SKU,step")))
    assert caplog.messages == ["Took 'Buyer' as the user, 'SKU' as the item, 'step' as the time."]


def test_each_line_names_its_file(saved, caplog):
    caplog.set_level(logging.INFO, "nextwave")
    read_tags(path := saved("sku,genre\na,x\n,y\n", "genres.csv"))
    assert caplog.messages == [
        f"Took from {path}: 'sku' as the item, 'genre' as the tag.",
        f"Left out 1 row with no item in {path}.",
    ]
