"""Writing a model's file: never over anything else, and one command at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nextwave.cli import loading, output
from nextwave.cli.status import say, working
from nextwave.errors import NextwaveError
from nextwave.model.recommender import Recommender, load


def check(path: Path, sources: list[str | None]) -> None:
    output.check(path, sources)
    if path.exists() and path.stat().st_size and not loading.saved(str(path)):
        raise NextwaveError(f"{path} exists and is not a model. Remove it, or choose another name.")


def check_change(model: Path, target: Path | None) -> None:
    if not loading.saved(str(model)):
        raise NextwaveError(f"{model} is not a saved model. Make one with `nextwave fit`.")
    check(target or model, [])


@contextmanager
def changing(source: Path, target: Path) -> Iterator[Recommender]:
    with locked(target):
        yield (model := load(source))
        save(model, target)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One writer at a time. The lock is a file of its own, because saving replaces the model's."""
    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another command that is changing {path}.")
        held = lock.acquire()
    with held:
        yield


def save(model: Recommender, path: Path) -> None:
    with working("Saving"):
        model.save(path)
    sizes = "{adoptions:,} adoptions, {users:,} users, {items:,} items".format(**model.summary())
    say(f"Saved {path}: {sizes}.")
