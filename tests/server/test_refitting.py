"""What goes on while a new fit or a slow question takes its time."""

import threading
from contextlib import closing

import polars as pl
import pytest

from nextwave.server.replica import Replica, Write
from nextwave.server.store import Store, Transaction

PATIENCE = 300  # seconds, so that a stall fails its test


class GatedStore(Store):
    """While its gate is shut, a new fit stands still after it has read the store."""

    def __init__(self, db):
        super().__init__(db)
        self.gate, self.reached = threading.Event(), threading.Event()
        self.gate.set()

    def changes(self, after=0):
        changes = super().changes(after)
        if not after and not self.gate.is_set():
            self.reached.set()
            self.gate.wait()
        return changes


@pytest.fixture
def replica(tmp_path, log):
    with closing(GatedStore(str(tmp_path / "store.db"))) as store:
        store.take_in(log, None, None)
        with closing(Replica(store, None)) as replica:
            store.gate.clear()
            yield replica
            store.gate.set()


def add(replica, log, user, count=1):
    rows = [(user, f"new {n}", log["timestamp"].max()) for n in range(count)]

    def table(rows):
        return pl.DataFrame(rows, log.schema, orient="row")

    return replica.submit(Write(Transaction.add_events, rows, table))


def test_writes_go_on_during_a_deletion_and_are_in_the_new_fit(replica, log):
    deletion = replica.submit(Write(Transaction.delete, [()], lambda _: log["user_id"][:1]))
    assert replica.store.reached.wait(PATIENCE)
    add(replica, log, "ann").result(PATIENCE)
    assert len(replica.slowly(lambda: replica.model.adoptions("ann")).result(PATIENCE)) == 1
    assert not deletion.done()
    replica.store.gate.set()
    deletion.result(PATIENCE)
    assert [len(replica.model.adoptions(user)) for user in ("u0", "ann")] == [0, 1]


def test_a_growing_log_is_refitted_aside_and_only_a_flood_waits(replica, log):
    first = replica.model
    add(replica, log, "ann", 60).result(PATIENCE)
    assert replica.store.reached.wait(PATIENCE)
    add(replica, log, "bob", 10).result(PATIENCE)
    flood = add(replica, log, "cat", 500)
    assert len(replica.slowly(first.adoptions).result(PATIENCE)) == 270
    replica.store.gate.set()
    flood.result(PATIENCE)
    assert [len(model.adoptions()) for model in (first, replica.model)] == [270, 770]


def test_a_write_that_waits_for_a_slow_question_holds_up_no_quick_one(replica, log, eventually):
    gate, asked, head = replica.store.gate, threading.Event(), replica.store.head()

    def items():  # the model reads them under its lock
        asked.set()
        gate.wait(PATIENCE)
        yield "i1"

    slow = replica.slowly(lambda: replica.model.next_items(items()))
    assert asked.wait(PATIENCE)
    write = add(replica, log, "ann")
    eventually(lambda: replica.store.head() > head)
    assert all(len(replica.model.recommend("u0", 3)) == 3 for _ in range(100))
    assert not slow.done()
    gate.set()
    write.result(PATIENCE)
