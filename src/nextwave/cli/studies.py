"""The commands for a first look: at nextwave, at a log, and at how well one suits the other."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from nextwave.cli.options import (
    LOG,
    Catalogue,
    Inputs,
    K,
    Method,
    Reading,
    Source,
    Text,
    Texts,
    refuse,
)
from nextwave.cli.status import say, working
lazy from nextwave import inspection, simulation
lazy from nextwave.cli import loading, marking, portrait, terminal, tour


def demo(
    serve: Annotated[bool, Option("--serve", metavar=" ", help="Open the explorer on it.")] = False,
    port: Annotated[
        int | None, Option(metavar="N", help="For --serve; by default, a free one.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", metavar="FOLDER", help="Write events.csv, tags.csv and items.csv."
        ),
    ] = None,
) -> None:
    """See the answers on a simulated bookmarking log."""
    refuse({"port": port is not None and not serve}, "without --serve")
    log = simulation.demo()
    users, items = (log.events[column].n_unique() for column in ("user_id", "item_id"))
    sizes = f"{users:,} made-up people save {items:,} pages {len(log.events):,} times"
    terminal.note(f"This log is simulated: {sizes}.", "")
    if output:
        tour.save(log, output)
    if serve:
        tour.serve(log, port)
    elif not output:
        tour.show(log)


def inspect(source: Source, reading: Reading) -> None:
    """Check how a log is read, and see its size, oddities and pace."""
    if loading.saved(source):
        model = loading.model(Inputs(source, Catalogue(), Method(), reading))
        say(f"A saved model of the method '{model.settings.method}'. It keeps no repeats.")
        events = model.adoptions()
    else:
        events = loading.log(source, reading)
    with working("Inspecting"):
        found = inspection.inspect(events)
    portrait.show(events, found)


def evaluate(
    log: Annotated[str, LOG],
    reading: Reading,
    paper: Annotated[
        bool, Option("--paper", metavar=" ", help="Run the paper's experiment instead.")
    ] = False,
    question: Annotated[
        Literal["recommend", "audience"] | None, Option(help="By default, recommend.")
    ] = None,
    methods: Annotated[
        Texts, Option("--method", "--methods", metavar="NAME", help="flow or paper. Repeatable.")
    ] = None,
    cut: Annotated[
        Text, Option(metavar="TIME", help="Or a share of the log; by default, 0.9.")
    ] = None,
    k: K = 10,
    tags: Annotated[Text, Option(metavar="FILE", help="Items' tags.")] = None,
    tag_column: Annotated[Text, Option(metavar="NAME", help="In --tags.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="An .html report, or a table.")
    ] = None,
) -> None:
    """Measure the gain over popularity on your own log."""
    chosen = {"question": question, "methods": methods, "cut": cut}
    if paper:
        refuse(chosen, "with --paper, whose experiment is fixed")
    catalogue = Catalogue(tags=tags, tag_column=tag_column)
    marking.run(Inputs(log, catalogue, Method(), reading), k, paper, chosen, output)
