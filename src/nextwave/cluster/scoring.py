"""Answers for many askers: each worker maps the model and scores a slice at a time."""

import re
import threading
from dataclasses import dataclass
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from dask.delayed import delayed

from nextwave.atomic import replacing
from nextwave.cluster.fitting import Recipe, fit_on
from nextwave.cluster.jobs import Cluster, job_for
from nextwave.cluster.paging import within_limit
from nextwave.columns import ID_OF_SIDE
from nextwave.errors import NextwaveError
from nextwave.events.ids import Id, listed
from nextwave.model import answers, storage
from nextwave.model.filters import Filters, check_options, moment_of
from nextwave.model.fitted import Fitted

PART = "nextwave-{:06}.parquet"
SLICES_PER_THREAD = 4  # so that no thread idles while another finishes
_loading = threading.Lock()


@dataclass(frozen=True)
class Question:
    side: int
    ids: list[Id] | None
    k: int
    seen: bool
    filters: Filters

    @classmethod
    def of(cls, side: int, ids: Any, k: int, seen: bool, filters: Filters) -> Question:
        """Checked before any work, and with lists for iterators, which could not travel."""
        check_options(k, filters)
        for name in ("only", "exclude"):
            if filters.get(name) is not None:
                filters[name] = listed(filters[name], name)
        return cls(side, None if ids is None else listed(ids, ID_OF_SIDE[side]), k, seen, filters)


class Saved(NamedTuple):
    """One version of a model file."""

    path: Path
    modified: int


def answer(cluster: Cluster, source: Any, recipe: Recipe, question: Question, output: Any) -> int:
    _check_replaceable(Path(output).expanduser())
    named = isinstance(source, str | PathLike)
    saved = named and storage.is_model(path := Path(source).expanduser().resolve())
    if saved and recipe.given:
        cause = f"{source} is a model, and {recipe.given[0]} is for fitting a log"
        raise NextwaveError(f"{cause}. Leave it out, or fit again.", recipe.given[0])
    with job_for(cluster, output) as job:
        if not saved:
            fit_on(job, source, recipe, path := job.scratch / "model")
        model, shared = Saved(path, path.stat().st_mtime_ns), delayed(question, traverse=False)
        try:
            askers = job.client.persist(delayed(_askers)(model, shared))
            (count,) = job.run("Opening the model", [delayed(len)(askers)])
            size = max(1, min(job.piece // question.k, count // SLICES_PER_THREAD // job.threads))
            parts = {s: job.scratch / PART.format(s // size) for s in range(0, count or 1, size)}
            score = partial(delayed(_score), model, shared, askers, size)
            rows = sum(job.run("Scoring", map(score, parts, parts.values())))
        finally:
            if job.client.status == "running":
                job.client.run(_close, on_error="ignore")
        (draft := job.scratch / "answers").mkdir()  # apart from what killed workers left behind
        for part in parts.values():
            part.rename(draft / part.name)
        _check_replaceable(job.target)
        job.publish(draft)
    return rows


def _check_replaceable(folder: Path) -> None:
    if folder.is_file():
        raise NextwaveError(f"{folder} is a file. Name a folder for the answers.", "output")
    for entry in folder.glob("*"):
        if not (entry.is_file() and re.fullmatch(r"nextwave-\d+\.parquet", entry.name)):
            message = (
                f"{folder} holds {entry.name}, which is no answer. Name a new or empty folder."
            )
            raise NextwaveError(message, "output")


@within_limit()
def _askers(model: Saved, question: Question) -> pl.Series:
    moment = moment_of(log := _open(model).log, question.filters.get("at"))
    return answers.asked_about(log, question.side, question.ids, moment)[1]


@within_limit()
def _score(model: Saved, q: Question, askers: pl.Series, size: int, start: int, part: Path) -> int:
    table = answers.ranked(_open(model), q.side, askers.slice(start, size), q.k, q.seen, q.filters)
    with replacing(part) as draft:
        table.cast({askers.name: askers.dtype}).write_parquet(draft)
    return len(table)


def _open(model: Saved) -> Fitted:
    with _loading:
        return _loaded(model)


@lru_cache(maxsize=1)
def _loaded(model: Saved) -> Fitted:
    fitted = storage.load(model.path, mapped=True)
    if model.path.stat().st_mtime_ns != model.modified:
        raise NextwaveError(f"{model.path} was replaced during the job. Run it again.", "path")
    return fitted


def _close() -> None:
    _loaded.cache_clear()
