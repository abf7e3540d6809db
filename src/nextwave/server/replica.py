"""A model that follows the store.

One thread does all the writing and all the catching up. When a new fit is due, a second thread
makes it, while the old one goes on answering and taking in events.
"""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from nextwave import limits
from nextwave.events.clock import Duration
from nextwave.model.locks import ReadWriteLock
from nextwave.model.recommender import Recommender
from nextwave.server.mirror import Mirror
from nextwave.server.rehearsal import rehearse
from nextwave.server.store import Add, Store, Unavailable

POLL = 0.2  # seconds between looks at what other replicas wrote
SILENCE = 10  # seconds without word from the database, after which it counts as away
BACKLOG = 10 * limits.BATCH  # changes; more are fitted afresh, as an update would hold up questions
SLOW_QUESTIONS = 4  # at once; each may need memory in proportion to the log

logger = logging.getLogger("nextwave")


@dataclass(frozen=True)
class Write:
    """Rows for a method of `Transaction`. Writes that differ only in rows can share a commit."""

    apply: Add
    rows: list[tuple]
    table: Callable[[list[tuple]], Any]  # turns rows into what `apply` takes
    done: Future[None] = field(default_factory=Future)


@dataclass(frozen=True)
class _Commit:
    """Writes that are in the store, and wait for the model to reflect them."""

    writes: list[Write]
    head: int
    erased: bool

    def shows_in(self, mirror: Mirror) -> bool:
        return not mirror.stuck and self.head <= (mirror.fitted if self.erased else mirror.head)


class Replica:
    def __init__(self, store: Store, horizon: Duration | None) -> None:
        self.store, self.horizon = store, horizon
        self.mirror = Mirror(store, horizon)
        rehearse(self.model)
        self._next: Future[Mirror] | None = None
        self._writes: queue.SimpleQueue[Write | None] = queue.SimpleQueue()  # None only wakes
        self._commits: list[_Commit] = []
        # An update that waits for a slow question holds off all new ones, and so the event loop.
        # With this lock it waits outside the model.
        self._slow = ReadWriteLock()
        self._askers = ThreadPoolExecutor(SLOW_QUESTIONS, "nextwave-asker")
        self._fitter = ThreadPoolExecutor(1, "nextwave-fitter")
        self._calling, self._failing, self._open = math.inf, False, True
        self._thread = threading.Thread(target=self._run, name="nextwave-writer", daemon=True)
        self._thread.start()

    @property
    def model(self) -> Recommender:
        return self.mirror.model

    @property
    def silent(self) -> bool:
        """Whether a call to the database hangs."""
        return time.monotonic() - self._calling > SILENCE

    @property
    def connected(self) -> bool:
        return not self._failing and not self.silent

    def slowly[Answer](self, ask: Callable[[], Answer]) -> Future[Answer]:
        """Ask, on another thread, a question that may take long."""
        return self._askers.submit(self._slow.reading()(ask))

    def submit(self, write: Write) -> Future[None]:
        """The future is done once the write is committed, and the model reflects it."""
        self._writes.put(write)
        return write.done

    def close(self) -> None:
        self._open = False
        self._writes.put(None)
        self._thread.join(SILENCE)
        for pool in (self._askers, self._fitter):
            pool.shutdown(wait=False, cancel_futures=True)

    def _run(self) -> None:
        while self._open:
            waiting: list[Write | None] = []
            with suppress(queue.Empty):
                waiting.append(self._writes.get(timeout=POLL))
                while sum(len(w.rows) for w in waiting if w) < limits.BATCH:
                    waiting.append(self._writes.get_nowait())
            writes = [w for w in waiting if w and w.done.set_running_or_notify_cancel()]
            for _, alike in groupby(writes, lambda write: (write.apply, write.table)):
                self._commit(list(alike))
            self._settle()

    def _commit(self, writes: list[Write]) -> None:
        self._calling = time.monotonic()
        try:
            table = writes[0].table([*write.rows for write in writes])
            with self.store.writing() as transaction:
                writes[0].apply(transaction, table)
            self._commits.append(_Commit(writes, transaction.head, transaction.erased))
        except Exception as error:
            for write in writes:
                write.done.set_exception(error)

    def _settle(self) -> None:
        """Catch up, and answer the writes that the model now reflects."""
        commits, self._commits = self._commits, []
        try:
            self._catch_up()
        except Exception as error:
            if not self._failing:
                trace = not isinstance(error, Unavailable)
                logger.warning("%s. Questions are still answered.", error, exc_info=trace)
            self._failing = True
            for write in (*commit.writes for commit in commits):
                write.done.set_exception(error)
        else:
            if self._failing:
                logger.warning("The database is back.")
            self._failing = False
            for commit in commits:
                if not commit.shows_in(self.mirror):
                    self._commits.append(commit)
                    continue
                for write in commit.writes:
                    write.done.set_result(None)
        self._calling = math.inf

    def _catch_up(self) -> None:
        if self._next and self._next.done():
            ready, self._next = self._next, None
            self._switch(ready.result())
        mirror, self._calling = self.mirror, time.monotonic()
        if (behind := self.store.head() - mirror.head) > BACKLOG:
            mirror.stuck = True
        if behind and not mirror.stuck:
            changes = self.store.changes(mirror.head)
            self._calling = math.inf  # what follows may take long, but the database is not to blame
            mirror.stuck = not mirror.takes(changes)
            if not mirror.stuck:
                with self._slow.writing():
                    mirror.follow(changes)
        if mirror.due and not self._next:
            self._next = self._fitter.submit(Mirror, self.store, self.horizon)
            self._next.add_done_callback(lambda _: self._writes.put(None))

    def _switch(self, fresh: Mirror) -> None:
        """Answer from a new fit, once it has all that the old one had."""
        self._calling = time.monotonic()
        changes = self.store.changes(fresh.head)
        self._calling = math.inf
        if fresh.takes(changes):
            fresh.follow(changes)
        else:  # writes outran the fit, so they wait for this one
            fresh = Mirror(self.store, self.horizon)
        self.mirror = fresh
