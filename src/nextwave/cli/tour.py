"""The demo: each question once, on the simulated log."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import polars as pl
import typer

from nextwave.atomic import replacing
from nextwave.cli import changes, terminal
from nextwave.cli.status import say, working
from nextwave.columns import ITEM, TITLE, USER
from nextwave.errors import NextwaveError
from nextwave.model.recommender import Recommender
from nextwave.simulation import Demo
from nextwave.sources import read_items
lazy from nextwave import server

K = 5
CURVE_DAYS = 14


def save(demo: Demo, folder: Path) -> None:
    texts = {
        folder / f"{name}.csv": rows.write_csv(datetime_format="%Y-%m-%dT%H:%M:%SZ").encode()
        for name, rows in demo._asdict().items()
    }
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text:
            raise NextwaveError(f"{path} exists, and is not the demo's. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with replacing(path) as draft:
            draft.write_bytes(text)
    events, tags, items = texts
    say(f"Wrote {events}, {tags} and {items}. Try:\n  nextwave trending {events} --items {items}")


def serve(demo: Demo, port: int | None) -> None:
    def on_ready(url: str) -> None:
        changes.announce(url)
        # A text browser would wait here for a server that answers only once this returns.
        Thread(target=typer.launch, args=[url], daemon=True).start()

    with TemporaryDirectory(prefix="nextwave-demo-") as folder:
        db, items = str(Path(folder, "demo.db")), read_items(demo.items)
        place: dict[str, Any] = {"db": db, "host": "127.0.0.1", "port": port or 0}
        server.serve(demo.events, tags=demo.tags, items=items, on_ready=on_ready, **place)


def show(demo: Demo) -> None:
    with working("Fitting"):
        model = Recommender().fit(*demo)
        user = demo.events.filter(pl.len().over(USER) >= 2 * K)[USER][-1]  # the latest regular
        picks = model.recommend(user, K)
    why = [model.explain(user, item)["reason"].first() for item in picks[ITEM]]
    terminal.show(picks.select("rank", TITLE, why=pl.Series(why)), f"What will {user} save next?")
    terminal.note("  Saved last: " + "; ".join(model.adoptions(user)[TITLE].tail(2)))

    rising = model.trending(K, "1d")
    since = model.summary()["now"] - timedelta(CURVE_DAYS)
    curves = (model.activity(item, CURVE_DAYS, since=since)["adoptions"] for item in rising[ITEM])
    table = rising.select(
        "rank",
        TITLE,
        pl.Series(f"last {CURVE_DAYS} days", [terminal.chart(c.to_list())[0] for c in curves]),
        today="previous",
        tomorrow=pl.col("score").round().cast(int),
        likely=pl.format("{} to {}", *(pl.col(end).round().cast(int) for end in ("low", "high"))),
    )
    terminal.show(table, "What is about to spread?")

    item, title = rising.select(ITEM, TITLE).row(0)
    terminal.show(model.audience(item, 3).drop(ITEM), f"Who will save “{title}” next?")

    counts = demo.events.join(demo.items, ITEM).filter(pl.col(TITLE).str.ends_with("part 1"))
    item, title = counts.group_by(ITEM, TITLE).len().sort("len", ITEM).row(-1)[:2]
    after = model.next_items(item, 3).select("rank", TITLE, "people", within="delay")
    terminal.show(after, f"What comes after “{title}”?")

    terminal.show(model.leaders(3), "Whom do others follow?")
    terminal.title("Next")
    terminal.note("  nextwave demo --serve        explore this log in a browser", "")
    terminal.note("  nextwave recommend LOG.csv   ask about your own", "")
