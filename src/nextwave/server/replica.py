"""A model that follows the store. One thread does all the writing, and all the catching up."""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import polars as pl

from nextwave import limits
from nextwave.columns import ITEM, TIME
from nextwave.events.clock import Duration
from nextwave.model.locks import ReadWriteLock
from nextwave.model.recommender import Recommender
from nextwave.server.store import Add, Changes, Store, Unavailable, fingerprints

POLL = 0.2  # seconds between looks at what other replicas wrote
SILENCE = 10  # seconds without word from the database, after which it counts as away
BACKLOG = 10 * limits.BATCH  # rows; more are fitted afresh, as an update would hold up questions
SLOW_QUESTIONS = 4  # at once; each may need memory in proportion to the log

logger = logging.getLogger("nextwave")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Write:
    """Rows for a method of `Transaction`. Writes that differ only in rows can share a commit."""

    apply: Add
    rows: list[tuple]
    table: Callable[[list[tuple]], Any]  # turns rows into what `apply` takes
    done: Future[None] = field(default_factory=Future)


class Replica:
    model: Recommender
    head: int  # the last change that the model reflects
    _empty: bool
    _described: pl.Series  # items with titles or tags: one can be deleted before it has an event

    def __init__(self, store: Store, horizon: Duration | None) -> None:
        self.store, self.horizon = store, horizon
        self._writes: queue.SimpleQueue[Write | None] = queue.SimpleQueue()
        # An update that waits for a slow question holds off all new ones, and so the event loop.
        # With this lock it waits outside the model.
        self._slow = ReadWriteLock()
        self._askers = ThreadPoolExecutor(SLOW_QUESTIONS, "nextwave-asker")
        self._rebuild()
        self._calling, self._failing = math.inf, False
        self._thread = threading.Thread(target=self._run, name="nextwave-writer", daemon=True)
        self._thread.start()

    @property
    def silent(self) -> bool:
        """Whether a call to the database hangs."""
        return time.monotonic() - self._calling > SILENCE

    @property
    def connected(self) -> bool:
        return not self._failing and not self.silent

    def slowly(self, ask: Callable[[], Answer]) -> Future[Answer]:
        """Ask, on another thread, a question that may take long."""
        return self._askers.submit(self._slow.reading()(ask))

    def submit(self, write: Write) -> Future[None]:
        """The future is done once the write is committed, and the model reflects it."""
        self._writes.put(write)
        return write.done

    def close(self) -> None:
        self._askers.shutdown(wait=False, cancel_futures=True)
        self._writes.put(None)
        self._thread.join(SILENCE)

    def _run(self) -> None:
        while True:
            waiting: list[Write | None] = []
            with suppress(queue.Empty):
                waiting.append(self._writes.get(timeout=POLL))
                while sum(len(w.rows) for w in waiting if w) < limits.BATCH:
                    waiting.append(self._writes.get_nowait())
            writes = [w for w in waiting if w and w.done.set_running_or_notify_cancel()]
            for _, alike in groupby(writes, lambda write: (write.apply, write.table)):
                self._settle(list(alike))
            if not writes:
                self._settle([])
            if None in waiting:
                return

    def _settle(self, writes: list[Write]) -> None:
        """Commit these writes together, catch up, and tell their senders how it went."""
        try:
            self._calling = time.monotonic()
            if writes:
                table = writes[0].table([row for write in writes for row in write.rows])
                with self.store.writing() as transaction:
                    writes[0].apply(transaction, table)
            if writes or self.store.head() != self.head:
                self._catch_up()
        except Exception as error:
            if isinstance(error, Unavailable) or not writes:
                if not self._failing:
                    logger.warning("%s. Questions are still answered.", error)
                self._failing = True
            for write in writes:
                write.done.set_exception(error)
        else:
            if self._failing:
                logger.warning("The database is back.")
            self._failing = False
            for write in writes:
                write.done.set_result(None)
        self._calling = math.inf

    def _catch_up(self) -> None:
        changes = self.store.changes(self.head)
        self._calling = math.inf  # what follows may take long, but the database is not to blame
        # A head that went back means a restored backup.
        if self._empty or changes.head < self.head or len(changes.events) > BACKLOG:
            self._rebuild()
            return
        if changes.deleted is not None:
            keys = changes.deleted["key"].to_numpy()
            known = self.model.users, pl.concat([self.model.items, self._described]).unique()
            gone = [ids.filter(np.isin(fingerprints(ids), keys)) for ids in known]
            if any(map(len, gone)):
                self.model.forget(*gone)
        self._describe(changes)
        with self._slow.writing():
            self.model.update(changes.events, changes.tags, changes.items)
        self.head = changes.head

    def _rebuild(self) -> None:
        changes = self.store.changes()
        if not len(changes.events) and changes.tags is not None:  # no events, so no clock
            changes = replace(changes, tags=changes.tags.drop(TIME))
        model = Recommender(horizon=self.horizon).update(
            changes.events, changes.tags, changes.items
        )
        if len(changes.events):
            # The first questions train the blend, and the first update loads its kernels.
            user, item, _ = changes.events.row(0)
            model.update(changes.events.head(1))
            model.recommend([user, ""])
            model.audience([item, ""])
            model.recommend_for([item])
        self.model, self.head, self._empty = model, changes.head, not len(changes.events)
        self._described = pl.Series(ITEM, [], pl.String)
        self._describe(changes)

    def _describe(self, changes: Changes) -> None:
        for rows in (changes.tags, changes.items):
            if rows is not None:
                self._described = pl.concat([self._described, rows[ITEM]]).unique()
