"""A partitioned log, cleaned a piece at a time.

The reader decides some things from content: which column is which, the type of the ids, the unit
of an epoch, the order of day and month. So each piece is read behind the same sample of the whole
log, and must make the same of that sample.
"""

from collections import Counter
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import dask.dataframe
import pandas as pd
import polars as pl
from dask.delayed import delayed

from nextwave.atomic import replacing
from nextwave.cluster.jobs import Job, leave
from nextwave.columns import ID_OF_SIDE, TIME
from nextwave.errors import NextwaveError
from nextwave.sources.memory import from_memory
from nextwave.sources.options import asking
from nextwave.sources.parts import Part, check_alike, parts_at, stacked
from nextwave.sources.reading import read_piece
from nextwave.sources.table import Origin, Table

SAMPLE_ROWS = 2000


class Events(NamedTuple):
    files: list[Path]  # Arrow files of events as `read_events` gives them
    schema: pl.Schema  # one that holds them all
    size: int


class Piece(NamedTuple):
    part: Part
    rows: range

    @property
    def origin(self) -> Origin:
        return self.part.name, range(self.rows.start + 1, self.rows.stop + 1, self.rows.step)

    def scan(self) -> pl.LazyFrame:
        stretch = _scan(self.part.file).slice(self.rows.start, self.rows.stop - self.rows.start)
        return self.part.completed(stretch.gather_every(self.rows.step))


def clean(job: Job, source: Any, options: dict[str, Any]) -> Events:
    pieces = _pieces(job, _parts(job, source))
    stride = max(1, sum(len(piece.rows) for piece in pieces) // SAMPLE_ROWS)
    thinned = [Piece(part, rows[::stride]) for part, rows in pieces]
    samples = job.run("Sampling", (delayed(_collect)(piece) for piece in thinned))
    rows = stacked(each.lazy() for each in samples).collect().lazy()
    sample = Table(rows, origins=[piece.origin for piece in thinned])
    whole = read_piece(sample, **options)

    files = [job.scratch / f"events.{number}" for number in range(len(pieces))]
    shared = delayed(sample, traverse=False)
    tasks = (delayed(_clean)(piece, shared, options, file) for piece, file in zip(pieces, files))
    sizes, empties, losses = zip(*job.run("Reading", tasks))
    whole.left_out = sum(losses, Counter())
    whole.announce()
    whole.warn()
    if not (shapes := [shape for size, shape in zip(sizes, empties) if size]):
        raise NextwaveError("The log gives no events. Check its columns and the conditions.")
    if len({shape[TIME].dtype.is_numeric() for shape in shapes}) > 1:
        raise _discord("The log")
    schema = pl.concat(shapes, how="vertical_relaxed").schema
    return Events([file for size, file in zip(sizes, files) if size], schema, sum(sizes))


def _parts(job: Job, source: Any) -> list[Part]:
    if isinstance(source, dask.dataframe.DataFrame):  # it is read twice, but computed once
        files = (job.scratch / f"source.{number}" for number in count())
        kept = job.run("Computing", map(delayed(_keep), source.to_delayed(), files))
        return [Part(file, f"Partition {number}", {}) for number, file in enumerate(kept)]
    if not isinstance(source, str | PathLike):
        raise NextwaveError("A cluster reads a Parquet folder or a Dask DataFrame.", "source")
    return parts_at(source)


def _keep(partition: pd.DataFrame, file: Path) -> Path:
    with replacing(file) as draft:
        from_memory(partition).rows.sink_parquet(draft)
    return file


def _pieces(job: Job, parts: list[Part]) -> list[Piece]:
    measures = job.run("Listing", (delayed(_measure)(part.file) for part in parts))
    if not (filled := [(part, n, names) for part, (n, names) in zip(parts, measures) if n]):
        raise NextwaveError("The log has no rows. Check the export.", "source")
    check_alike({part.name: names for part, _, names in filled})
    return [
        Piece(part, range(size)[start : start + job.piece])
        for part, size, _ in filled
        for start in range(0, size, job.piece)
    ]


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def _measure(file: Path) -> tuple[int, list[str]]:
    try:
        return _scan(file).select(pl.len()).collect().item(), _scan(file).collect_schema().names()
    except (OSError, pl.exceptions.PolarsError) as error:
        cure = "A cluster needs whole Parquet files that it can see"
        raise NextwaveError(f"A worker cannot read {file}. {cure}.", "source") from error


def _collect(piece: Piece) -> pl.DataFrame:
    return piece.scan().collect()


def _clean(piece: Piece, sample: Table, options: dict, file: Path) -> tuple[int, Any, Counter]:
    """Write the piece's events. Return their number, their types, and what was left out."""
    both = Table(stacked([sample.rows, piece.scan()]), origins=[*sample.origins, piece.origin])
    alone, together = read_piece(sample, **options), read_piece(both, **options)
    expected, events = alone.frame(), together.frame()
    as_text = pl.col(ID_OF_SIDE).cast(pl.String)  # whole numbers and text can share a column
    again = events.head(len(expected))
    if again.select(as_text, TIME).rows() != expected.select(as_text, TIME).rows():
        raise _discord(piece.part.name)
    events = events.slice(len(expected))
    leave(events, file)
    return len(events), events.clear(), together.left_out - alone.left_out


def _discord(name: str) -> NextwaveError:
    return asking("time_format", f"{name} has times that can be read in two ways.", "Settle it")
