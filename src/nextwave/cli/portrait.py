"""An inspection, as a page for the terminal."""

from datetime import datetime

import polars as pl
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nextwave.cli import terminal
from nextwave.cli.terminal import cell
from nextwave.inspection import Inspection

CHART_HEIGHT = 6
NAMED = 3  # rows, and crawlers


def show(events: pl.DataFrame, found: Inspection) -> None:
    terminal.show(events.head(NAMED), "The first rows, as read")
    adoptions = found.events - found.repeats
    zone = " UTC" if isinstance(found.start, datetime) else ""
    _facts(
        "Size",
        events=f"{found.events:,}",
        adoptions=f"{adoptions:,} (each user's first event with an item)",
        users=_spread(found.users),
        items=_spread(found.items),
        span=f"{found.span}, from {cell(found.start)} to {cell(found.end)}{zone}",
    )
    counts = found.activity["adoptions"].to_list()
    terminal.title("Activity")
    for line, label in zip(
        terminal.chart(counts, CHART_HEIGHT), [cell(max(counts)), *[""] * CHART_HEIGHT]
    ):
        Console().print(Text.assemble("  ", (line, "cyan"), " ", (label, "dim")), soft_wrap=True)
    start, end = cell(found.start), cell(found.end)
    terminal.note(f"  {start} {end:>{max(len(counts) - len(start) - 1, 0)}}")
    strays, crawlers = found.strays, found.crawlers
    busiest = ", ".join(
        f"{cell(user, 'user_id')} ({n:,} items)" for user, n in crawlers.head(NAMED).rows()
    )
    stray_range = " to ".join(dict.fromkeys(map(cell, [*strays.head(1), *strays.tail(1)])))
    _facts(
        "Oddities",
        repeats=_share(found.repeats, found.events, "events repeat an adoption; the first counts"),
        ties=_share(found.ties, adoptions, "adoptions are in baskets, which have no order"),
        stray_dates=_share(len(strays), adoptions, f"adoptions lie far outside: {stray_range}"),
        crawlers=_share(len(crawlers), len(found.users), f"users look automated: {busiest}"),
    )
    _facts(
        "How quickly things spread (medians)",
        users=found.user_pace and f"{found.user_pace} from one adoption to the next",
        items=found.item_pace and f"{found.item_pace} from one adopter to the next",
        halfway=found.half_spread and f"{found.half_spread} until an item has half its adopters",
    )


def _facts(heading: str, **facts: str | None) -> None:
    terminal.title(heading)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", min_width=11)
    for name, fact in facts.items():
        grid.add_row(name.replace("_", " "), Text(fact or "too few events to tell"))
    Console().print(Padding(grid, (0, 2), expand=False))


def _spread(lengths: pl.Series) -> str:
    typical, most = lengths.quantile(0.5, "lower"), lengths.max()
    return f"{len(lengths):,} (adoptions each: median {typical:,.0f}, most {cell(most)})"


def _share(count: int, total: int, what: str) -> str:
    return f"{count:,} ({count / total:.1%}) {what}" if count else "none"
