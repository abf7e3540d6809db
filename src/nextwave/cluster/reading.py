"""A partitioned log, cleaned a piece at a time by `read_events`.

`read_events` decides some things from content: which column is which, the unit of an epoch, the
type of the ids. So every piece is read together with the same sample of the whole log, and must
read that sample the same way. The sample's rows are real events, and repeats do no harm.
"""

import glob
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import dask.dataframe
import pandas as pd
import polars as pl
from dask.delayed import delayed

from nextwave.atomic import replacing
from nextwave.cluster.jobs import Job
from nextwave.errors import NextwaveError
from nextwave.sources import read_events

SAMPLE = 2000  # rows


class Events(NamedTuple):
    files: list[Path]  # Arrow files of events as `read_events` gives them
    schema: pl.Schema  # that holds them all
    size: int


class Piece(NamedTuple):
    file: Path
    start: int
    size: int

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.file, glob=False, hive_partitioning=True).slice(*self[1:])


def clean(job: Job, source: Any, options: dict[str, Any]) -> Events:
    files = _files(job, source)
    sizes = job.run("Listing", map(delayed(_size), files))
    pieces = [
        Piece(file, start, min(job.piece, size - start))
        for file, size in zip(files, sizes)
        for start in range(0, size, job.piece)
    ]
    if not pieces:
        raise NextwaveError("The log has no events.", "source")
    stride = max(1, sum(sizes) // SAMPLE)
    rows = job.run("Sampling", (delayed(_sample)(piece, stride) for piece in pieces))
    sample = delayed(pl.concat(rows, how="diagonal_relaxed"), traverse=False)
    files = [job.scratch / f"events.{number}" for number in range(len(pieces))]
    tasks = (delayed(_clean)(piece, sample, options, file) for piece, file in zip(pieces, files))
    sizes, shapes = zip(*job.run("Reading", tasks))
    return Events(files, pl.concat(shapes, how="vertical_relaxed").schema, sum(sizes))


def _files(job: Job, source: Any) -> list[Path]:
    if isinstance(source, dask.dataframe.DataFrame):  # computed once, though it is read twice
        files = (job.scratch / f"source.{number}" for number in count())
        return job.run("Computing", map(delayed(_keep), source.to_delayed(), files))
    if not isinstance(source, str | PathLike):
        raise NextwaveError("A cluster reads a Parquet folder or a Dask DataFrame.", "source")
    path = Path(source).expanduser().absolute()
    pattern = f"{glob.escape(str(path))}/**/[!_]*.parquet" if path.is_dir() else str(path)
    found = [path] if path.is_file() else sorted(map(Path, glob.glob(pattern, recursive=True)))
    if not found:
        raise NextwaveError(f"{source} holds no Parquet file. Check the path.", "source")
    return found


def _keep(partition: pd.DataFrame, file: Path) -> Path:
    with replacing(file) as draft:
        pl.from_pandas(partition, include_index=True).write_parquet(draft)
    return file


def _size(file: Path) -> int:
    try:
        return pl.scan_parquet(file, glob=False).select(pl.len()).collect().item()
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = f"A worker cannot read {file} as Parquet ({error})"
        raise NextwaveError(f"{cause}. A cluster needs Parquet on shared storage.") from error


def _sample(piece: Piece, stride: int) -> pl.DataFrame:
    return piece.scan().gather_every(stride).collect()


def _clean(
    piece: Piece, sample: pl.DataFrame, options: dict, file: Path
) -> tuple[int, pl.DataFrame]:
    known = read_events(sample, **options)
    events = read_events(
        pl.concat([sample, piece.scan().collect()], how="diagonal_relaxed"), **options
    )
    if not events.head(len(known)).equals(known):
        raise NextwaveError(f"{piece.file} reads differently from the rest of the log.", "source")
    with replacing(file) as draft:
        events.slice(len(known)).write_ipc(draft)
    return len(events) - len(known), events.clear()
