import json
from datetime import datetime, timedelta

import polars as pl
import pytest

from nextwave import Recommender

TAGS = pl.DataFrame({"item_id": ["i7", "i9", "i10"], "tag": "late"})
ITEMS = pl.DataFrame({"item_id": ["i6", "i8"], "title": "<b>A title", "available": [True, False]})
AT = "2024-03-02T00:00:00Z"


@pytest.fixture(scope="module")
def server(start_module_server, log):
    return start_module_server(log, tags=TAGS, items=ITEMS)


@pytest.fixture(scope="module")
def model(log):
    return Recommender().fit(log, TAGS, ITEMS)


def as_json(value):
    if isinstance(value, float):
        return pytest.approx(value, rel=1e-5)
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.isoformat() if isinstance(value, datetime) else value


@pytest.mark.parametrize(
    ("route", "subjects", "options"),
    [
        ("recommend", {"user_id": "u0"}, {}),
        ("recommend", {"user_id": ["u0", "a/b?c#d"]}, {"k": 200, "seen": True}),
        ("recommend", {"user_id": "u0"}, {"only": ["i5", "i6", "i7"], "exclude": ["i5"]}),
        ("recommend", {"user_id": "u0"}, {"tag": "late", "at": AT, "max_age": "20h"}),
        ("audience", {"item_id": "i6"}, {"k": 3}),
        ("recommend-for", {"item_id": ["i1", "i2"]}, {}),
        ("next-items", {"item_id": "i2"}, {}),
        ("previous-items", {"item_id": "i2"}, {"at": AT}),
        ("followers", {"user_id": "u2"}, {}),
        ("following", {"user_id": "u20"}, {}),
        ("trending", {}, {"horizon": "6h", "by": "growth"}),
        ("leaders", {}, {"tag": "late"}),
        ("explain", {"user_id": "u0", "item_id": "i5"}, {}),
        ("adoptions", {"user_id": "u0"}, {}),
        ("activity", {"item_id": "i4"}, {"bins": 4, "since": AT}),
        ("search", {"q": "a title"}, {}),
    ],
)
def test_a_route_gives_the_librarys_answer_as_described(server, model, route, subjects, options):
    expected = getattr(model, route.replace("-", "_"))(*subjects.values(), **options).to_dicts()
    results = server.get(f"/v1/{route}", params=subjects | options).json()["results"]
    assert len(results) == len(expected) > 0
    for result, row in zip(results, expected):
        assert result == {name: as_json(value) for name, value in row.items()}
    described = json.dumps(server.get("/openapi.json").json()["paths"][f"/v1/{route}"])
    assert [name for name in results[0] if f'"{name}": ' not in described] == []


def test_summary_is_one_object(server, model):
    summary = server.get("/v1/summary").json()
    assert (summary["adoptions"], summary["start"]) == (200, "2024-03-01T00:00:00Z")
    assert summary["horizon"] == model.summary()["horizon"].total_seconds()


@pytest.mark.parametrize(
    ("query", "items", "total"),
    [
        ({}, ["i3", "i4"], 5),
        ({"at": "2024-03-01T00:03"}, ["i1", "i2"], 3),
        ({"after": "2024-03-01T00:01"}, ["i1", "i2"], 4),
        ({"after": "2025-01-01"}, [], 0),
    ],
)
def test_adoptions_are_the_newest_or_the_first_after_a_time(server, query, items, total):
    answer = server.get("/v1/adoptions", params={"user_id": "u0", "k": 2, **query}).json()
    assert ([row["item_id"] for row in answer["results"]], answer["total"]) == (items, total)


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("recommend", "user_id"),
        ("recommend?user_id=", "user_id"),
        ("recommend?user_id=%FF", "query"),
        ("recommend?user_id=a&k=0", "k"),
        ("recommend?user_id=a&k=10001", "k"),
        ("recommend?user_id=a&k=1&k=2", "k"),
        ("recommend?k=10000" + "&user_id=a" * 11, "k"),
        ("recommend?user_id=a&exlude=i1", "exlude"),
        ("recommend?user_id=a&at=soon", "at"),
        ("recommend?user_id=a&tag=none", "tag"),
        ("trending?horizon=7", "horizon"),
        ("trending?by=size", "by"),
        ("adoptions?after=soon", "after"),
    ],
)
def test_a_mistake_names_its_field(server, query, field):
    response = server.get(f"/v1/{query}")
    assert (response.status_code, response.json()["field"]) == (422, field)
    assert field in response.json()["error"]


def test_the_explorer_runs_its_own_scripts_alone(server):
    for path in ("/", "/static/app.js"):
        response = server.get(path)
        assert response.status_code == 200
        assert "script-src 'self';" in response.headers["content-security-policy"]
    for path in ("/docs", "/redoc", "/static/%2e%2e/limits.py", "/static/%00"):
        assert server.get(path).json() == {"error": "Not Found.", "field": None}


def test_metrics_count_by_route_and_hold_no_id(server):
    server.get("/v1/following?user_id=someone&k=0")
    server.get("/someone")
    metrics = server.get("/metrics").text
    assert 'nextwave_request_seconds_count{route="following",status="422"} 1.0' in metrics
    assert "nextwave_database_up 1.0" in metrics
    assert "someone" not in metrics
