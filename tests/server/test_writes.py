import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from nextwave import limits

JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def server(start_module_server, log):
    return start_module_server(log)


def column(server, route, name, **query):
    return [row[name] for row in server.get(f"/v1/{route}", params=query).json()["results"]]


def test_the_next_answer_reflects_an_event_and_a_retry_changes_nothing(server):
    top = column(server, "recommend", "item_id", user_id="u0")[0]
    before = datetime.now(UTC)
    histories = []
    for _ in range(2):
        response = server.post("/v1/events", json=[{"user_id": "u0", "item_id": top}])
        assert response.json() == {"accepted": 1}
        assert top not in column(server, "recommend", "item_id", user_id="u0")
        histories.append(column(server, "adoptions", "timestamp", user_id="u0"))
    assert histories[0] == histories[1]
    assert before <= datetime.fromisoformat(histories[0][-1]) <= datetime.now(UTC)


def test_json_numbers_are_ids_digit_for_digit(server):
    ids = ["9007199254740992", "9007199254740993", "17850.0", "0.10", "1" * 30, '"007"']
    rows = ",".join(f'{{"user_id": "numbers", "item_id": {id_}}}' for id_ in ids)
    server.post("/v1/events", content=f"[{rows}]", headers=JSON).raise_for_status()
    expected = {*ids[:2], "17850", "0.10", "1" * 30, "007"}
    assert set(column(server, "adoptions", "item_id", user_id="numbers")) == expected


@pytest.mark.parametrize(
    "id_", ["a/b?c#d&e+f", "日本🎉", "<script>", "null", "4.0", " x ", "\x1fy"]
)
def test_an_id_is_the_same_to_every_route(server, id_):
    server.post("/v1/events", json=[{"user_id": id_, "item_id": "i1"}]).raise_for_status()
    assert column(server, "adoptions", "item_id", user_id=id_) == ["i1"]
    server.delete("/v1/users", params={"user_id": id_}).raise_for_status()
    assert column(server, "adoptions", "item_id", user_id=id_) == []


@pytest.mark.parametrize(
    "time", ["2024-03-01T08:00:00+08:00", "2024-03-01", 1709251200, "1709251200", 1709251200000]
)
def test_times_are_read_as_in_a_file(server, time):
    user = f"at {time!r}"
    rows = [{"user_id": user, "item_id": "x", "timestamp": time}, {"user_id": user, "item_id": "y"}]
    server.post("/v1/events", json=rows).raise_for_status()
    assert column(server, "adoptions", "timestamp", user_id=user)[0] == "2024-03-01T00:00:00+00:00"


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"user_id": None}, "user_id"),
        ({"user_id": ""}, "user_id"),
        ({"user_id": True}, "user_id"),
        ({"user_id": float("nan")}, "user_id"),
        ({"item_id": "a\0b"}, "item_id"),
        ({"item_id": "\ud800"}, "item_id"),
        ({"item_id": "é" * (limits.ID_BYTES // 2 + 1)}, "item_id"),
        ({"timestamp": "soon"}, "timestamp"),
        ({"timestamp": "0999-01-01"}, "timestamp"),
        ({"timestamp": 3}, "timestamp"),
        ({"timestamp": 1e300}, "timestamp"),
        ({"timestamp": (datetime.now(UTC) + timedelta(days=1)).isoformat()}, "timestamp"),
        ({"time": "2024-03-01"}, "time"),
    ],
)
def test_one_bad_row_refuses_the_whole_batch(server, fault, field):
    good = {"user_id": "refused", "item_id": "x"}
    response = server.post("/v1/events", content=json.dumps([good, good | fault]), headers=JSON)
    assert (response.status_code, response.json()["field"]) == (422, field)
    assert column(server, "adoptions", "item_id", user_id="refused") == []


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b"[{", 422, id="cut short"),
        pytest.param(b'["\xff"]', 422, id="not UTF-8"),
        pytest.param(b"{}", 422, id="no list"),
        pytest.param(b"[1]", 422, id="no object"),
        pytest.param(b"[" * 100_000, 422, id="deep"),
        pytest.param(json.dumps([{}] * (limits.BATCH + 1)), 413, id="many rows"),
        pytest.param(b" " * (limits.BODY_BYTES + 1), 413, id="many bytes"),
        pytest.param([b" " * (1 << 20)] * 17, 413, id="many bytes, chunked"),
    ],
)
def test_a_bad_body_is_refused(server, body, status):
    response = server.post("/v1/events", content=body, headers=JSON)
    assert (response.status_code, response.json()["field"]) == (status, "body")


