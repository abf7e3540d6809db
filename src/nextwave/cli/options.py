"""Options that several commands share. A group is declared once, as a dataclass."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from nextwave.errors import NextwaveError

Text = str | None
Texts = list[str] | None

Source = Annotated[str, Argument(metavar="SOURCE", help="A log, or a model that `fit` saved.")]
LOG = Argument(metavar="LOG", help="A file, folder, glob or database URL, or - for standard input.")
K = Annotated[int, Option("-k", metavar="N", help="The length of each list.")]
At = Annotated[Text, Option(metavar="TIME", help="Answer as of then, from the events before it.")]
Seen = Annotated[
    bool, Option("--seen", metavar=" ", help="Keep what is already adopted in the lists.")
]
Dask = Annotated[
    Text, Option(metavar="ADDRESS", help="Work on a Dask cluster; `local` starts one.")
]
Output = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Write a .csv, .parquet, .jsonl or .xlsx file."),
]

_filter = partial(Option, rich_help_panel="Filters")
_method = partial(Option, rich_help_panel="Method")
_catalogue = partial(Option, metavar="FILE", rich_help_panel="Titles and tags")
_reading = partial(Option, metavar="NAME", rich_help_panel="Reading a log")


@dataclass(frozen=True)
class Group:
    def given(self) -> dict[str, Any]:
        """The options that were typed."""
        return {name: value for name, value in vars(self).items() if value not in (None, False)}

    def arguments(self, names: Container[str] | None = None) -> dict[str, Any]:
        """Those options, or some of them, as the readers take them."""
        typed = self.given().items()
        return {n.removesuffix("_column"): v for n, v in typed if names is None or n in names}


@dataclass(frozen=True)
class Filters:
    only: Annotated[Texts, _filter(metavar="ID", help="Offer none but these. Repeatable.")] = None
    exclude: Annotated[Texts, _filter(metavar="ID", help="Never offer these. Repeatable.")] = None
    only_from: Annotated[Path | None, _filter(metavar="FILE", help="--only, an id a line.")] = None
    exclude_from: Annotated[Path | None, _filter(metavar="FILE", help="--exclude, likewise.")] = (
        None
    )
    tag: Annotated[Text, _filter(metavar="NAME", help="Items with this tag, or their users.")] = (
        None
    )
    max_age: Annotated[Text, _filter(metavar="SPAN", help="First seen within, say, 7d.")] = None


@dataclass(frozen=True)
class Method(Group):
    method: Annotated[Literal["flow", "paper"] | None, _method(help="By default, flow.")] = None
    horizon: Annotated[Text, _method(metavar="SPAN", help="Look this far ahead, say 7d.")] = None
    chains: Annotated[
        Literal["both", "user", "item"] | None, _method(help="paper: by default, both.")
    ] = None
    topic: Annotated[Text, _method(metavar="NAME", help="paper: learn from one tag alone.")] = None


@dataclass(frozen=True)
class Catalogue(Group):
    items: Annotated[Text, _catalogue(help="Items' titles, and whether they are available.")] = None
    tags: Annotated[Text, _catalogue(help="Items' tags.")] = None
    title_column: Annotated[Text, _catalogue(metavar="NAME", help="In --items.")] = None
    available_column: Annotated[Text, _catalogue(metavar="NAME", help="In --items.")] = None
    tag_column: Annotated[Text, _catalogue(metavar="NAME", help="In --tags.")] = None


@dataclass(frozen=True)
class Reading(Group):
    user_column: Annotated[Text, _reading(help="The column that says who.")] = None
    item_column: Annotated[Text, _reading(help="The column that says what.")] = None
    time_column: Annotated[Text, _reading(help="The column that says when.")] = None
    time_format: Annotated[Text, _reading(metavar="FORMAT", help="Such as %d/%m/%Y.")] = None
    timezone: Annotated[Text, _reading(help="For times without one; by default, UTC.")] = None
    encoding: Annotated[Text, _reading(help="By default, UTF-8.")] = None
    separator: Annotated[Text, _reading(metavar="TEXT", help="What divides the cells.")] = None
    sheet: Annotated[Text, _reading(help="The sheet of a workbook.")] = None
    table: Annotated[Text, _reading(help="The table of a database.")] = None
    query: Annotated[Text, _reading(metavar="SQL", help="A query, in place of a table.")] = None
    where: Annotated[Texts, _reading(metavar="TEST", help="Such as 'rating>=4'. Repeatable.")] = (
        None
    )
    skip_bad_times: Annotated[
        bool,
        _reading("--skip-bad-times", metavar=" ", help="Leave out rows whose time is unreadable."),
    ] = False


@dataclass(frozen=True)
class Inputs:
    """All that it takes to get a model."""

    source: Source
    catalogue: Catalogue
    method: Method
    reading: Reading

    @property
    def paths(self) -> list[Text]:
        return [self.source, self.catalogue.items, self.catalogue.tags]


@dataclass(frozen=True)
class Question:
    """What every ranking question takes."""

    filters: Filters
    inputs: Inputs
    k: K = 10
    at: At = None
    output: Output = None


def refuse(options: dict[str, Any], reason: str) -> None:
    """Stop if any of these options was typed, because it would do nothing."""
    if typed := [flag(name) for name, value in options.items() if value not in (None, False)]:
        raise NextwaveError(f"{', '.join(typed)} cannot be used {reason}.")


def flag(name: str) -> str:
    """How a parameter is typed."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def ungrouped(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: each dataclass parameter is spread into its options."""

    @wraps(command)
    def run(**options: Any) -> None:
        _call(command, options)

    # Help lists options in this order, and a command's own matter most.
    own = signature(command).parameters
    spread = sorted(_spread(command), key=lambda option: option.name not in own)
    run.__signature__ = Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in spread}
    return run


def _spread(taker: Any) -> Iterator[Parameter]:
    for parameter in signature(taker).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _spread(parameter.annotation)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _call(taker: Any, options: dict[str, Any]) -> Any:
    kinds = {name: parameter.annotation for name, parameter in signature(taker).parameters.items()}
    return taker(
        **{n: _call(k, options) if is_dataclass(k) else options[n] for n, k in kinds.items()}
    )
