"""Files of every format so far. Each holds `EVENTS` and `CATALOGUE`, at a horizon of 4 hours."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from nextwave import load

FORMATS = Path(__file__).with_name("formats")
HOURS = {
    "ann": {"a": 0, "b": 2, "c": 6},
    "bob": {"a": 1, "b": 5, "d": 7},
    "cat": {"a": 4, "c": 8},
    "dan": {"b": 5},
}
EVENTS = [
    (user, item, datetime(2024, 3, 1, hour, tzinfo=UTC))
    for user, hours in HOURS.items()
    for item, hour in hours.items()
]
CATALOGUE = {
    "tags": {"item_id": ["c"], "tag": ["tea"]},
    "items": {"item_id": ["a", "c"], "title": ["Kettle", "Teapot"], "available": [False, True]},
}


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("path", sorted(FORMATS.iterdir()), ids=lambda path: path.stem)
def test_an_old_file_still_answers_and_takes_updates(path, mapped):
    model = load(path, mapped=mapped)
    assert model.settings.method == path.stem.partition("-")[2]
    assert model.settings.horizon == timedelta(hours=4)
    assert sorted(model.adoptions().drop("title").rows()) == EVENTS
    assert sorted(model.recommend("dan")["item_id"]) == ["c", "d"]
    assert model.recommend("dan", tag="tea")["title"].to_list() == ["Teapot"]
    model.update([("dan", "c", "2024-03-01T09:00")])
    assert model.recommend("dan")["item_id"].to_list() == ["d"]


def test_an_old_file_gives_the_scores_of_the_papers_worked_example():
    table = load(FORMATS / "1-paper.nextwave").recommend("cat")
    assert dict(table["item_id", "score"].rows()) == pytest.approx(
        {"b": 0.897125, "d": 0.550135}, abs=1e-6
    )
