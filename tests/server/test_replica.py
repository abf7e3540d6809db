"""Servers on one PostgreSQL, and a database that goes away."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

# The transaction that writes the user "slow" lingers after its insert, before its commit.
LINGER = """
CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_sleep(1.5); RETURN NULL; END';
CREATE TRIGGER linger AFTER INSERT ON nextwave_events
    FOR EACH ROW WHEN (NEW.user_id = 'slow') EXECUTE FUNCTION linger()
"""
LINGERING = """
SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()
"""


def post(server, user, item="i1"):
    return server.post("/v1/events", json=[{"user_id": user, "item_id": item}]).status_code


def history(server, user):
    results = server.get("/v1/adoptions", params={"user_id": user}).json()["results"]
    return [row["item_id"] for row in results]


def health(server):
    return server.get("/healthz").raise_for_status().json()["status"]


def test_replicas_see_each_others_changes(start_server, postgres, log, eventually):
    with ThreadPoolExecutor(2) as pool:
        one, two = pool.map(lambda _: start_server(log, db=postgres), range(2))
    assert post(one, "ann") == 200
    eventually(lambda: history(two, "ann") == ["i1"])
    two.delete("/v1/users?user_id=ann").raise_for_status()
    assert post(two, "ann", "i2") == 200
    two.post("/v1/items", json=[{"item_id": "i2", "title": "Two"}]).raise_for_status()
    two.delete("/v1/items?item_id=i5").raise_for_status()
    everything = two.get("/v1/adoptions").json()
    eventually(lambda: one.get("/v1/adoptions").json() == everything)
    assert (history(one, "ann"), history(one, "u1")) == (["i2"], ["i1", "i2", "i3", "i4"])


def test_none_is_missed_when_a_later_write_would_commit_first(
    start_server, postgres, log, sql, eventually
):
    slow, quick, watcher = (start_server(log, db=postgres) for _ in range(3))
    sql(postgres, LINGER)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, slow, "slow")
        eventually(lambda: sql(postgres, LINGERING))
        assert (post(quick, "quick"), first.result()) == (200, 200)
    for server in (slow, quick, watcher):
        eventually(lambda server=server: history(server, "quick"))
        assert history(server, "slow") == ["i1"]


@pytest.mark.parametrize("hangs", [False, True], ids=["refuses", "hangs"])
def test_questions_go_on_while_the_database_is_away(
    start_server, postgres, cable, log, eventually, hangs
):
    url = sa.make_url(cable.url)
    url = url.set(password=url.password or "s3cret")
    server = start_server(log, db=url.render_as_string(False))
    other = start_server(db=postgres)
    answer = server.get("/v1/recommend?user_id=u0").json()
    cable.flowing.clear() if hangs else cable.pull()
    eventually(lambda: health(server) == "degraded")
    assert post(server, "ann") == 503
    assert server.delete("/v1/users?user_id=u0").status_code == 503
    assert server.get("/v1/recommend?user_id=u0").json() == answer
    assert "nextwave_database_up 0.0" in server.get("/metrics").text
    assert post(other, "meanwhile") == 200
    cable.plugged = True
    cable.flowing.set()
    eventually(lambda: history(server, "meanwhile") and health(server) == "ok")
    assert (post(server, "ann"), history(server, "ann")) == (200, ["i1"])
    assert f":{url.password}@" not in server.log and "s3cret" not in server.log


def test_a_database_that_went_back_is_followed(start_server, db, log, sql, eventually):
    server = start_server(log, db=db)
    assert post(server, "ann") == 200
    sql(db, "DELETE FROM nextwave_events WHERE user_id = 'ann'")
    sql(db, "UPDATE nextwave_state SET head = head - 1")
    eventually(lambda: history(server, "ann") == [])
