"""Answers into a pipe or a file, a slice at a time."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs
lazy from xlsxwriter import Workbook

from nextwave import progress
from nextwave.atomic import replacing
from nextwave.cli.status import say, working
from nextwave.errors import NextwaveError
from nextwave.sources.options import row_count
from nextwave.sources.parts import parts_at

Slices = Iterable[pl.DataFrame]

EXCEL_ROWS = 1_048_575  # below the header
SECONDS = cs.duration().dt.total_seconds(fractional=True)
TEXT_IDS = cs.ends_with("_id").cast(pl.String)  # Excel and JavaScript round numbers past 2^53


def check(path: Path, sources: Iterable[object], suffixes: Iterable[str] = ()) -> None:
    """Refuse now a path that could not be written later, or that is one of the inputs."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise NextwaveError(
            f"Cannot tell what to write to {path}. End it in {', '.join(suffixes)}."
        )
    if path.exists() and not path.is_file():
        raise NextwaveError(f"{path} is a folder or a device. Name a file.")
    if not (folder := path.resolve().parent).is_dir():
        raise NextwaveError(f"The folder {path.parent} does not exist. Make it first.")
    if not os.access(folder, os.W_OK):
        raise NextwaveError(f"The folder {path.parent} is read-only. Write somewhere else.")
    if any(_feeds(path, str(source)) for source in sources if source):
        raise NextwaveError(
            f"{path} is an input of this command, or in its folder. Write somewhere else."
        )


def _feeds(path: Path, source: str) -> bool:
    """Whether reading `source` reads `path`, or would on the next run."""
    with suppress(OSError, ValueError):
        if source == "-":
            return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
        if (place := Path(os.path.expanduser(source))).is_dir():  # noqa: PTH111
            return path.resolve().is_relative_to(place.resolve())
        return any(path.samefile(part.file) for part in parts_at(source))
    return False


def write(slices: Slices, path: Path) -> None:
    """Write a file whole, or leave the earlier one."""
    with replacing(path) as draft:
        rows = WRITERS[path.suffix.lower()](slices, draft)
    say(f"Wrote {row_count(rows)} to {path}.")


def pipe(slices: Slices) -> None:
    _stream(slices, sys.stdout.buffer, _csv)
    sys.stdout.buffer.flush()


def _csv(rows: pl.DataFrame, first: bool, separator: str = ",") -> str:
    return rows.write_csv(include_header=first, separator=separator)


def _json(rows: pl.DataFrame, first: bool) -> str:
    return rows.with_columns(TEXT_IDS).write_ndjson()


def _stream(slices: Slices, file: BinaryIO, form: Callable[[pl.DataFrame, bool], str]) -> int:
    count = 0
    for index, rows in enumerate(slices):
        unwritten = memoryview(form(rows.with_columns(SECONDS), index == 0).encode())
        while unwritten:  # under `python -u`, standard output may take only a part
            unwritten = unwritten[file.write(unwritten) :]
        count += len(rows)
    return count


def _text(form: Callable[[pl.DataFrame, bool], str], slices: Slices, draft: Path) -> int:
    with draft.open("wb") as file:
        return _stream(slices, file, form)


def _parquet(slices: Slices, draft: Path) -> int:
    """Polars cannot append to Parquet, so slices wait on disk in the draft's folder."""
    parts, count = [], 0
    for index, rows in enumerate(slices):
        parts.append(draft.with_suffix(f".{index}"))
        rows.write_ipc(parts[-1], compression="lz4")
        count += len(rows)
    with working("Writing"):
        pl.scan_ipc(parts, glob=False).sink_parquet(draft)
    return count


def _workbook(slices: Slices, draft: Path) -> int:
    kept: list[pl.DataFrame] = []
    for rows in slices:
        kept.append(rows.with_columns(SECONDS, TEXT_IDS))
        if sum(map(len, kept)) > EXCEL_ROWS:
            message = f"A sheet holds {EXCEL_ROWS:,} rows, and this answer has more."
            raise NextwaveError(f"{message} Write .csv or .parquet, or lower -k.")
    rows = pl.concat(kept).fill_nan(None)
    options = {"constant_memory": True, "tmpdir": draft.parent, "nan_inf_to_errors": True}
    with working("Writing"), draft.open("wb") as file:
        book = Workbook(file, options)
        sheet = book.add_worksheet()
        # Left alone, `write` makes formulas and links of text that looks like them.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(rows.columns):
            sheet.set_column(column, column, 48 if name in ("title", "reason") else 16)
        sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows.iter_rows(), 1):
            sheet.write_row(number, 0, row)
            if number % 1000 == 0:
                progress.report("Writing", number, len(rows))
        book.close()
    return len(rows)


WRITERS: dict[str, Callable[[Slices, Path], int]] = {
    ".csv": partial(_text, _csv),
    ".tsv": partial(_text, partial(_csv, separator="\t")),
    ".parquet": _parquet,
    ".jsonl": partial(_text, _json),
    ".xlsx": _workbook,
}
