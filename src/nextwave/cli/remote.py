"""`--dask`: the same commands, handed to a cluster."""

import logging
from pathlib import Path
from typing import Any

from nextwave.cli import answering, loading
from nextwave.cli.options import Inputs, Question, refuse
from nextwave.cli.status import say, working
from nextwave.errors import NextwaveError
from nextwave.sources.options import row_count
lazy from nextwave import cluster


def fit(address: str, inputs: Inputs, path: Path) -> int:
    return _run("fit", address, inputs.source, path, _recipe(inputs))


def answer(address: str, question: Question, name: str, **more: Any) -> None:
    folder, inputs = question.output, loading.beside_at(question.inputs, question.at)
    if folder is None:
        raise NextwaveError("With --dask, workers write the answers. Add -o FOLDER.")
    if folder.resolve().is_relative_to(Path(inputs.source).expanduser().resolve()):
        raise NextwaveError(f"{folder} is within this command's input. Write somewhere else.")
    options = _recipe(inputs) | answering.arguments(question) | more
    count = _run(name, address, inputs.source, folder, options)
    say(f"Wrote {row_count(count)} to {folder}, as Parquet files.")


def _run(name: str, address: str, source: str, target: Path, options: dict[str, Any]) -> int:
    # When a scheduler dies, Dask logs pages of tracebacks before the one error that matters.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with working("Working on the cluster"):
        return getattr(cluster, name)(source, target, client=address, **options)


def _recipe(inputs: Inputs) -> dict[str, Any]:
    method, reading = inputs.method, inputs.reading
    paper = {"method": method.method == "paper", "chains": method.chains, "topic": method.topic}
    refuse(paper, "for the method 'paper' with --dask, which runs 'flow' alone")
    described = loading.descriptions(inputs.catalogue, reading, not loading.saved(inputs.source))
    return {"horizon": method.horizon, "reading": reading.arguments(), **described}
