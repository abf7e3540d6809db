"""Any source, as a table."""

import glob
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources.database import read_database
from nextwave.sources.files import read_file, read_stream
from nextwave.sources.memory import from_memory
from nextwave.sources.options import Options, listing
from nextwave.sources.table import Table

_URL = re.compile(r"([a-z][\w+]+):/", re.I)  # two letters or more, unlike a Windows drive
_REMOTE = {"http", "https", "ftp", "file", "s3", "gs", "az", "abfs", "hdfs", "hf"}
_PASSWORD = re.compile(r"(?<=:)[^\\]*(?=@)|(?<=password=).*|(?<=pwd=).*", re.I)


def open_table(source: Any, options: Options, tuple_names: Sequence[str]) -> Table:
    if isinstance(source, str | os.PathLike):
        table = replace(_named(source, options), stored=True)
    elif hasattr(source, "readline"):
        table = replace(read_stream(source, options), stored=True)
    else:
        table = from_memory(source, tuple_names)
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
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path raises on names such as "~$a.xlsx"
    if name and os.path.exists(path):  # noqa: PTH110 - and on names that are too long
        files = _files_in(path)
    else:
        matches = sorted(glob.glob(str(path), recursive=True)) if name else []  # noqa: PTH207
        files = list(dict.fromkeys(file for match in matches for file in _files_in(Path(match))))
    if not files:
        shown = _PASSWORD.sub("***", name[:500])
        raise NextwaveError(f"There is no file at {shown!r}. Check the path.")
    return read_file(path, options) if files == [path] else _joined(files, path, options)


def _files_in(path: Path) -> list[Path]:
    """A file, or those in a folder, but for hidden ones and markers such as _SUCCESS."""
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    files = (f for f in files if not any(p[0] in "._" for p in f.relative_to(path).parts))
    found = list(files)
    return [file for file in found if file.suffix.lower() in (".parquet", ".pq")] or found


def _joined(files: list[Path], root: Path, options: Options) -> Table:
    """The parts of one log. Folders named `column=value` add that column, as in Hive."""
    tables = {file: read_file(file, options) for file in files}
    tables = {file: t for file, t in tables.items() if t.rows.head(1).collect().height} or tables
    (first, table), parts = next(iter(tables.items())), []
    names = table.rows.collect_schema().names()
    for file, part in tables.items():
        own = part.rows.collect_schema().names()
        if not (set(own) <= set(names) or set(own) >= set(names)):
            raise NextwaveError(
                f"{first.name!r} has the columns {listing(names)}, but {file.name!r} has "
                f"{listing(own)}. Name one file, or a pattern that matches only parts of one log."
            )
        folders = (name.partition("=") for name in file.parent.parts if name not in root.parts)
        hive = {k: pl.lit(unquote(v)) for k, _, v in folders if v and k not in own}
        parts.append(part.rows.with_columns(**hive))
    text = any(part.text for part in tables.values())
    return Table(pl.concat(parts, how="diagonal_relaxed"), named=table.named, text=text)
