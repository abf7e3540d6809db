"""A table or a query in a SQL database, which is only ever read."""

import re
import sqlite3
from pathlib import Path

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.extras import needing
from nextwave.sources.memory import from_columns
from nextwave.sources.options import Options, asking, first_line, listing, quoted
from nextwave.sources.parts import stacked
from nextwave.sources.table import Table

with needing("sql"):
    import sqlalchemy as sa

_BATCH_ROWS = 100_000  # rows are Python objects only this many at a time
_CONNECT_SECONDS = "10"
_SELECT = re.compile(r"(\s|\(|--[^\n]*\n|/\*.*?\*/)*+(select|with|values|table)\b", re.I | re.S)


def read_database(address: str | Path, options: Options) -> Table:
    """`address` is a SQLAlchemy URL, or the path of a SQLite file."""
    if options.query and options.table:
        raise asking("query", "Both a table and a query were given.", "Name the table only")
    if options.query and not _SELECT.match(options.query):
        raise asking("query", "nextwave only reads from a database.", "Give a SELECT")
    url = _url(address)
    try:
        with _engine(url).connect() as connection:
            connection.execution_options(postgresql_readonly=True)
            streaming = {"stream_results": True, "no_parameters": True}
            if options.query:
                result = connection.exec_driver_sql(options.query, execution_options=streaming)
            else:
                select = sa.select(sa.text("*")).select_from(_table(connection, options.table))
                result = connection.execute(select, execution_options={"stream_results": True})
            names = list(result.keys())
            parts = [from_columns(names, zip(*rows)) for rows in result.partitions(_BATCH_ROWS)]
    except (sa.exc.SQLAlchemyError, ImportError) as error:
        reason = str(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            reason = reason.replace(secret, "***")
        message = f"The database cannot be read: {first_line(reason)}. Check the URL and the query."
        raise NextwaveError(message) from None
    return Table(stacked(part.lazy() for part in parts or [pl.DataFrame()]), sql=True)


def _url(address: str | Path) -> sa.URL:
    if isinstance(address, Path):
        return sa.URL.create("sqlite", database=str(address))
    try:
        url = sa.make_url(re.sub("^postgres(ql)?://", "postgresql+psycopg://", address))
    except sa.exc.ArgumentError, ValueError:
        url = None
    # After a bare @ or / in a password, the rest of it would be shown as the host or the database.
    if url is None or (url.host and "@" in f"{url.host}{url.database}"):
        raise NextwaveError(
            "The database URL is malformed. Write postgresql://user:password@host/database, "
            "with %40 for an @ in the password."
        )
    return url


def _engine(url: sa.URL) -> sa.Engine:
    if url.get_backend_name() == "sqlite":
        path = Path((url.database or "").removeprefix("file:")).expanduser()
        if not path.is_file():
            raise NextwaveError(f"There is no SQLite file {str(path)!r}. Check the path.")
        uri = f"{path.resolve().as_uri()}?mode=ro"
        return sa.create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=sa.NullPool
        )
    if url.drivername == "postgresql+psycopg" and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": _CONNECT_SECONDS})
    return sa.create_engine(url, poolclass=sa.NullPool)


def _table(connection: sa.Connection, name: str | None) -> sa.TableClause:
    inspector = sa.inspect(connection)
    names = inspector.get_table_names() + inspector.get_view_names()
    if name is None and len(names) == 1:
        name = names[0]
    if name is None:
        raise asking("table", f"The database has these tables: {listing(names) or 'none'}.")
    schema, _, bare = ("", "", name) if name in names else name.rpartition(".")
    if not inspector.has_table(bare, schema or None):
        raise asking("table", f"There is no table {quoted(name)}, only {listing(names)}.")
    return sa.table(bare, schema=schema or None)
