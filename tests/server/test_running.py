"""Starting, stopping and being killed."""

import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import httpx
import pytest

from nextwave import NextwaveError
from nextwave.server import serve
from nextwave.server.store import Store


def test_a_restart_with_the_same_log_keeps_events_and_deletions(start_server, db, log):
    first = start_server(log, db=db)
    first.post("/v1/events", json=[{"user_id": "new", "item_id": "i1"}]).raise_for_status()
    first.delete("/v1/users?user_id=u0&user_id=u1").raise_for_status()
    first.delete("/v1/items?item_id=i11").raise_for_status()
    adoptions = first.get("/v1/adoptions").json()
    assert adoptions["total"] == 200 + 1 - 10 - 5
    assert (first.stop(), first.log) == (0, "")
    second = start_server(log.reverse(), db=db)
    assert second.get("/v1/adoptions").json() == adoptions
    assert second.stop(signal.SIGINT) == 0


def test_a_write_under_way_is_finished_before_a_stop(start_server):
    server = start_server()

    def body():
        yield b'[{"user_id": "ann", '
        server.get("/healthz")  # by its answer, the server has seen this request begin
        server.process.terminate()
        time.sleep(0.5)
        yield b'"item_id": "x"}]'

    response = server.post(
        "/v1/events", content=body(), headers={"content-type": "application/json"}
    )
    assert (response.status_code, server.process.wait(60)) == (200, 0)


def test_a_busy_port_is_told_before_anything_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(NextwaveError, match="use"):
        serve(db=str(tmp_path / "new.db"), host="127.0.0.1", port=busy.getsockname()[1])
    assert not list(tmp_path.iterdir())


def test_twenty_kills_lose_no_acknowledged_event_and_tear_no_batch(start_server, db, eventually):
    acknowledged, batches, pause = [], count(), random.Random(0)

    def write(server):
        with suppress(httpx.TransportError):
            for batch in batches:
                events = [{"user_id": batch, "item_id": item} for item in "abc"]
                server.post("/v1/events", json=events).raise_for_status()
                acknowledged.append(str(batch))

    for _ in range(20):
        server, enough = start_server(db=db), len(acknowledged) + 10
        assert server.get("/v1/summary").json()["users"] >= len(acknowledged)
        with ThreadPoolExecutor(6) as pool:
            writers = [pool.submit(write, server) for _ in range(6)]
            try:
                eventually(lambda enough=enough: len(acknowledged) >= enough)
                time.sleep(pause.uniform(0, 0.1))
            finally:
                server.stop(signal.SIGKILL)
        assert [writer.exception() for writer in writers] == [None] * 6
    with closing(Store(db)) as store:
        sizes = dict(store.changes().events["user_id"].value_counts().rows())
    assert set(acknowledged) <= set(sizes)
    assert set(sizes.values()) == {3}
