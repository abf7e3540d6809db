"""The arrays of `Log.of`, built a piece at a time by four shuffles.

The first brings each pair's events together, to keep the first. The others sort the adoptions into
the timeline and the two sides' traces. Their pieces are ranges of the whole sort key, so a popular
item or a crowded instant is split like anything else. Each file has one writer and appears whole,
so a task can run twice.
"""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
from dask.delayed import Delayed, delayed

from nextwave import limits
from nextwave.atomic import replacing
from nextwave.cluster import coding
from nextwave.cluster.jobs import Job, leave
from nextwave.cluster.paging import within_limit
from nextwave.cluster.reading import Events
from nextwave.columns import ID_OF_SIDE, ITEM, TIME, USER
from nextwave.errors import NextwaveError
from nextwave.events.clock import Clock
from nextwave.model.storage import mapped_bytes
from nextwave.traces.building import first_adoptions, spans_for, tie_order
from nextwave.traces.log import Log
from nextwave.traces.rows import ENTRY, Rows, View

TIMELINE = {TIME: np.int64, USER: np.int32, ITEM: np.int32}
SAMPLE_PER_PIECE = 100  # which evens out the pieces to about a tenth
COUNT_AT_ONCE = 1 << 20


def build(job: Job, events: Events, clock: Clock) -> None:
    """Leave the ids, the timeline and the traces in the job's scratch folder, for `built`."""
    folder, count = job.scratch, -(-events.size // job.piece)
    coded = coding.coded(job, events, clock, partial(_by_pair, count))
    files = [folder / f"adoptions.{piece}" for piece in range(count)]
    keep = partial(delayed(_keep_firsts), stride=max(1, job.piece // SAMPLE_PER_PIECE))
    sizes, samples = zip(*job.run("Finding adoptions", map(keep, _shuffled(coded, count), files)))
    _remove(events.files)
    if (size := sum(sizes)) > limits.ADOPTIONS:
        cause = f"The log has {size:,} adoptions, and a model holds at most {limits.ADOPTIONS:,}"
        raise NextwaveError(f"{cause}. Drop the oldest, or fit parts of it apart.")

    def sort(name: str, side: str | None, load: Callable, parts: Iterable) -> None:
        sample, count = _keys(pl.concat(samples), side).sort(), -(-size // job.piece)
        cuts = delayed(sample.gather(np.arange(1, count) * len(sample) // count), traverse=False)
        dealt = [delayed(_dealt)(load, part, side, cuts) for part in parts]
        pieces = enumerate(_shuffled(dealt, count, ticks=bool(side)))
        job.run(name, (delayed(_write_sorted)(piece, side, folder, n) for n, piece in pieces))
        arrays = [f"{side}.entries"] if side else TIMELINE
        job.run(name, (delayed(_join)(folder / array, count) for array in arrays))
        _remove(folder / f"{array}.{piece}" for array in arrays for piece in range(count))

    sort("Sorting by time", None, pl.read_ipc, files)
    _remove(files)
    for side, name in ((USER, "Sorting by user"), (ITEM, "Sorting by item")):
        sort(name, side, partial(_ticked, folder, job.piece), range(0, size, job.piece))


def built(folder: Path, clock: Clock) -> Log:
    """The log that `build` left, with its traces and timeline still on disk."""
    timeline, ids, rows = _timeline(folder), [], []
    for name in ID_OF_SIDE:
        ids.append(coding.ids_in(folder, name))
        lengths = np.zeros(len(ids[-1]), np.int64)
        for start in range(0, len(timeline[name]), COUNT_AT_ONCE):
            np.add.at(lengths, timeline[name][start : start + COUNT_AT_ONCE], 1)
        rows.append(Rows(spans_for(lengths), mapped_bytes(folder / f"{name}.entries").view(ENTRY)))
    return Log((ids[0], ids[1]), clock, View(rows[0], rows[1], *timeline.values()))


def _by_pair(count: int, events: pl.DataFrame) -> pd.DataFrame:
    events = _adoptions(events.select(list(TIMELINE)))  # or one much-repeated pair fills a piece
    return _addressed(events, _ties(events) % count)


def _keep_firsts(piece: pd.DataFrame, file: Path, stride: int) -> tuple[int, pl.DataFrame]:
    adoptions = _adoptions(pl.from_pandas(piece))
    leave(adoptions, file)
    return len(adoptions), adoptions.sample(-(-len(adoptions) // stride), seed=0)


def _adoptions(events: pl.DataFrame) -> pl.DataFrame:
    columns = (events[name].to_numpy(writable=True) for name in (USER, ITEM, TIME))
    return events[first_adoptions(*columns)]


def _ties(events: pl.DataFrame) -> np.ndarray:
    return tie_order(*(events[name].to_numpy(writable=True) for name in ID_OF_SIDE))


def _keys(adoptions: pl.DataFrame, side: str | None) -> pl.Series:
    """What orders the timeline, or one side's traces."""
    return adoptions.select(*filter(None, (side, TIME)), tie=_ties(adoptions)).to_struct()


def _dealt(load: Callable, part: Any, side: str | None, cuts: pl.Series) -> pd.DataFrame:
    adoptions = load(part)
    return _addressed(adoptions, cuts.search_sorted(_keys(adoptions, side)).to_numpy())


def _addressed(rows: pl.DataFrame, pieces: np.ndarray) -> pd.DataFrame:
    return rows.to_pandas().assign(piece=pieces.astype(np.int32))


def _shuffled(parts: list[Delayed], count: int, ticks: bool = False) -> list[Delayed]:
    """The rows of addressed parts, regrouped into `count` pieces."""
    types = TIMELINE | ({"tick": np.int32} if ticks else {}) | {"piece": np.int32}
    rows = dask.dataframe.from_delayed(parts, meta=list(types.items()), verify_meta=False)
    return rows.set_index("piece", divisions=[*range(count + 1)], shuffle_method="p2p").to_delayed()


def _write_sorted(piece: pd.DataFrame, side: str | None, folder: Path, number: int) -> None:
    rows = pl.from_pandas(piece)
    rows = rows[_keys(rows, side).arg_sort()]
    arrays = {name: rows[name].to_numpy() for name in TIMELINE}
    if side:
        fields = arrays[TIME], arrays[ITEM if side == USER else USER], rows["tick"].to_numpy()
        arrays = {f"{side}.entries": np.rec.fromarrays(fields, ENTRY)}
    for name, array in arrays.items():
        with replacing(folder / f"{name}.{number}") as draft:
            array.tofile(draft)


def _join(file: Path, count: int) -> None:
    """One task writes each array: on network storage, writers of one file can undo each other."""
    with replacing(file) as draft, draft.open("wb") as whole:
        for number in range(count):
            with Path(f"{file}.{number}").open("rb") as piece:
                shutil.copyfileobj(piece, whole)


@within_limit()
def _ticked(folder: Path, size: int, start: int) -> pl.DataFrame:
    """A stretch of the timeline, with each adoption's tick."""
    timeline = _timeline(folder)
    rows = {name: array[start : start + size].copy() for name, array in timeline.items()}
    return pl.DataFrame(rows | {"tick": timeline[TIME].searchsorted(rows[TIME]).astype(np.int32)})


def _timeline(folder: Path) -> dict[str, np.ndarray]:
    return {name: mapped_bytes(folder / name).view(dtype) for name, dtype in TIMELINE.items()}


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        file.unlink()
