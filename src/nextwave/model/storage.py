"""A model as one safetensors file: plain arrays, Parquet tables and a JSON header."""

import io
import json
import mmap
import os
import sys
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from weakref import WeakSet

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from nextwave.atomic import replacing
from nextwave.columns import ITEMS, USERS
from nextwave.errors import NextwaveError
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import Clock
from nextwave.events.ids import Ids
from nextwave.flow.method import Flow
from nextwave.model.fitted import Fitted
from nextwave.model.settings import Settings
from nextwave.traces.building import spans_for
from nextwave.traces.log import Log
from nextwave.traces.rows import ENTRY, LENGTH, Rows, View

FORMAT = 1
SIDES = ("users", "items")
TIMELINE = {"timeline.times": np.int64, "timeline.users": np.int32, "timeline.items": np.int32}
HEADER_START = 8  # a safetensors file opens with its header's size, then that header as JSON
MAPPINGS: WeakSet[mmap.mmap] = WeakSet()  # those in use, whose pages a cluster's worker gives back

PathLike = str | os.PathLike[str]


def is_model(path: PathLike) -> bool:
    """Whether a file begins as models do, and so is not a log."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(64)[HEADER_START:].startswith(b'{"__metadata__":{"nextwave"')


def save(fitted: Fitted, path: PathLike) -> None:
    log, view = fitted.log, fitted.log.packed()
    arrays = dict(zip(TIMELINE, view[2:]))
    tables = {"catalogue.items": log.catalogue.items, "catalogue.tags": log.catalogue.tags}
    for name, ids, rows in zip(SIDES, log.ids, (view.askers, view.answers)):
        tables[f"{name}.ids"] = ids.all("id").to_frame()
        arrays[f"{name}.lengths"] = rows.spans[:, LENGTH].copy()
        arrays[f"{name}.entries"] = rows.entries.view(np.int64)
    for name, table in tables.items():
        table.write_parquet(buffer := io.BytesIO())
        arrays[name] = np.frombuffer(buffer.getvalue(), np.uint8)
    if isinstance(fitted.method, Flow):
        arrays |= fitted.method.exported()
    settings = asdict(fitted.settings)
    if isinstance(settings["horizon"], timedelta):
        settings["horizon"] = f"{settings['horizon'].total_seconds():f}s"
    about = {"format": FORMAT, "settings": settings, "steps": log.clock.steps, "size": fitted.size}
    with replacing(path) as draft:
        try:
            save_file(arrays, draft, {"nextwave": json.dumps(about)})
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error


def load(path: PathLike, mapped: bool = False) -> Fitted:
    """Read a model. If `mapped`, its traces stay on disk, and the file must not be rewritten."""
    path = Path(path).expanduser()
    if not is_model(path):
        cause = "is not a nextwave model" if path.exists() else "does not exist"
        raise NextwaveError(f"{path} {cause}. Make one with `nextwave fit`.", "path")
    try:
        with safe_open(path, "numpy") as file:  # this checks the header against the file
            about = json.loads(file.metadata()["nextwave"])
        if about["format"] <= FORMAT:
            return _assembled(about, _arrays(path, mapped))
    except (
        SafetensorError,
        pl.exceptions.PolarsError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise NextwaveError(f"{path} is damaged ({error}). Fit the model again.", "path") from error
    raise NextwaveError(f"{path} is from a newer nextwave. Upgrade to read it.", "path")


def mapped_bytes(path: Path) -> np.ndarray:
    """A file's bytes, read as they are needed. Changes to them never reach the file."""
    with path.open("rb") as file:
        if sys.platform == "linux":  # which otherwise refuses a file larger than its memory
            mapping = mmap.mmap(file.fileno(), 0, flags=mmap.MAP_PRIVATE | mmap.MAP_NORESERVE)
        else:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    MAPPINGS.add(mapping)
    return np.frombuffer(mapping, np.uint8)


def _arrays(path: Path, mapped: bool) -> dict[str, np.ndarray]:
    """Each tensor's bytes. safetensors' own reader cannot leave them on disk."""
    content = mapped_bytes(path) if mapped else np.fromfile(path, np.uint8)
    start = HEADER_START + int(content[:HEADER_START].view("<u8")[0])
    header = json.loads(content[HEADER_START:start].tobytes())
    del header["__metadata__"]
    return {name: content[start:][slice(*t["data_offsets"])] for name, t in header.items()}


def _assembled(about: dict, arrays: dict[str, np.ndarray]) -> Fitted:
    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(arrays[name].tobytes())

    user_ids, item_ids = (Ids(table(f"{name}.ids")["id"]) for name in SIDES)
    users, items = (
        Rows(spans_for(arrays[f"{n}.lengths"].view(np.int64)), arrays[f"{n}.entries"].view(ENTRY))
        for n in SIDES
    )
    view = View(users, items, *(arrays[name].view(dtype) for name, dtype in TIMELINE.items()))
    _check(view, (len(user_ids), len(item_ids)))
    log = Log((user_ids, item_ids), Clock(bool(about["steps"])), view)
    log.describe(Catalogue(table("catalogue.items"), table("catalogue.tags")))
    fitted = Fitted.on(Settings.of(**about["settings"]), log, int(about["size"]))
    if isinstance(fitted.method, Flow):
        fitted.method.restore(arrays)
    return fitted


def _check(view: View, states: tuple[int, int]) -> None:
    """Kernels do not check bounds, so every index in a file is checked here."""
    for side, (spans, entries), codes in (
        (USERS, view.askers, view.asked),
        (ITEMS, view.answers, view.answered),
    ):
        lengths = spans[:, LENGTH]
        sizes = len(spans), lengths.sum(), len(view.askers.entries), len(codes)
        if sizes != (states[side], len(entries), len(entries), len(view.times)):
            raise ValueError("its sizes disagree")
        for values, low, high in (
            (lengths, 1, len(entries)),
            (codes, 0, states[side] - 1),
            (entries["other"], 0, states[1 - side] - 1),
        ):
            if len(values) and not low <= values.min() <= values.max() <= high:
                raise ValueError("an index is out of range")
