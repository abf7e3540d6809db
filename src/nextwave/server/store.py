"""The truth: events, titles, tags and deletions, numbered in the order of their commits.

Every write first locks the one row of `state`, and holds it until it commits. So whichever
transaction began first, numbers become visible in order, and a reader that remembers the last
number it saw can miss nothing.
"""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.errors import NextwaveError
from nextwave.events.clock import SECOND, Clock
from nextwave.progress import report
from nextwave.server import database
from nextwave.server.database import CHUNK, deletions, events, imports, items, state, tags

STAMPED = "stamped"  # marks the events that came with no time, and were given the server's
# Such an event is taken for a retry if it repeats a deleted one within this time.
RETRY_WINDOW = 86_400 * SECOND
_IMPORT_ROWS = 10 * CHUNK  # are fingerprinted at once, while the transaction stands idle

_LOCK = state.update().values(head=state.c.head).returning(state.c.head, state.c.steps)
_ADVANCE = state.update().values(head=sa.bindparam("last"), steps=sa.bindparam("counts_steps"))
_STATE = sa.select(state.c.head, state.c.steps)


class Unavailable(NextwaveError):
    """The database did not answer. The same request may work later."""


@dataclass(frozen=True)
class Changes:
    """What was added up to `head`, and whether anything from before was erased."""

    head: int
    erased: bool
    events: pl.DataFrame
    tags: pl.DataFrame | None
    items: pl.DataFrame | None


def now() -> int:
    return time.time_ns() // 1000


def fingerprints(texts: pl.Series) -> np.ndarray:
    """64 bits for each text, which differ between columns. Those of a pair are joined by xor."""
    kind, cells = texts.name.encode(), texts.to_list()
    known = {
        text: hashlib.blake2b(text.encode(), digest_size=8, person=kind).digest()
        for text in set(cells)
    }
    return np.frombuffer(b"".join(map(known.__getitem__, cells)), "<i8")


