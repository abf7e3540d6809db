"""A partitioned log, cleaned a piece at a time by `read_events`.

`read_events` decides some things from content: which column is which, the type of the ids, the
unit of an epoch, the order of day and month. So each piece is read behind the same sample of the
whole log, and must make the same of that sample.
"""

import glob
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import dask.dataframe
import pandas as pd
import polars as pl
from dask.delayed import delayed

from nextwave.atomic import replacing
from nextwave.cluster.jobs import Job
from nextwave.columns import ID_OF_SIDE, TIME
from nextwave.errors import NextwaveError
from nextwave.sources import event_columns, read_events
from nextwave.sources.memory import from_memory
from nextwave.sources.opening import _files_in
from nextwave.sources.options import asking

SAMPLE_ROWS = 2000
_ROW = re.compile(r"Row ([\d,]+)( \(and .*? more\))?")  # how `read_events` points at a fault

_levels: ContextVar[list[int] | None] = ContextVar("levels", default=None)
log = logging.getLogger("nextwave")


class Events(NamedTuple):
    files: list[Path]  # Arrow files of events as `read_events` gives them
    schema: pl.Schema  # one that holds them all
    size: int


class Part(NamedTuple):
    file: Path
    name: str  # for messages
    fixed: dict[str, str]  # the columns that its folders add, as in `day=2024-03-01/`


class Piece(NamedTuple):
    part: Part
    rows: range

    def scan(self) -> pl.LazyFrame:
        whole = pl.scan_parquet(self.part.file, glob=False, hive_partitioning=False)
        own = whole.collect_schema()
        fixed = {name: pl.lit(value) for name, value in self.part.fixed.items() if name not in own}
        stretch = whole.slice(self.rows.start, self.rows.stop - self.rows.start)
        return stretch.gather_every(self.rows.step).with_columns(**fixed)


class Sample(NamedTuple):
    pieces: list[Piece]
    rows: pl.DataFrame


