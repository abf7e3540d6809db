import subprocess
import sys
from collections import namedtuple
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nextwave import read_events

NAMES = ["user_id", "item_id", "timestamp"]
Event = namedtuple("Event", ["time", "item", "user"])
KINDS = {
    "Polars": lambda frame: frame,
    "Polars, wider": lambda frame: frame.select(pl.lit(1), *NAMES[::-1]),
    "Polars, in Tokyo": lambda frame: frame.cast({"timestamp": pl.Datetime("ns", "Asia/Tokyo")}),
    "lazy": lambda frame: frame.lazy(),
    "Arrow": lambda frame: frame.to_arrow(),
    "pandas": lambda frame: frame.to_pandas(),
    "pandas, objects": lambda frame: frame.to_pandas().astype(object),
    "pandas, categories": lambda frame: frame.to_pandas().astype({"user_id": "category"}),
    "pandas, indexed": lambda frame: frame.to_pandas().set_index(["timestamp", "user_id"]),
    "pandas, unnamed": lambda frame: pd.DataFrame(frame.rows()),
    "dicts": lambda frame: frame.to_dicts(),
    "tuples": lambda frame: frame.rows(),
    "named tuples": lambda frame: [Event(*row[::-1]) for row in frame.rows()],
    "generator": lambda frame: frame.iter_rows(),
    "columns": lambda frame: frame.to_dict(as_series=False),
    "arrays": lambda frame: {column.name: column.to_numpy() for column in frame},
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_same_events(kind, two_events):
    events = read_events(KINDS[kind](pl.DataFrame(two_events, NAMES, orient="row")))
    assert events.rows() == two_events
    assert events.schema == dict(zip(NAMES, [pl.String, pl.String, pl.Datetime("us", "UTC")]))


def test_one_event_needs_no_list(two_events):
    event = two_events[0]
    for source in (event, dict(zip(NAMES, event)), Event(*event[::-1])):
        assert read_events(source).rows() == [event]


@pytest.mark.parametrize("empty", [[], {}, pl.DataFrame(), pd.DataFrame(columns=NAMES)])
def test_an_empty_table_gives_no_events(empty):
    events = read_events(empty)
    assert (events.columns, len(events)) == (NAMES, 0)


def test_a_clean_frame_is_not_copied_or_changed():
    times = pl.Series([datetime(2024, 3, 1, tzinfo=UTC)] * 3)
    frame = pl.DataFrame(dict(zip(NAMES, [[1, 2, 3], [4, 5, 6], times])))
    events = read_events(frame)
    assert events is not frame
    assert all(np.shares_memory(events[name].to_numpy(), frame[name].to_numpy()) for name in NAMES)


def test_each_missing_value_of_pandas_is_missing():
    users = pd.Series([7, "x", None, np.nan, pd.NA, pd.NaT], dtype=object)
    frame = pd.DataFrame({"user": users, "item": pd.array([1] * 6, "Int32"), "time": 1})
    assert read_events(frame).rows() == [("7", 1, 1), ("x", 1, 1)]


def test_pandas_needs_no_pyarrow():
    code = (
        "import sys\n"
        "class Without:\n"
        "    def find_spec(name, *_):\n"
        "        if name == 'pyarrow': raise ModuleNotFoundError(name)\n"
        "sys.meta_path.insert(0, Without)\n"
        "import pandas as pd; from nextwave import read_events\n"
        "time = pd.to_datetime(['2024-03-01 09:00'] * 2).tz_localize('Asia/Tokyo')\n"
        "frame = pd.DataFrame({'user': ['a', None], 'item': [1, 2], 'time': time})\n"
        "print(*read_events(frame).row(0))"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "a 1 2024-03-01 00:00:00+00:00\n", run.stderr


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "not a table"),
        ([("a", "x", 1), ("a", "x")], "one length"),
        ([("a", "x")], "No time column"),
        ({"user": [1, 2], "item": [1], "time": [1]}, "differ in length"),
        ([("a", ["x", "y"], 1)], "one plain value"),
        ([("a", "x", True)], "cannot be read"),
    ],
)
def test_what_is_not_a_log_is_refused(source, cause, refusal):
    assert cause in refusal(source)
