"""Any source, as a table."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources.files import read_file, read_stream
from nextwave.sources.memory import from_memory
from nextwave.sources.options import Options, asking
from nextwave.sources.parts import Part, check_alike, parts_at, stacked
from nextwave.sources.table import Table
lazy from nextwave.sources.database import read_database

_URL = re.compile(r"([a-z][\w+]+):/", re.I)  # two letters or more, unlike a Windows drive
_REMOTE = {"http", "https", "ftp", "file", "s3", "gs", "az", "abfs", "hdfs", "hf"}


def open_table(source: Any, options: Options, tuple_names: Sequence[str]) -> Table:
    if isinstance(source, Table):
        table = source
    elif isinstance(source, str | os.PathLike):
        table = replace(_named(source, options), stored=True)
    elif hasattr(source, "readline"):
        table = replace(read_stream(source, options), stored=True)
    else:
        table = from_memory(source, tuple_names)
    if options.query and not table.sql:  # or rows that it was meant to leave out would stay
        raise asking("where", "A query needs a database, and this source is none.", "Choose rows")
    rows = table.rows
    while nested := [n for n, dtype in rows.collect_schema().items() if dtype == pl.Struct]:
        rows = rows.unnest(pl.selectors.by_name(nested), separator=".")
    return replace(table, rows=rows)


def _named(source: str | os.PathLike, options: Options) -> Table:
    name = os.fspath(source)
    if name == "-":
        return read_stream(getattr(sys.stdin, "buffer", sys.stdin), options)
    if url := _URL.match(name):
        if url[1].lower() in _REMOTE:
            raise NextwaveError("nextwave reads local files. Download this one, and give its path.")
        return read_database(name, options)
    parts = parts_at(name)
    if len(parts) == 1 and not parts[0].fixed:
        return replace(read_file(parts[0].file, options), name=parts[0].name)
    return replace(_joined(parts, options), name=name)


def _joined(parts: list[Part], options: Options) -> Table:
    tables, frames, origins = {}, [], []
    for part in parts:
        table = read_file(part.file, options)
        if size := table.rows.select(pl.len()).collect().item():
            tables[part.name] = table
            frames.append(part.completed(table.rows))
            origins.append((part.name, range(table.first_row, table.first_row + size)))
    if not tables:
        return table
    check_alike({name: table.rows.collect_schema().names() for name, table in tables.items()})
    named, text = all(t.named for t in tables.values()), any(t.text for t in tables.values())
    sql = all(t.sql for t in tables.values())
    return Table(stacked(frames), named=named, text=text, sql=sql, origins=origins)
