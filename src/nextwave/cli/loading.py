"""From what was typed to events, models and ids."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from nextwave.cli.options import Catalogue, Inputs, Reading, refuse
from nextwave.cli.status import working
from nextwave.errors import NextwaveError
from nextwave.model.recommender import Recommender, load
from nextwave.model.storage import is_model
from nextwave.sources import read_events, read_items, read_tags
from nextwave.sources.dates import in_zone

BESIDE_A_LOG = ("encoding", "timezone")  # the reading options that titles and tags share with it


def saved(source: str) -> bool:
    with suppress(OSError):  # a URL may be too long for a path
        return is_model(os.path.expanduser(source))  # noqa: PTH111 - Path raises on "~$a.xlsx"
    return False


def log(source: str, reading: Reading) -> pl.DataFrame:
    if saved(source):
        raise NextwaveError(f"{source} is a saved model. Give the log itself here.")
    with working("Reading"):
        return read_events(source, **reading.arguments())


def descriptions(catalogue: Catalogue, reading: Reading, has_log: bool) -> dict[str, Any]:
    """The `items` and `tags` that were given. With no log, the reading options are theirs."""
    if not has_log:
        idle = reading.given()
        if catalogue.items or catalogue.tags:
            idle = {
                "user_column": reading.user_column,
                "time_column": not catalogue.tags and reading.time_column,
            }
        refuse(idle, "here, because no log is being read")
    shared, found = reading.arguments(BESIDE_A_LOG if has_log else None), {}
    for name, read, columns in (
        ("items", read_items, ("title_column", "available_column")),
        ("tags", read_tags, ("tag_column",)),
    ):
        if (path := getattr(catalogue, name)) is None:
            refuse({column: getattr(catalogue, column) for column in columns}, f"without --{name}")
            continue
        options = shared | catalogue.arguments(columns)
        if name == "items":
            options.pop("time", None)
        try:
            found[name] = read(path, **options)
        except NextwaveError as error:
            message, own = f"--{name}: {error}", (*BESIDE_A_LOG, "title", "available", "tag", None)
            if has_log and error.field not in own:
                cure = f"Fit first, then use it in `nextwave update MODEL --{name} FILE`"
                message += f"\nHere that option would go to the log. {cure}."
            raise NextwaveError(message) from None
    return found


def fitted(inputs: Inputs) -> Recommender:
    model = Recommender(**inputs.method.given())
    described = descriptions(inputs.catalogue, inputs.reading, has_log=True)
    events = log(inputs.source, inputs.reading)
    with working("Fitting"):
        return model.fit(events, **described)


def model(inputs: Inputs) -> Recommender:
    """The saved model, with any new titles and tags; or a fit on the log."""
    if not saved(inputs.source):
        return fitted(inputs)
    refuse(inputs.method.given(), "with a saved model. Set that in `nextwave fit`")
    described = descriptions(inputs.catalogue, inputs.reading, has_log=False)
    loaded = load(inputs.source, mapped=True)
    return loaded.update(**described) if described else loaded


def beside_at(inputs: Inputs, at: str | None) -> Inputs:
    """The inputs of a question. With no file to read, `--timezone` is for `--at` alone."""
    if at and saved(inputs.source) and not inputs.catalogue.given():
        return replace(inputs, reading=replace(inputs.reading, timezone=None))
    return inputs


def moment(at: str | None, reading: Reading) -> datetime | str | None:
    """A typed time, on the same wall clock as the log. The model judges whatever else it is."""
    if not (at and reading.timezone) or (at.isdecimal() and len(at) > len("20240301")):
        return at
    try:
        time = datetime.fromisoformat(at.strip())
    except ValueError:
        return at
    return time if time.tzinfo else in_zone(pl.Series([time]), reading.timezone).item()


def ids(typed: list[str] | None, file: Path | None) -> list[str] | None:
    """The ids in a file, one a line, and then the typed ones."""
    if file is None:
        return typed
    try:
        lines = file.read_text("utf-8-sig").split("\n")
    except UnicodeError:
        raise NextwaveError(f"{file} is not UTF-8 text. Save it so, with an id a line.") from None
    return [*filter(None, map(str.strip, lines)), *(typed or [])]


def warn_of_unknown(
    model: Recommender, kind: str, typed: Iterable[str] | None, at: Any = None
) -> None:
    """Name each user, or each item, that has no events: it is likely a slip."""
    for id_ in dict.fromkeys(typed or []):
        if model.adoptions(**{kind: id_}, at=at).is_empty():
            when = " by then" if at else ""
            logging.getLogger("nextwave").warning(f"The {kind} {id_!r} has no events{when}.")
