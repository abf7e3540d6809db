"""Running an evaluation, and showing its marks."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from nextwave import evaluation
from nextwave.atomic import replacing
from nextwave.cli import answering, loading, output, terminal
from nextwave.cli.options import Inputs
from nextwave.cli.status import say, working

FORMS = {"ndcg": ".3f", "precision": ".1%", "recall": ".1%", "coverage": ".0%", "gain": "+.0%"}


def run(inputs: Inputs, k: int, paper: bool, chosen: dict[str, Any], path: Path | None) -> None:
    if path:
        output.check(path, inputs.paths, [*output.WRITERS] if paper else [".html", *output.WRITERS])
    chosen["cut"] = _cut(chosen["cut"], inputs)
    options = loading.descriptions(inputs.catalogue, inputs.reading, has_log=True)
    options |= {name: value for name, value in chosen.items() if value is not None}
    events = loading.log(inputs.source, inputs.reading)
    with working("Evaluating"):
        table = (evaluation.paper_experiment if paper else evaluation.evaluate)(
            events, k=k, **options
        )
    if path and path.suffix.lower() == ".html":
        # A database's URL may hold a password, and the report is made to be passed on.
        name = Path(inputs.source).name if Path(inputs.source).exists() else "a log"
        with replacing(path) as draft:
            draft.write_text(evaluation.html_report(table, f"Evaluation of {name}"), "utf-8")
        say(f"Wrote {path}.")
    elif path or not sys.stdout.isatty():
        answering.deliver([table], path)
    if sys.stdout.isatty():
        (_show_experiment if paper else _show_comparison)(table, k)
    if not paper:
        say(evaluation.verdict(table))


def _cut(typed: str | None, inputs: Inputs) -> Any:
    with suppress(ValueError):
        if typed and 0 < float(typed) < 1:
            return float(typed)
    return loading.moment(typed, inputs.reading)


def _show_comparison(table: pl.DataFrame, k: int) -> None:
    rows = []
    for row in table.to_dicts():
        value, low, high = (
            {n: "∞" if row[n + end] is None else format(row[n + end], f) for n, f in FORMS.items()}
            for end in ("", "_low", "_high")
        )
        intervals = {name: f"{low[name]}…{high[name]}" for name in FORMS}
        if row["method"] == row["baseline"] or row["gain"] is None:
            value["gain"] = intervals["gain"] = ""
        rows += [{"method": row["method"], **value}, {"method": "", **intervals}]
    heading = f"Top {k:,} after the cut at {terminal.cell(table['cut'][0])}, with 95% intervals"
    terminal.show(pl.DataFrame(rows), heading, row_styles=["", "dim"])
    terminal.note("")


def _show_experiment(table: pl.DataFrame, k: int) -> None:
    shares = {
        column.name: pl.Series([f"{share:.2%}" for share in column])
        for column in table.select(pl.col(pl.Float64))
    }
    terminal.show(table.with_columns(**shares), f"The paper's experiment: precision at {k:,}")
