"""The commands that answer a question."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from nextwave.cli.options import At, Dask, Inputs, Output, Question, Seen, Texts, refuse
from nextwave.cli.status import say
lazy from nextwave.cli import answering, loading, remote, terminal
lazy from nextwave.events.clock import length

Askers = Annotated[Texts, Option(metavar="ID", help="Ask about this one, not all. Repeatable.")]
Guest = Annotated[Texts, Option(metavar="ID", help="A guest's item, oldest first. Repeatable.")]
History = Annotated[Path | None, Option(metavar="FILE", help="A guest's items, one a line.")]


def recommend(
    question: Question,
    user: Askers = None,
    item: Guest = None,
    history: History = None,
    seen: Seen = False,
    dask: Dask = None,
) -> None:
    """What will each user, or a guest, adopt next?"""
    if (adopted := loading.ids(item, history)) is not None:
        refuse({"user": user, "dask": dask}, "with a guest's --item or --history")
        model, options = answering.prepare(question, "item", history)
        loading.warn_of_unknown(model, "item", item, options["at"])
        answering.once(lambda: model.recommend_for(adopted, seen=seen, **options), question.output)
    elif dask:
        remote.answer(dask, question, "recommend", users=user, seen=seen)
    else:
        answering.each(question, "recommend", ("user", "item"), user, seen=seen)


def audience(
    question: Question, item: Askers = None, seen: Seen = False, dask: Dask = None
) -> None:
    """Who will adopt each item next?"""
    if dask:
        remote.answer(dask, question, "audience", of=item, seen=seen)
    else:
        answering.each(question, "audience", ("item", "user"), item, seen=seen)


def next_items(question: Question, item: Askers = None) -> None:
    """What do people adopt after each item, and how soon?"""
    _refuse_horizon(question)
    answering.each(question, "next_items", ("item", "item"), item)


def trending(
    question: Question,
    by: Annotated[
        Literal["adopters", "growth"], Option(help="growth shows small items that are taking off.")
    ] = "adopters",
) -> None:
    """What is about to spread?

    score: the new adopters expected within --horizon. low, high: its 80% interval.
    """
    # Here the horizon belongs to the question, so a saved model takes one too.
    inputs, horizon = question.inputs, question.inputs.method.horizon
    inputs = replace(inputs, method=replace(inputs.method, horizon=None))
    period = None if horizon is None else length(horizon)
    model, options = answering.prepare(replace(question, inputs=inputs), "item")
    if period is None and model.settings.method == "flow":
        usual = terminal.span(model.summary(at=options["at"])["horizon"])
        say(f"Looking {usual} ahead. Change that with --horizon.", style="dim")
    answering.once(lambda: model.trending(horizon=period, by=by, **options), question.output)


def leaders(question: Question) -> None:
    """Whom do others follow, overall or within a --tag?"""
    _refuse_horizon(question)
    model, options = answering.prepare(question, "user")
    answering.once(lambda: model.leaders(**options), question.output)


def explain(
    inputs: Inputs,
    user: Annotated[str, Option(metavar="ID", help="For whom.")],
    item: Annotated[str, Option(metavar="ID", help="Which item.")],
    at: At = None,
    output: Output = None,
) -> None:
    """Why this item for this user?"""
    moment = loading.moment(at, inputs.reading)
    model = answering.model_for(loading.beside_at(inputs, at), output)
    loading.warn_of_unknown(model, "user", [user], moment)
    loading.warn_of_unknown(model, "item", [item], moment)
    answering.once(lambda: model.explain(user, item, at=moment), output)


def _refuse_horizon(question: Question) -> None:
    if (method := question.inputs.method).method != "paper":
        refuse({"horizon": method.horizon}, "here, because this answer does not depend on it")
