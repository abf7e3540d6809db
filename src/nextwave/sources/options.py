"""What a caller may say about a source, and how messages ask for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nextwave.errors import NextwaveError

Column = str | int  # a name, or a position from 1
_ROLES = ("user", "item", "time", "tag", "title", "available")
_QUOTED_CHARACTERS = 60
_LISTED = 12


@dataclass(frozen=True)
class Options:
    columns: dict[str, Column | None]  # each role that is wanted, and its column if one was given
    time_format: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    table: str | None = None
    query: str | None = None
    where: str | Sequence[str] | None = None
    skip_bad_times: bool = False


def flag(argument: str) -> str:
    """An option as the command line and Python spell it.

    >>> flag("user"), flag("time_format")
    ('--user-column (user=)', '--time-format (time_format=)')
    """
    return f"--{argument.replace('_', '-')}{'-column' * (argument in _ROLES)} ({argument}=)"


def asking(argument: str, problem: str, cure: str = "Choose one") -> NextwaveError:
    """An error that an option settles."""
    return NextwaveError(f"{problem} {cure} with {flag(argument)}.", argument)


def quoted(value: object) -> str:
    """A user's text, cut short and with control characters escaped."""
    text = "" if value is None else str(value)
    return repr(text[:_QUOTED_CHARACTERS] + "…" * (len(text) > _QUOTED_CHARACTERS))


def listing(values: Iterable[object]) -> str:
    every = list(values)
    return ", ".join(map(quoted, every[:_LISTED])) + ", …" * (len(every) > _LISTED)


def first_line(error: object) -> str:
    """The gist of a library's message."""
    return str(error).strip().partition("\n")[0][:200].rstrip(". ")


def row_count(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
