"""The one form that every source is brought into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from nextwave.sources.names import key
from nextwave.sources.options import Column, asking, listing, quoted

SAMPLE_ROWS = 1000  # enough to tell what a column holds

Origin = tuple[str, range]  # a file, and the numbers that some rows have in it


@dataclass(frozen=True)
class Table:
    rows: pl.LazyFrame
    named: bool = True  # without a header, the columns are "1", "2", ...
    text: bool = False  # from a text file, where cells may be padded and 7 may be saved as 7.0
    stored: bool = False  # from a file or a database, where having no rows is a mistake
    sql: bool = False  # from a database, the only source that can run a query
    first_row: int = 1  # the number that a person would give to the first row of data
    name: str = ""  # of its file or folder; never a URL, which may hold a password
    origins: Sequence[Origin] = ()  # where its rows come from, if from several files

    def place(self, row: int) -> str:
        """Where a person finds the row at this position."""
        for name, numbers in self.origins:
            if row < len(numbers):
                return f"{name}, row {numbers[row]:,}"
            row -= len(numbers)
        return f"Row {self.first_row + row:,}"

    def sample(self) -> pl.DataFrame:
        return self.rows.head(SAMPLE_ROWS).collect()


def headings(cells: Iterable[object]) -> list[str]:
    """Column names that are unique and not blank.

    >>> headings([" id", None, "id"])
    ['id', '2', 'id (3)']
    """
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = ("" if cell is None else str(cell).strip()) or str(position)
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def find(column: Column, names: list[str], argument: str) -> str:
    """The column that a caller means: by its name, in any letter case, or by its position."""
    if column in names:
        return str(column)
    if len(alike := [name for name in names if key(name) == key(str(column))]) == 1:
        return alike[0]
    if positioned := dict(zip(map(str, range(1, len(names) + 1)), names)).get(str(column)):
        return positioned
    raise asking(argument, f"There is no column {quoted(column)}, only {listing(names)}.")
