"""Ids into codes, a piece at a time, in the order of first appearance that `Log.of` gives."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from dask.delayed import Delayed, delayed

from nextwave.cluster.jobs import Job, leave
from nextwave.cluster.reading import Events
from nextwave.columns import ID_OF_SIDE, TIME
from nextwave.events.clock import Clock
from nextwave.events.ids import Ids, in_order_of_appearance

FAN_IN = 4  # files merged by one task, which may keep the text of them all in memory

Read = Callable[[Path], pl.DataFrame]


def coded(job: Job, events: Events, clock: Clock, then: Callable) -> list[Delayed]:
    """`then` of each piece's events as numbers. The ids stay in the scratch folder, for `ids_in`.

    `then` runs in the same task, so that no Polars frame of events waits on a worker.
    """
    read = partial(_timed, events.schema, clock)
    tables = [delayed(_code_table)(_gathered(job, read, events.files, n)) for n in ID_OF_SIDE]
    return [delayed(_coded)(read, file, tables, then) for file in events.files]


def ids_in(folder: Path, name: str) -> Ids:
    return Ids(pl.read_ipc(folder / f"{name}.ids")["id"])


def _timed(schema: pl.Schema, clock: Clock, file: Path) -> pl.DataFrame:
    events = pl.read_ipc(file).cast(schema)
    return events.with_columns(pl.Series(TIME, clock.encode(events[TIME])))


def _gathered(job: Job, read: Read, files: list[Path], name: str) -> Path:
    """Merge first appearances in a tree of files. Dask cannot size Polars frames to spill them."""
    while len(files) > FAN_IN:
        groups = [files[start : start + FAN_IN] for start in range(0, len(files), FAN_IN)]
        files = [job.scratch / f"{name}.firsts.{len(groups)}.{n}" for n in range(len(groups))]
        job.run("Coding ids", map(partial(delayed(_write_firsts), read, name), groups, files))
        read = pl.read_ipc
    ids = job.scratch / f"{name}.ids"
    job.run("Coding ids", [delayed(_write_ids)(read, name, files, ids)])
    return ids


def _firsts(read: Read, name: str, files: list[Path]) -> pl.DataFrame:
    firsts: list[pl.DataFrame] = []
    for file in files:
        firsts = [pl.concat([*firsts, read(file).select(name, TIME)]).group_by(name).min()]
    return firsts[0]


def _write_firsts(read: Read, name: str, files: list[Path], file: Path) -> None:
    leave(_firsts(read, name, files), file)


def _write_ids(read: Read, name: str, files: list[Path], file: Path) -> None:
    leave(in_order_of_appearance(_firsts(read, name, files), name, TIME).select(id=name), file)


def _code_table(file: Path) -> pl.DataFrame:
    """Sorted, so that a piece looks up its own ids without hashing everyone's."""
    return pl.read_ipc(file).with_columns(code=pl.int_range(pl.len(), dtype=pl.Int32)).sort("id")


def _coded(read: Read, file: Path, tables: list[pl.DataFrame], then: Callable) -> Any:
    events = read(file)
    for name, table in zip(ID_OF_SIDE, tables):
        own = table[table["id"].search_sorted(events[name].unique().sort())]
        events = events.with_columns(events[name].replace_strict(own["id"], own["code"]))
    return then(events)
