"""Answers as a person reads them."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nextwave.cli.status import inert
from nextwave.events.clock import SECOND, Clock

BLOCKS = " ▁▂▃▄▅▆▇█"
HEADINGS = {"rank": "#", "fallback": ""}
STYLES = {"rank": "dim", "fallback": "yellow"}
WORDS = ("title", "reason", "why", "method", "setting")  # columns that may wrap, as ids may


def show(rows: pl.DataFrame, heading: str = "", per: str | None = None, **look: Any) -> None:
    """Print a table, with a section for each value of the column `per`."""
    title(heading)
    if rows.is_empty():
        note("  Nothing to list.")
        return
    order = dict.fromkeys([per, "rank", *(n for n in rows.columns if n.endswith("_id")), "title"])
    names = [name for name in order | dict.fromkeys(rows.columns) if name in rows.columns]
    if "reason" in names:  # the sentence says all that the other columns hold
        names = ["weight", "reason"]
    if "fallback" in names and not rows["fallback"].any():
        names.remove("fallback")
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        border_style="dim",
        pad_edge=False,
        padding=(0, 1, 0, 0),
        **look,
    )
    for name in filter(None, names):
        is_id = name.endswith("_id")
        table.add_column(
            HEADINGS.get(name, name.removesuffix("_id").replace("_", " ")),
            style="cyan" if is_id else STYLES.get(name, ""),
            justify="left" if is_id or name in WORDS else "right",
            overflow="fold",
            no_wrap=not is_id and name not in WORDS,
        )
    for section in rows.partition_by(per) if per else [rows]:
        if table.row_count:
            table.add_row()
        for place, row in enumerate(section.iter_rows(named=True)):
            table.add_row(*(Text("" if place and n == per else cell(row[n], n)) for n in names))
    Console().print(Padding(table, (0, 0, 0, 2), expand=False))


def title(text: str) -> None:
    Console().print(Text(text and "\n" + inert(text), "bold"))


def note(text: str, style: str = "dim") -> None:
    Console().print(Text(text, style))


def cell(value: Any, name: str = "") -> str:
    """A value in few characters; an id in all of its own.

    >>> cell(12345.6), cell(0.012345), cell(12345, "user_id"), cell(timedelta(minutes=115))
    ('12,346', '0.0123', '12345', '2 hours')
    """
    match value:
        case None | False:
            return ""
        case True:
            return name
        case timedelta():
            return span(value)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case float() if name == "weight":
            return f"{value:.0%}"
        case float() if name == "growth":
            return f"{value:,.1f}×"
        case float() if 0 < abs(value) < 100:
            return f"{value:#.3g}"
        case int() | float() if not name.endswith("_id"):
            return f"{value:,.0f}"
    return inert(str(value))


def span(length: timedelta | float) -> str:
    if isinstance(length, timedelta):
        return Clock().spoken(length.total_seconds() * SECOND) if length else "at once"
    return Clock(steps=True).spoken(length * SECOND)


def chart(counts: list[int], height: int = 1) -> list[str]:
    """The lines of a bar chart, from the top. No count above zero looks like zero.

    >>> chart([0, 1, 50, 100])
    [' ▁▄█']
    """
    eighths = [-(-count * 8 * height // max(*counts, 1)) for count in counts]
    floors = range(8 * (height - 1), -1, -8)
    return ["".join(BLOCKS[min(max(top - floor, 0), 8)] for top in eighths) for floor in floors]
