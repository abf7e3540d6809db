"""The commands that make a model, change it or keep it running."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nextwave.cli.options import LOG, Catalogue, Dask, Inputs, Method, Reading, Text, Texts
from nextwave.cli.status import say, working
from nextwave.errors import NextwaveError

if TYPE_CHECKING:
    from nextwave import Recommender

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
    from nextwave.cli import loading, remote

    inputs = Inputs(log, catalogue, method, reading)
    _check(output, inputs.paths)
    with _locked(output) if output.exists() else nullcontext():
        if dask:
            say(f"Saved {output}: {remote.fit(dask, inputs, output):,} adoptions.")
        else:
            _save(loading.fitted(inputs), output)


def update(
    model: Model,
    catalogue: Catalogue,
    reading: Reading,
    log: Annotated[Text, LOG] = None,
    output: Elsewhere = None,
) -> None:
    """Add events, titles or tags to a saved model."""
    from nextwave.cli import loading

    if log is None and not (catalogue.items or catalogue.tags):
        raise NextwaveError("There is nothing to add. Give a log, --items or --tags.")
    _check_change(model, output)
    described = loading.descriptions(catalogue, reading, log is not None)
    events = None if log is None else loading.log(log, reading)
    with _changing(model, output or model) as loaded, working("Updating"):
        loaded.update(events, **described)


def forget(model: Model, user: Gone = None, item: Gone = None, output: Elsewhere = None) -> None:
    """Remove users or items from a saved model, with all that it learned from them."""
    from nextwave.cli import loading

    if not (user or item):
        raise NextwaveError("There is nothing to forget. Give --user or --item.")
    _check_change(model, output)
    with _changing(model, output or model) as loaded, working("Forgetting"):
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
    from nextwave import server
    from nextwave.cli import loading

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


def _check(path: Path, sources: list[Text]) -> None:
    from nextwave.cli import loading, output

    output.check(path, sources)
    if path.exists() and path.stat().st_size and not loading.saved(str(path)):
        raise NextwaveError(f"{path} exists and is not a model. Remove it, or choose another name.")


def _check_change(model: Path, output: Path | None) -> None:
    from nextwave.cli import loading

    if not loading.saved(str(model)):
        raise NextwaveError(f"{model} is not a saved model. Make one with `nextwave fit`.")
    _check(output or model, [])


@contextmanager
def _changing(source: Path, target: Path) -> Iterator["Recommender"]:
    from nextwave import load

    with _locked(target):
        yield (model := load(source))
        _save(model, target)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """One writer at a time. The lock is a file of its own, because saving replaces the model's."""
    from filelock import FileLock, Timeout

    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another command that is changing {path}.")
        held = lock.acquire()
    with held:
        yield


def _save(model: "Recommender", path: Path) -> None:
    with working("Saving"):
        model.save(path)
    sizes = "{adoptions:,} adoptions, {users:,} users, {items:,} items".format(**model.summary())
    say(f"Saved {path}: {sizes}.")
