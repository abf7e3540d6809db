"""Where the header is in a sheet or a text file, below any titles, and whether there is one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nextwave.sources.names import OF_CATALOGUE, TIMELIKE, best, key
from nextwave.sources.options import Options

HEAD_ROWS = 50  # titles and export details take fewer
_VALUE = re.compile(r"[-+]?\d[\d.,]*|.*(\d:\d\d|\d[-/.]\w+[-/.]\d|\d,? \d{4}\b).*")
_SURE = 2  # one usual name may be chance, as in the title row "User,ann"

Grid = Sequence[Sequence[str | None]]


@dataclass(frozen=True)
class Header:
    row: int | None  # None if there is no header
    data: int  # the row where the data starts
    known: int = 0  # how many of the wanted columns it names


def find_header(head: Grid, options: Options) -> Header:
    rows = [[cell.strip()[:200] for cell in row if cell and cell.strip()] for row in head]
    values = [sum(bool(_VALUE.fullmatch(cell)) for cell in row) for row in rows]
    widest = max(map(len, rows), default=0)
    known = []
    for row, count in zip(rows, values):
        known.append(_roles_named(row, options) - count)
        if count and len(row) == widest > 2 and known[-1] < _SURE:
            break  # this is data, and a header further down must not hide it
    if (most := max(known, default=0)) >= _SURE:
        at = len(known) - 1 - known[::-1].index(most)
        return Header(at, at + 1, most)
    at = next((n for n, row in enumerate(rows) if len(row) >= min(2, widest)), 0)
    if rows and not values[at] and (known[at] or _heads_values(head[at], head[at + 1 :])):
        return Header(at, at + 1, known[at])
    return Header(None, at)


def _roles_named(cells: list[str], options: Options) -> int:
    keys = [key(cell) for cell in cells]
    return sum(
        (isinstance(given, str) and not given.isdecimal() and key(given) in keys)
        or bool(best(OF_CATALOGUE[role], cells))
        or (role == "time" and any(map(TIMELIKE.fullmatch, keys)))
        for role, given in options.columns.items()
    )


def _heads_values(row: Sequence[str | None], below: Grid) -> bool:
    """Whether a word in this row stands above a column of numbers or dates."""
    for position, cell in enumerate(row):
        column = [text.strip() for r in below if position < len(r) and (text := r[position])]
        if cell and column and all(_VALUE.fullmatch(text[:200]) for text in column):
            return True
    return False