def clean(job: Job, source: Any, options: dict[str, Any]) -> Events:
    pieces = _pieces(job, _parts(job, source))
    total = sum(len(piece.rows) for piece in pieces)
    thinned = [Piece(part, rows[:: max(1, total // SAMPLE_ROWS)]) for part, rows in pieces]
    samples = job.run("Sampling", (delayed(_collect)(piece) for piece in thinned))
    sample = Sample(thinned, pl.concat(samples, how="diagonal_relaxed"))
    columns = event_columns(sample.rows, **options)
    log.info("Took %r as the user, %r as the item, %r as the time.", *columns)

    files = [job.scratch / f"events.{number}" for number in range(len(pieces))]
    shared = delayed(sample, traverse=False)
    tasks = (delayed(_clean)(piece, shared, options, file) for piece, file in zip(pieces, files))
    sizes, empties, flaws = zip(*job.run("Reading", tasks))
    if lost := total - sum(sizes):
        reasons = "lack a user, an item or a time" + ", or fail a condition" * ("where" in options)
        level = logging.WARNING if any(flaws) else logging.INFO
        log.log(level, "Left out %s of %s rows, which %s.", f"{lost:,}", f"{total:,}", reasons)
    if lost == total:
        raise NextwaveError("The log gives no events. Check its columns and the conditions.")
    shapes = [shape for size, shape in zip(sizes, empties) if size]
    if len({shape[TIME].dtype.is_numeric() for shape in shapes}) > 1:
        raise _discord("The log")
    schema = pl.concat(shapes, how="vertical_relaxed").schema
    return Events([file for size, file in zip(sizes, files) if size], schema, total - lost)


def _parts(job: Job, source: Any) -> list[Part]:
    if isinstance(source, dask.dataframe.DataFrame):  # it is read twice, but computed once
        files = (job.scratch / f"source.{number}" for number in count())
        kept = job.run("Computing", map(delayed(_keep), source.to_delayed(), files))
        return [Part(file, f"Partition {number}", {}) for number, file in enumerate(kept)]
    if not isinstance(source, str | PathLike):
        raise NextwaveError("A cluster reads a Parquet folder or a Dask DataFrame.", "source")
    root = Path(source).expanduser().absolute()
    matches = [root] if root.exists() else map(Path, glob.glob(str(root), recursive=True))  # noqa: PTH207
    if not (found := sorted({file for match in matches for file in _files_in(match)})):
        raise NextwaveError(f"There is no file at {str(source)!r}. Check the path.", "source")
    return [Part(file, str(file), _fixed(file, root)) for file in found]


def _fixed(file: Path, root: Path) -> dict[str, str]:
    folders = (name.partition("=") for name in file.parent.parts if name not in root.parts)
    return {column: unquote(value) for column, _, value in folders if value}


def _keep(partition: pd.DataFrame, file: Path) -> Path:
    with replacing(file) as draft:
        from_memory(partition).rows.sink_parquet(draft)
    return file


def _pieces(job: Job, parts: list[Part]) -> list[Piece]:
    measures = job.run("Listing", (delayed(_measure)(part.file) for part in parts))
    if not (filled := [(part, n, names) for part, (n, names) in zip(parts, measures) if n]):
        raise NextwaveError("The log has no rows. Check the export.", "source")
    first, _, usual = filled[0]
    for part, _, columns in filled:
        if not (columns <= usual or columns >= usual):
            message = f"{first.name} and {part.name} differ in their columns. Name one log's files."
            raise NextwaveError(message, "source")
    return [
        Piece(part, range(size)[start : start + job.piece])
        for part, size, _ in filled
        for start in range(0, size, job.piece)
    ]


def _measure(file: Path) -> tuple[int, set[str]]:
    try:
        rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        return rows.select(pl.len()).collect().item(), set(rows.collect_schema())
    except (OSError, pl.exceptions.PolarsError) as error:
        message = (
            f"A worker cannot read {file}. A cluster needs whole Parquet files that it can see."
        )
        raise NextwaveError(message, "source") from error


def _collect(piece: Piece) -> pl.DataFrame:
    return piece.scan().collect()


def _clean(piece: Piece, sample: Sample, options: dict, file: Path) -> tuple[int, Any, bool]:
    """Write the piece's events. Return their number, their types, and whether rows were flawed."""
    both = pl.concat([sample.rows.lazy(), piece.scan()], how="diagonal_relaxed")
    with _located([*sample.pieces, piece]), _overheard() as levels:
        alone, together = read_events(sample.rows, **options), read_events(both, **options)
    as_text = pl.col(ID_OF_SIDE).cast(pl.String)  # whole numbers and text can share a column
    if together[: len(alone)].select(as_text, TIME).rows() != alone.select(as_text, TIME).rows():
        raise _discord(piece.part.name)
    events = together.slice(len(alone))
    with replacing(file) as draft:
        events.write_ipc(draft)
    return len(events), events.clear(), logging.WARNING in levels


def _discord(name: str) -> NextwaveError:
    return asking("time_format", f"{name} has times that can be read in two ways.", "Settle it")


@contextmanager
def _located(pieces: list[Piece]) -> Iterator[None]:
    """Turn a row of these pieces, read end to end, into the row of a file in any message."""
    try:
        yield
    except NextwaveError as error:
        if found := _ROW.match(str(error)):
            row = int(found[1].replace(",", "")) - 1
            for part, rows in pieces:
                if row < len(rows):
                    place = f"{part.name}, row {rows[row] + 1:,}"
                    raise NextwaveError(place + str(error)[found.end() :], error.field) from None
                row -= len(rows)
        raise


@contextmanager
def _overheard() -> Iterator[list[int]]:
    """Hold back this thread's messages, which count one piece alone, and note their levels."""
    log.addFilter(_passes)
    levels: list[int] = []
    token = _levels.set(levels)
    try:
        yield levels
    finally:
        _levels.reset(token)


def _passes(record: logging.LogRecord) -> bool:
    if (levels := _levels.get()) is not None:
        levels.append(record.levelno)
    return levels is None
