"""An evaluation for people to read: one sentence, one page, or a notebook cell."""

from datetime import datetime
from html import escape
from importlib.resources import files
from typing import Any

import polars as pl

from nextwave.evaluation.baselines import BASELINES

FEW_ASKERS = 30  # with fewer, resampling understates the doubt
ASKERS_OF = {"recommend": "users", "audience": "items"}
METRICS = {
    "ndcg": ("NDCG", "Hits, counted more the nearer they are to the top. 1 is a perfect list."),
    "precision": ("Precision", "The share of each list that came true."),
    "recall": ("Recall", "The share of later adoptions that were on the list."),
    "coverage": ("Coverage", "The share of all possible answers that is on some list."),
}
AXIS_SHARE = 96  # per cent of a track that the longest interval takes

Row = dict[str, Any]


class Evaluation(pl.DataFrame):
    """The table of `evaluate`. A notebook draws it as charts for as long as it is whole."""

    def _repr_html_(self, **options: Any) -> str:
        try:
            return _section(self, "Evaluation")
        except LookupError, TypeError, ValueError:  # columns or rows were taken away or changed
            return super()._repr_html_(**options)


def verdict(table: pl.DataFrame) -> str:
    """What a table from `evaluate` comes to, in one sentence: about flow, or else about paper.

    >>> from nextwave import evaluate
    >>> verdict(evaluate([("a", "x", 1), ("b", "y", 2), ("a", "y", 3)], methods=[]))
    'Too few users to tell the methods apart: only 1 could be asked.'
    """
    row = min(table.to_dicts(), key=lambda row: (row["method"] in BASELINES, row["method"]))
    name, baseline, askers = row["method"], row["baseline"], ASKERS_OF[row["question"]]
    if row["askers"] < FEW_ASKERS:
        return f"Too few {askers} to tell the methods apart: only {row['askers']} could be asked."
    basis = f"NDCG@{row['k']} over {row['askers']:,} {askers}"
    if name in BASELINES:
        return f"The best baseline is {baseline}, by {basis}."
    if row["gain"] is None:
        return f"No baseline had a hit, and {name} scores {row['ndcg']:.3f} in {basis}."
    outcome = "cannot be told from"
    if row["gain_low"] is None or row["gain_low"] > 0:
        outcome = "beats"
    elif row["gain_high"] is not None and row["gain_high"] < 0:
        outcome = "trails"
    return (
        f"On this log {name} {outcome} the best baseline, {baseline}:"
        f" {row['gain']:+.0%} in {basis} (95% interval {_gain_interval(row)})."
    )


def html_report(table: pl.DataFrame, title: str = "Evaluation") -> str:
    """A table from `evaluate` as one page that needs no other file, script or network.

    >>> from nextwave import evaluate
    >>> table = evaluate([("a", "x", 1), ("b", "y", 2), ("a", "y", 3)], methods=[])
    >>> "<title>R&amp;D</title>" in html_report(table, "R&D")
    True
    """
    return f"""<!doctype html>
<html lang="en" style="color-scheme: light dark">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)}</title>
<body style="margin: 0; background: light-dark(#f6f7f9, #12151a)">
{_section(table, title)}
</html>
"""


def _section(table: pl.DataFrame, title: str) -> str:
    rows, style = table.to_dicts(), files(__package__).joinpath("report.css").read_text("utf-8")
    question, k, cut, count = (rows[0][name] for name in ("question", "k", "cut", "askers"))
    when = f"{cut:%Y-%m-%d %H:%M} UTC" if isinstance(cut, datetime) else f"step {cut:,}"
    topic = "what each user adopts next" if question == "recommend" else "who adopts each item next"
    return f"""<style>{style}</style>
<article class="nextwave-report">
<header><p>nextwave · {topic} · top {k:,}</p><h1>{escape(title)}</h1></header>
<p class="verdict">{escape(verdict(table))}</p>
<div class="cards">{"".join(_chart(rows, metric) for metric in METRICS)}</div>
<section><h2>Gain in NDCG over {escape(rows[0]["baseline"])}</h2><table>
<tr><th>Method<th>Gain<th>95% interval, paired</tr>{"".join(map(_gain, rows))}
</table></section>
<footer>Each method saw only the events before {when}. Its lists for {count:,}
{ASKERS_OF[question]} were marked against the first adoptions that followed, among users and items
already known by then. Lines show 95% intervals. The half-life of recent popularity was chosen
on the earlier events.</footer>
</article>"""


def _chart(rows: list[Row], metric: str) -> str:
    (name, meaning), bars = METRICS[metric], []
    scale = AXIS_SHARE / (max(row[f"{metric}_high"] for row in rows) or 1)
    form = ".3f" if metric == "ndcg" else ".2%"
    for row in rows:
        value, low, high = (row[metric + end] for end in ("", "_low", "_high"))
        kind = "baseline" if row["method"] in BASELINES else "method"
        bars.append(
            f'<span>{escape(row["method"])}</span><span class="track {kind}">'
            f'<i style="width: {value * scale:.1f}%"></i>'
            f'<u style="left: {low * scale:.1f}%; width: {(high - low) * scale:.1f}%"></u></span>'
            f"<b>{value:{form}}<small>{low:{form}} – {high:{form}}</small></b>"
        )
    chart = f'<div class="bars">{"".join(bars)}</div>'
    return f"<section><h2>{name}</h2><p>{meaning}</p>{chart}</section>"


def _gain(row: Row) -> str:
    if row["method"] == row["baseline"]:
        return ""
    gain = "no ratio" if row["gain"] is None else f"{row['gain']:+.0%}"
    return f"<tr><td>{escape(row['method'])}<td><b>{gain}</b><td>{_gain_interval(row)}</tr>"


def _gain_interval(row: Row) -> str:
    ends = row["gain_low"], row["gain_high"]
    return " to ".join("no bound" if end is None else f"{end:+.0%}" for end in ends)
