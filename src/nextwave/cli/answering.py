"""Putting a question to a model, and sending the answer where it is wanted."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from nextwave.cli import loading, output, terminal
from nextwave.cli.options import Inputs, Question
from nextwave.cli.status import say, working
from nextwave.events.clock import length
from nextwave.model.filters import check_count
from nextwave.model.recommender import Recommender

SLICE_ROWS = 500_000  # enough to keep every core busy, in some tens of megabytes
SCREEN_ROWS = 40  # of an answer for everyone, a terminal gets about this many


def arguments(question: Question) -> dict[str, Any]:
    """The question's options as the library takes them."""
    filters = question.filters
    check_count("k", question.k)  # a slip is told before the long work
    if filters.max_age is not None:
        length(filters.max_age, "max_age")
    return {
        "k": question.k,
        "at": loading.moment(question.at, question.inputs.reading),
        "only": loading.ids(filters.only, filters.only_from),
        "exclude": loading.ids(filters.exclude, filters.exclude_from),
        "tag": filters.tag,
        "max_age": filters.max_age,
    }


def prepare(
    question: Question, offered: str, *more: Path | None
) -> tuple[Recommender, dict[str, Any]]:
    """The model and the arguments for a question whose answers are of the kind `offered`."""
    filters = question.filters
    options = arguments(question)
    inputs = loading.beside_at(question.inputs, question.at)
    model = model_for(inputs, question.output, filters.only_from, filters.exclude_from, *more)
    loading.warn_of_unknown(model, offered, [*(filters.only or []), *(filters.exclude or [])])
    return model, options


def model_for(inputs: Inputs, path: Path | None, *more: Path | None) -> Recommender:
    """The model, once it is clear that the answer can be written."""
    if path:
        output.check(path, [*inputs.paths, *more], output.WRITERS)
    return loading.model(inputs)


def once(ask: Callable[[], pl.DataFrame], path: Path | None, per: str | None = None) -> None:
    with working("Answering"):
        rows = ask()
    deliver([rows], path, per)


def each(
    question: Question, name: str, kinds: tuple[str, str], ids: list[str] | None, **more: Any
) -> None:
    """Ask `Recommender.<name>` about some or all of one kind, for lists of the other."""
    kind, offered = kinds
    model, options = prepare(question, offered)
    loading.warn_of_unknown(model, kind, ids, options["at"])

    def ask(askers: Any) -> pl.DataFrame:
        return getattr(model, name)(askers, **options, **more)

    if ids is not None:
        once(lambda: ask(ids), question.output, f"{kind}_id")
        return
    everyone = model.known(kind, at=options["at"])
    if question.output or not sys.stdout.isatty():
        deliver(_slices(ask, everyone, max(1, SLICE_ROWS // question.k)), question.output)
        return
    few = everyone.head(max(1, SCREEN_ROWS // question.k))
    once(lambda: ask(few), None, everyone.name)
    if len(few) < len(everyone):
        shown = f"That is {len(few)} of {len(everyone):,} {kind}s."
        say(f"\n{shown} Choose with --{kind}, or get all with -o FILE.", style="dim")


def _slices(
    ask: Callable[..., pl.DataFrame], askers: pl.Series, size: int
) -> Iterator[pl.DataFrame]:
    for start in range(0, len(askers) or 1, size):  # with nobody to ask, there is still a header
        with working("Answering", start, len(askers) if len(askers) > size else None):
            rows = ask(askers.slice(start, size))
        yield rows


def deliver(slices: output.Slices, path: Path | None, per: str | None = None) -> None:
    if path:
        output.write(slices, path)
    elif sys.stdout.isatty():
        terminal.show(pl.concat(slices), per=per)
    else:
        output.pipe(slices)
