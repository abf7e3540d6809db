import csv
import gzip
import io
import json
import random
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest

from nextwave import read_events, read_items, read_tags

MOVIES = '007::"Up", Again (1913)::Crime|Drama\n7::The Rink: 2::\n8::1917::Short\n'
TAGS = [("a", "x"), ("a", "y")]


def test_one_headerless_file_gives_both_titles_and_tags(saved):
    path = saved(MOVIES, "movies.dat")
    assert read_tags(path).rows() == [("007", "Crime"), ("007", "Drama"), ("8", "Short")]
    assert read_items(path)["title"].to_list() == ['"Up", Again (1913)', "The Rink: 2", "1917"]


@pytest.mark.parametrize(
    "text",
    [
        "item_id,tag\na,x\na,y\nb,\n",
        "a,x | y\n",
        'id,title,tags\na,A,"x, y"\n',
        """sku,genres,release_date\na,"['x', 'y']",2020-01-13\nb,[],2020-01-13\n""",
        '{"item": "a", "tags": ["x", "y"]}\n{"item": "b", "tags": []}\n',
        '{"item": "a", "tags": ["x", "y"]}',
    ],
)
def test_lists_of_tags_are_split(text, saved):
    assert read_tags(saved(text)).rows() == TAGS


def test_a_file_of_no_tags_is_refused(saved, refusal):
    assert "--tag-column" in refusal(saved("item,tag\na,\n"), read_tags)


def test_tags_may_have_times_and_some_may_lack_them(saved, refusal):
    tags = read_tags(saved("userId,movieId,tag,timestamp\n1,a,x,1700000000\n1,a,y,\n"))
    assert tags["timestamp"].dt.epoch("s").to_list() == [1_700_000_000, None]
    assert read_tags(tags).equals(tags)
    assert read_tags(saved("1::a::x::1700000000\n")).equals(tags.head(1))
    assert "Row 1" in refusal([("a", "x", "soon")], read_tags)


def test_items_always_have_all_three_columns(saved, refusal):
    items = read_items(saved("ID,Name,In stock\n1, Pot ,Yes\n2,,0\n3,Cup,\n"))
    assert items.rows() == [("1", "Pot", True), ("2", None, False), ("3", "Cup", None)]
    assert read_items(items).equals(items)
    assert read_items([{"item_id": 1, "available": False}]).rows() == [(1, None, False)]
    assert read_items([]).schema == items.schema
    assert "'maybe'" in refusal([("a", "Pot", "maybe")], read_items)
    assert "--title-column" in refusal({"item": [1], "price": [2]}, read_items)


def test_the_ids_of_items_match_those_of_the_log(saved):
    assert read_items(saved("item,title\n17850.0,Pot\n"))["item_id"][0] == "17850"


HEADERS = [("user_id", "item_id", "timestamp"), ("Customer ID", "SKU", "Order Date"), None]
CLOCKS = [
    lambda time, rng: time.isoformat(),
    lambda time, rng: time.astimezone(timezone(timedelta(hours=rng.randint(-9, 9)))).isoformat(),
    lambda time, rng: int(time.timestamp()),
    lambda time, rng: int(time.timestamp()) * 1000 ** rng.randint(1, 3),
    lambda time, rng: f"{time:%Y%m%d%H%M%S}",
    lambda time, rng: f"{time:%d.%m.%Y %H:%M:%S}",
    lambda time, rng: f"{time:%m/%d/%Y %I:%M:%S %p}",
    lambda time, rng: f"{time:%d %B %Y %H:%M:%S}",
]


def random_id(rng):
    odd = "".join(rng.choices("ab07,;|\t\"' 野🙂=/\n", k=rng.randint(0, 6)))
    return rng.choice([f"{rng.randrange(999):04}", "NA", f"x{odd}y"])


@pytest.mark.parametrize("seed", range(150))
def test_a_random_log_in_a_random_form_is_read_back(seed, saved):
    rng = random.Random(seed)
    start = datetime(2020, 1, 25, tzinfo=UTC)  # the 25th settles the order of day and month
    times = [start + timedelta(seconds=rng.randrange(10**8)) for _ in range(rng.randint(2, 80))]
    events = [(random_id(rng), random_id(rng), time) for time in [start, *times]]
    header, clock = rng.choice(HEADERS), rng.choice(CLOCKS)
    order = rng.sample(range(3), 3) if header else range(3)
    rows = [[(user, item, clock(time, rng))[n] for n in order] for user, item, time in events]
    names = [header[n] for n in order] if header else None
    form = rng.choice(["text", "text", "text", "json", "lines", "excel"] if header else ["text"])
    buffer = io.StringIO()
    if form == "text":
        writer = csv.writer(
            buffer,
            delimiter=rng.choice(",;\t|"),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        writer.writerows(
            ([["An export"], []] * rng.randint(0, 1) + [names] if names else []) + rows
        )
    elif form == "json":
        json.dump([dict(zip(names, row)) for row in rows], buffer)
    elif form == "lines":
        buffer.writelines(json.dumps(dict(zip(names, row))) + "\n" for row in rows)
    data = buffer.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"]))
    path = saved(gzip.compress(data) if rng.random() < 0.3 else data)
    if form == "excel":
        pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row").write_excel(path)
    read = read_events(path)
    assert read.rows() == events
    assert read_events(read).equals(read)


@pytest.mark.parametrize("name", ["Stock", "Quantity in stock", "Stock level", "Qty available"])
def test_a_count_of_stock_says_what_is_available(name):
    items = read_items({"sku": ["a", "b"], "title": ["Kettle", "Teapot"], name: [0, 3]})
    assert items["available"].to_list() == [False, True]