class Store:
    def __init__(self, db: str) -> None:
        self._engine = database.engine_for(db)
        with self._connected() as connection:
            database.create_schema(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All that is written inside is committed at the end, or none of it."""
        with self._connected() as db:
            transaction = Transaction(db, *db.execute(_LOCK).one())
            yield transaction
            db.execute(_ADVANCE, {"last": transaction.head, "counts_steps": transaction.steps})
        if transaction.erased and self._engine.name == "sqlite":
            with self._connected() as db:  # the write-ahead log still holds the erased pages
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def take_in(
        self, log: pl.DataFrame | None, tagged: pl.DataFrame | None, titled: pl.DataFrame | None
    ) -> None:
        """Import frames as the readers give them: all, or on an error none."""
        adds = Transaction.add_events, Transaction.add_tags, Transaction.add_items
        given = zip((log, tagged, titled), adds)
        files = [(*_prepared(rows), add) for rows, add in given if rows is not None and len(rows)]
        with self.writing() as transaction:
            for file in files:
                transaction.add_file(*file)

    def head(self) -> int:
        with self._connected() as db:
            return db.execute(_STATE).one().head

    def changes(self, after: int = 0) -> Changes:
        with self._connected() as db:
            head, steps = db.execute(_STATE).one()
            clock = Clock(bool(steps))

            def rows(table: sa.Table, *names: str) -> pl.DataFrame | None:
                ranges = (
                    f"serial > {start} AND serial <= {min(start + CHUNK, head)}"
                    for start in range(after, head, CHUNK)
                )
                parts = [database.select(db, table, list(names), where) for where in ranges]
                found = [part for part in parts if part is not None]
                return pl.concat(found) if found else None

            if (log := rows(events, USER, ITEM, "time")) is None:
                log = pl.DataFrame(schema={USER: pl.String, ITEM: pl.String, "time": pl.Int64})
            if len(log) == head - after:  # the usual case: every number went to an event
                return Changes(head, False, _decoded(log, clock), None, None)
            tagged = rows(tags, ITEM, TAG, "time")
            return Changes(
                head,
                rows(deletions, "key") is not None,
                _decoded(log, clock),
                None if tagged is None else _decoded(tagged, clock),
                rows(items, ITEM, TITLE, AVAILABLE),
            )

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]  # the lines after it may quote rows
            cause = cause.replace(self._engine.url.password or "\0", "***")
            raise Unavailable(f"Cannot use the database: {cause}", "db") from None


@dataclass
class Transaction:
    db: sa.Connection
    head: int
    steps: bool | None  # whether times are step numbers; the first time ever stored decides
    erased: bool = False

    def add_events(self, log: pl.DataFrame) -> None:
        """Add the events that are new, and were not deleted before."""
        users, adopted = fingerprints(log[USER]), fingerprints(log[ITEM])
        times, pairs = self._encoded(log[TIME]), users ^ adopted
        rows = pl.DataFrame({USER: log[USER], ITEM: log[ITEM], "key": pairs, "time": times})
        if deleted := self._deleted(np.concatenate([users, adopted])):
            keys = list(deleted)
            suspects = np.flatnonzero(np.isin(users, keys) | np.isin(adopted, keys))
            deleted |= self._deleted(pairs[suspects])
            stamped = log[STAMPED].to_numpy() if STAMPED in log else np.zeros(len(log), bool)
            kept = np.ones(len(log), bool)
            for row in suspects.tolist():
                own = [pairs[row]] if stamped[row] else [pairs[row], users[row], adopted[row]]
                moment = times[row] - RETRY_WINDOW * stamped[row]
                kept[row] = not any(moment <= deleted[key] for key in own if key in deleted)
            rows = rows.filter(kept)
        self._insert(events, rows)

    def add_items(self, rows: pl.DataFrame) -> None:
        """Set titles and availability. A missing value keeps the one from before."""
        rows = rows.group_by(ITEM).agg(pl.col(TITLE, AVAILABLE).drop_nulls().last())
        self._insert(items, rows.with_columns(key=fingerprints(rows[ITEM])))

    def add_tags(self, rows: pl.DataFrame) -> None:
        """Add tags, each from the earliest time it was given, or for all time if it has none."""
        times = pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        if TIME in rows and len(dated := rows[TIME].is_not_null().arg_true()):
            times.scatter(dated, self._encoded(rows[TIME].drop_nulls()))
        rows = rows.with_columns(key=fingerprints(rows[ITEM]) ^ fingerprints(rows[TAG]), time=times)
        self._insert(tags, rows.sort("time").unique("key", keep="first"))

    def delete(self, ids: pl.Series) -> None:
        """Erase users or items, by the series' name. Fingerprints stay, to know old events by."""
        gone = ids.unique().to_list()
        moment = now()
        if self.steps:
            moment = self.db.scalar(sa.select(sa.func.coalesce(sa.func.max(events.c.time), 0)))
        theirs = events.c[ids.name].in_(gone)
        # `moment` alone would let in a retry with no time, and an event dated ahead of the clock.
        recent = sa.select(events.c.key, events.c.time).where(
            theirs, events.c.time > moment - RETRY_WINDOW
        )
        marks = [(key, moment) for key in fingerprints(ids).tolist()]
        marks += [] if self.steps else map(tuple, self.db.execute(recent))
        marked = pl.DataFrame(marks, {"key": pl.Int64, "time": pl.Int64}, orient="row")
        self._insert(deletions, marked.group_by("key").max())
        for table in (events, items, tags):
            if ids.name in table.c:
                self.db.execute(table.delete().where(table.c[ids.name].in_(gone)))
        self.erased = True

    def add_file(self, key: np.ndarray, rows: pl.DataFrame, add: Add) -> None:
        """A file that was imported before is skipped, so that it undoes no later change."""
        if self.db.scalar(sa.select(imports.c.key).where(imports.c.key == key.item())) is not None:
            return
        if add is not Transaction.add_events:
            keys = fingerprints(rows[ITEM])
            rows = rows.filter(~np.isin(keys, list(self._deleted(keys))))
        for start in range(0, len(rows), _IMPORT_ROWS):
            add(self, rows.slice(start, _IMPORT_ROWS))
            report("Importing", min(start + _IMPORT_ROWS, len(rows)), len(rows))
        self._insert(imports, pl.DataFrame({"key": key}))

    def _encoded(self, times: pl.Series) -> np.ndarray:
        if self.steps is None and len(times):
            self.steps = Clock.of(times).steps
            if self.steps:  # deletions so far were dated by the calendar
                self.db.execute(
                    deletions.update().values(time=int(Clock(True).encode(times).max()))
                )
        return Clock(bool(self.steps)).encode(times)

    def _deleted(self, keys: np.ndarray) -> dict[int, int]:
        """When each of these fingerprints was deleted, if it was."""
        query = f"SELECT key, time FROM {deletions}"
        if len(keys) <= CHUNK:
            query += f" WHERE key IN ({', '.join(map(str, set(keys.tolist()))) or 'NULL'})"
        return dict(map(tuple, self.db.exec_driver_sql(query)))

    def _insert(self, table: sa.Table, rows: pl.DataFrame) -> None:
        first, self.head = self.head + 1, self.head + len(rows)
        rows = rows.hstack([pl.Series("serial", np.arange(first, self.head + 1))])
        for chunk in rows.iter_slices(CHUNK):
            database.insert(self.db, table, chunk)


Add = Callable[[Transaction, Any], None]


def _decoded(rows: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    stored = rows.drop_in_place("time")
    if stored.has_nulls():  # only then, since `fill_null` takes as long as a small commit
        times = clock.decode(stored.fill_null(0).to_numpy(), TIME).set(stored.is_null(), None)
    else:
        times = clock.decode(stored.to_numpy(), TIME)
    return rows.hstack([times])


def _prepared(rows: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """A file's fingerprint, and its rows in the order that lets the index grow at its end."""
    rows = rows.with_columns(pl.col(name).cast(pl.String) for name in (USER, ITEM) if name in rows)
    for column in rows.select(pl.col(pl.String)):
        if len(bad := column.filter(column.str.contains("\0", literal=True))):
            message = f"{column.name} {bad[0][:40]!r} holds a NUL character, which is not text."
            raise NextwaveError(f"{message} Remove it.", column.name)
    digest = hashlib.sha256()
    for chunk in rows.iter_slices(CHUNK):
        digest.update(chunk.write_csv().encode())
    return np.frombuffer(digest.digest(), "<i8", 1), rows.sort(TIME) if TIME in rows else rows
