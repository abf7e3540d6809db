"""The commands that make a model, change it or keep it running."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextwave.cli.options import LOG, Catalogue, Dask, Inputs, Method, Reading, Text, Texts
from nextwave.cli.status import say, working
from nextwave.errors import NextwaveError
lazy from nextwave import server
lazy from nextwave.cli import loading, remote, saving

Model = Annotated[Path, Argument(metavar="MODEL", help="A model that `fit` saved.")]
Elsewhere = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Save here, and leave MODEL as it is."),
]
Port = Annotated[int | None, Option(metavar="N", help="By default, 8000; 0 picks a free one.")]
Gone = Annotated[Texts, Option(metavar="ID", help="Remove this one. Repeatable.")]


def fit(
    log: Annotated[str, LOG],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="Where to save it.")],
    catalogue: Catalogue,
    method: Method,
    reading: Reading,
    dask: Dask = None,
) -> None:
    """Learn from a log, and save the model for quick answers."""
    inputs = Inputs(log, catalogue, method, reading)
    saving.check(output, inputs.paths)
    with saving.locked(output) if output.exists() else nullcontext():
        if dask:
            say(f"Saved {output}: {remote.fit(dask, inputs, output):,} adoptions.")
        else:
            saving.save(loading.fitted(inputs), output)


def update(
    model: Model,
    catalogue: Catalogue,
    reading: Reading,
    log: Annotated[Text, LOG] = None,
    output: Elsewhere = None,
) -> None:
    """Add events, titles or tags to a saved model."""
    if log is None and not (catalogue.items or catalogue.tags):
        raise NextwaveError("There is nothing to add. Give a log, --items or --tags.")
    saving.check_change(model, output)
    described = loading.descriptions(catalogue, reading, log is not None)
    events = None if log is None else loading.log(log, reading)
    with saving.changing(model, output or model) as loaded, working("Updating"):
        loaded.update(events, **described)


def forget(model: Model, user: Gone = None, item: Gone = None, output: Elsewhere = None) -> None:
    """Remove users or items from a saved model, with all that it learned from them."""
    if not (user or item):
        raise NextwaveError("There is nothing to forget. Give --user or --item.")
    saving.check_change(model, output)
    with saving.changing(model, output or model) as loaded, working("Forgetting"):
        loading.warn_of_unknown(loaded, "user", user)
        loading.warn_of_unknown(loaded, "item", item)
        loaded.forget(user, item)


def serve(
    catalogue: Catalogue,
    reading: Reading,
    log: Annotated[Text, LOG] = None,
    db: Annotated[Text, Option(metavar="URL", help="By default, the file nextwave.db.")] = None,
    host: Annotated[Text, Option(metavar="NAME", help="By default, 127.0.0.1.")] = None,
    port: Port = None,
    horizon: Annotated[Text, Option(metavar="SPAN", help="Look this far ahead, say 7d.")] = None,
) -> None:
    """Answer over HTTP, take in events, and show the explorer."""
    described = loading.descriptions(catalogue, reading, log is not None)
    server.serve(
        None if log is None else loading.log(log, reading),  # unnamed, so the server can free it
        tags=described.get("tags"),
        items=described.get("items"),
        db=db,
        host=host,
        port=port,
        horizon=horizon,
        on_ready=announce,
    )


def announce(url: str) -> None:
    say(f"The explorer and the API are at {url} (Ctrl-C stops them).")
