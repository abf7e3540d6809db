"""The schema, and the little that differs between SQLite and PostgreSQL.

Frames go in and come out as JSON, many rows to a statement. That is quick in bulk, and the
database does its work without taking Python's lock from the questions once for each row.
"""

from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa
from pydantic_core import from_json

from nextwave.columns import AVAILABLE, ITEM, TAG, TITLE, USER
from nextwave.errors import NextwaveError

VERSION = 1
CHUNK = 50_000  # rows to a statement, which keeps its JSON well below either database's 1 GB
_PATIENCE = 5  # seconds for a connection to be made, or for SQLite's lock to come free
_SCHEMA_LOCK = 0x6E657874  # "next": PostgreSQL's advisory lock for replicas that start together
_TYPES = {int: pl.Int64, str: pl.String, bool: pl.Boolean}

_schema = sa.MetaData()
_Number = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # SQLite's row id, if it is the key


def _table(name: str, primary: str, *constraints: Any, **types: Any) -> sa.Table:
    columns = (
        sa.Column(n, type_, primary_key=n == primary, index=n == "serial" != primary)
        for n, type_ in types.items()
    )
    table = sa.Table(f"nextwave_{name}", _schema, *columns, *constraints)
    table.c[primary].autoincrement = False
    return table


# `serial` numbers the rows of all tables in the order of their commits, and `head` is the last.
# `key` is a fingerprint. No text is indexed, so neither its length nor a collation matters.
# `time` is in microseconds since 1970, or in millionths of a step.
_ROW = {"serial": _Number, "key": _Number}
state = _table("state", "version", version=sa.Integer, head=_Number, steps=sa.Boolean)
events = _table(
    "events",
    "serial",
    sa.UniqueConstraint("time", "key"),
    **_ROW,
    **{USER: sa.Text, ITEM: sa.Text, "time": _Number},
)
items = _table("items", "key", **_ROW, **{ITEM: sa.Text, TITLE: sa.Text, AVAILABLE: sa.Boolean})
tags = _table("tags", "key", **_ROW, **{ITEM: sa.Text, TAG: sa.Text, "time": _Number})
deletions = _table("deletions", "key", **_ROW, time=_Number)
imports = _table("imports", "key", **_ROW)

_LATER = "CASE WHEN excluded.time > old.time THEN excluded.time ELSE old.time END"
_RENEW = "(key) DO UPDATE SET serial = excluded.serial,"
_ON_CONFLICT = {
    items: f"""{_RENEW} title = coalesce(excluded.title, old.title),
        available = coalesce(excluded.available, old.available)""",
    tags: f"""{_RENEW} time = excluded.time
        WHERE old.time IS NOT NULL AND coalesce(excluded.time < old.time, true)""",
    deletions: f"{_RENEW} time = {_LATER}",
}


def engine_for(db: str) -> sa.Engine:
    """An engine for a PostgreSQL URL, a SQLite URL or the path of a SQLite file."""
    try:
        url = sa.make_url(db) if "://" in db else sa.URL.create("sqlite", database=db)
    except sa.exc.ArgumentError, ValueError:
        url = sa.URL.create("unreadable")
    if (
        url.get_backend_name() in ("postgres", "postgresql")
        and "@" not in f"{url.host}{url.database}"
    ):
        # The kernel gives up on a silent peer, so that a lost network ends in a new connection.
        silence = {"keepalives_idle": _PATIENCE, "tcp_user_timeout": 3000 * _PATIENCE}
        options = {"connect_timeout": _PATIENCE, "client_encoding": "utf8", **silence}
        url = url.update_query_dict({k: str(v) for k, v in options.items() if k not in url.query})
        url = url.set(drivername="postgresql+psycopg")
        # A replica that hangs in a transaction must not hold up the others for ever.
        setup = ["SET idle_in_transaction_session_timeout = '30s'", "SET jit = off"]
    elif url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        path = Path(str(url.database)).expanduser()
        try:
            path.touch(0o600)  # it will hold personal data
        except OSError as error:
            raise NextwaveError(f"Cannot open the database file: {error.strerror}.", "db") from None
        url = sa.URL.create("sqlite", database=str(path), query={"timeout": str(_PATIENCE)})
        setup = [f"PRAGMA {p}" for p in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=1")]
        setup.append(f"PRAGMA journal_size_limit={1 << 24}")  # or it stays as large as an import
    else:
        cure = "In a password, write @ as %40 and / as %2F."
        raise NextwaveError(f"db must be a file or postgresql://USER@HOST/NAME. {cure}", "db")
    engine = sa.create_engine(url, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def prepare(connection: Any, _: Any) -> None:
        for statement in setup:
            connection.execute(statement)
        connection.commit()

    return engine


def create_schema(db: sa.Connection) -> None:
    lock = f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})"
    db.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite(db) else lock)
    if not sa.inspect(db).has_table(state.name):
        _schema.create_all(db)
        db.execute(state.insert().values(version=VERSION, head=0))
    if (found := db.scalar(sa.select(state.c.version))) != VERSION:
        message = f"The database has schema version {found}, and this nextwave reads {VERSION}."
        raise NextwaveError(f"{message} Upgrade nextwave.", "db")


def is_sqlite(db: sa.Connection) -> bool:
    return db.dialect.name == "sqlite"


def insert(db: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> None:
    """Add rows that have distinct keys, or merge them with the rows that are there."""
    names = [str(column.name) for column in table.c]
    if is_sqlite(db):
        cells = ", ".join(f"json_extract(value, '$.{name}')" for name in names)
        source = f"SELECT {cells} FROM json_each(:rows) WHERE true"
    else:
        source = f"SELECT * FROM json_populate_recordset(NULL::{table}, CAST(:rows AS json))"
    conflict = _ON_CONFLICT.get(table, "DO NOTHING")
    statement = sa.text(f"INSERT INTO {table} AS old {source} ON CONFLICT {conflict}")
    db.execute(statement, {"rows": rows[names].write_json()})


def select(db: sa.Connection, table: sa.Table, names: list[str], where: str) -> pl.DataFrame | None:
    """Some columns of the rows that meet a condition; None if there are none."""
    gather = "json_group_array({})" if is_sqlite(db) else "CAST(json_agg({}) AS text)"
    types = {name: _TYPES[table.c[name].type.python_type] for name in names}
    # SQLite has no booleans, so they travel as numbers.
    cells = (f"CAST({name} AS integer)" if types[name] == pl.Boolean else name for name in names)
    query = f"SELECT count(*), {', '.join(map(gather.format, cells))} FROM {table} WHERE {where}"
    count, *arrays = db.exec_driver_sql(query).one()
    if not count:
        return None
    columns = zip(names, map(from_json, arrays))
    return pl.DataFrame([pl.Series(n, cells, types[n], strict=False) for n, cells in columns])