def test_a_refused_write_does_not_spoil_those_beside_it(server):
    def post(n):
        event = {"user_id": "beside", "item_id": f"b{n}", "timestamp": n if n % 2 else None}
        return server.post("/v1/events", json=[event]).status_code

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(post, range(40))) == [200, 422] * 20
    assert len(column(server, "adoptions", "item_id", user_id="beside")) == 20


def test_titles_tags_and_availability_take_effect(server):
    server.post("/v1/items", json=[{"item_id": "i9", "title": "Nine"}]).raise_for_status()
    tags = [{"item_id": item, "tag": "odd"} for item in ("i9", "i11")]
    server.post("/v1/tags", json=tags).raise_for_status()
    server.post("/v1/items", json=[{"item_id": "i11", "available": False}]).raise_for_status()
    assert column(server, "recommend", "title", user_id="u1", tag="odd") == ["Nine"]


def test_an_item_deleted_before_its_first_event_loses_its_title(server):
    server.post("/v1/items", json=[{"item_id": "soon", "title": "Secret"}]).raise_for_status()
    server.delete("/v1/items?item_id=soon").raise_for_status()
    server.post("/v1/events", json=[{"user_id": "u2", "item_id": "soon"}]).raise_for_status()
    assert column(server, "search", "title", q="soon") == [None]


@pytest.mark.parametrize("query", ["", "user_id=", "user_id=u3&item_id=i4"])
def test_an_unclear_deletion_deletes_nothing(server, query):
    assert server.delete(f"/v1/users?{query}").status_code == 422
    assert len(column(server, "adoptions", "item_id", user_id="u3")) == 5


def test_a_whole_number_is_deleted_in_any_spelling(server):
    server.post("/v1/events", json=[{"user_id": 77, "item_id": "i1"}]).raise_for_status()
    server.delete("/v1/users?user_id=77.0").raise_for_status()
    assert column(server, "adoptions", "item_id", user_id=77) == []


def test_an_empty_server_answers_and_then_takes_a_log_of_steps(start_server):
    server = start_server()
    assert column(server, "recommend", "item_id", user_id="bob") == []
    assert server.post("/v1/events", json=[]).json() == {"accepted": 0}
    rows = [("ann", "a", 1), ("ann", "b", 2), ("bob", "a", 3)]
    events = [dict(zip(("user_id", "item_id", "timestamp"), row)) for row in rows]
    server.post("/v1/events", json=events).raise_for_status()
    assert column(server, "recommend", "item_id", user_id="bob") == ["b"]
    assert column(server, "adoptions", "timestamp", at=3) == [1, 2]
    untimed = server.post("/v1/events", json=[{"user_id": "bob", "item_id": "b"}])
    assert (untimed.status_code, untimed.json()["field"]) == (422, "timestamp")
    for step in (20240301, "1e9"):  # read on its own, each would be a date
        batch = [*events, events[0] | {"timestamp": step}]
        assert server.post("/v1/events", json=batch).status_code == 422
    server.post("/v1/tags", json=[{"item_id": "b", "tag": "t"}]).raise_for_status()
    server.delete("/v1/users?user_id=ann&user_id=bob").raise_for_status()
    server.post("/v1/events", json=[*events, events[0] | {"timestamp": 4.5}]).raise_for_status()
    assert column(server, "adoptions", "timestamp") == [4.5]


def test_steps_are_refused_if_the_horizon_is_a_duration(start_server):
    server = start_server(horizon="7d")
    event = {"user_id": "ann", "item_id": "a"}
    assert server.post("/v1/events", json=[event | {"timestamp": 1}]).status_code == 422
    assert server.post("/v1/events", json=[event]).status_code == 200
    assert server.get("/v1/summary").json()["horizon"] == 7 * 86_400
