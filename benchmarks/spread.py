"""Backtests of `trending`'s intervals and of `leaders`.

    python benchmarks/spread.py FOLDER [--only trending | leaders]

FOLDER holds logs, each a file or a folder with an events.parquet.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

import nextwave

LISTED = 20
MOMENTS = np.linspace(0.6, 0.95, 15)  # shares of the adoptions
CUT, EARLY = 0.7, 10
TOP_SHARE = 0.05
RESAMPLES = 1000


def intervals(model: nextwave.Recommender) -> str:
    """Forecast the default horizon at past moments, and compare the top items with the truth."""
    adoptions, end, tables = model.adoptions(), model.summary()["now"], []
    for at in adoptions["timestamp"].gather((MOMENTS * len(adoptions)).astype(int)).unique():
        horizon = model.summary(at=at)["horizon"]
        if at + horizon <= end:
            coming = adoptions.filter(col("timestamp").is_between(at, at + horizon, "left"))
            table = model.trending(LISTED, horizon, at=at)
            tables.append(table.join(coming.group_by("item_id").len("truth"), "item_id", "left"))
    if not tables:
        return "too short"
    truth = col("truth").fill_null(0)
    row = pl.concat(tables).select(
        pl.len(),
        inside=truth.is_between("low", "high").mean(),
        below=(truth < col("low")).mean(),
        above=(truth > col("high")).mean(),
        bias=col("score").sum() / truth.sum(),
        gain=(col("score") - truth).abs().sum() / (col("previous") - truth).abs().sum(),
    )
    return "{} | {:.0%} | {:.0%} | {:.0%} | {:.2f} | {:.2f}".format(*row.row(0))


def leaders(model: nextwave.Recommender) -> str:
    """Rank users at a cut, and compare how far their later early picks spread."""
    adoptions = model.adoptions()
    cut = adoptions["timestamp"][int(CUT * len(adoptions))]
    earlier = col("timestamp").rank("min").over("item_id") - 1
    later = pl.len().over("item_id") - col("timestamp").rank("max").over("item_id")
    picks = adoptions.with_columns(spread=later.log1p()).filter(
        col("timestamp") >= cut, earlier < EARLY
    )
    known = adoptions.filter(col("timestamp") < cut).group_by("user_id").len()
    users = picks.group_by("user_id").agg(col("spread").mean()).join(known, "user_id")
    users = users.with_columns(activity=col("len").log(2).floor())
    count = max(LISTED, int(TOP_SHARE * len(users)))
    top = model.leaders(count, at=cut, only=users["user_id"]).select("user_id")
    peers = users.join(top, "user_id", "anti").group_by("activity").agg(usual=col("spread").mean())
    matched = users.join(top, "user_id").join(peers, "activity").sort("user_id")
    if matched.is_empty():
        return "too few users"
    gaps = (matched["spread"] - matched["usual"]).to_numpy()
    means = np.random.default_rng(0).choice(gaps, (RESAMPLES, len(gaps))).mean(1)
    low, high = np.exp(np.quantile(means, [0.025, 0.975]))
    return f"{len(gaps)} | {np.exp(gaps.mean()):.2f} | {low:.2f} to {high:.2f}"


BACKTESTS = {
    "trending": (intervals, "forecasts | inside | below | above | forecast ÷ truth | error ratio"),
    "leaders": (leaders, "leaders | spread ratio | 95% interval"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=BACKTESTS)
    options = parser.parse_args()
    paths = sorted(path for path in options.folder.iterdir() if path.suffix != ".md")
    for name in [options.only] if options.only else BACKTESTS:
        backtest, header = BACKTESTS[name]
        print(f"\n| log | {header} |\n|{'---|' * (header.count('|') + 2)}")
        for path in paths:
            model = nextwave.Recommender().fit(path / "events.parquet" if path.is_dir() else path)
            print(f"| {path.stem} | {backtest(model)} |", flush=True)


if __name__ == "__main__":
    main()
