"""Time nextwave beside implicit's ALS and item kNN, in one run, on all cores.

    uv run --with implicit benchmarks/speed.py FOLDER [--json FILE] [--peers-only]

Everyone starts from the same data frame and is warmed up on a slice of it first.
Figures are seconds; "x" is how many times faster nextwave is than that peer.
"""

import argparse
import json
import os
import time
import warnings
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

# Both must be settled before NumPy loads. implicit asks for one BLAS thread.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)

import numpy as np
import polars as pl
import scipy.sparse as sp
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender

K = 10
SINGLES = 500


class Peer:
    def __init__(self, model) -> None:
        self.model = model

    def fit(self, events: pl.DataFrame) -> Peer:
        users, items = (events[c].to_numpy() for c in ("user_id", "item_id"))
        self.matrix = sp.csr_matrix((np.ones(len(users), "f4"), (users, items)))
        self.model.fit(self.matrix, show_progress=False)
        return self

    def recommend(self, users: list[int], k: int, at: object = None) -> np.ndarray:
        return self.model.recommend(np.array(users), self.matrix[users], N=k)[0].ravel()


def ours():
    import nextwave

    return nextwave.Recommender()


CONTESTANTS: dict[str, Callable] = {
    "als": lambda: Peer(AlternatingLeastSquares(factors=64, iterations=15, random_state=0)),
    "knn": lambda: Peer(BM25Recommender(K=100)),
    "nextwave": ours,
}


def seconds(call: Callable, *args, **options) -> float:
    started = time.perf_counter()
    call(*args, **options)
    return time.perf_counter() - started


def measure(make: Callable, events: pl.DataFrame) -> dict[str, float]:
    make().fit(events.head(20_000)).recommend(events["user_id"].head(5).unique().to_list(), k=K)
    model, users = make(), events["user_id"].unique().sort().to_list()

    def ask(some: list[int], **options) -> None:
        if len(model.recommend(some, k=K, **options)) < K * len(some):
            raise ValueError("short lists do not count")

    fit = seconds(model.fit, events) + seconds(ask, users[:1])  # work put off counts too
    active = events["user_id"].tail(len(events) // 10).sample(SINGLES, seed=0)
    now = events["timestamp"].max() + timedelta(seconds=1)
    singles = [seconds(ask, [user], at=now) for user in active]
    everyone = seconds(ask, users)
    return {
        "fit": fit,
        "top 10 for everyone": everyone,
        "fit and everyone": fit + everyone,
        "one user, median": float(np.median(singles)),
        "one user, p99": float(np.quantile(singles, 0.99)),
    }


def measure_updates(events: pl.DataFrame) -> dict[str, float]:
    past, new = events.head(cut := len(events) * 9 // 10), events.slice(cut)
    model = ours().fit(past)

    def tell_and_ask(rows: pl.DataFrame) -> None:
        model.update(rows)
        model.recommend([rows["user_id"][-1]], k=K)

    singles = [seconds(tell_and_ask, row) for row in new.head(SINGLES).iter_slices(1)]
    bulk = sum(seconds(tell_and_ask, rows) for rows in new.slice(SINGLES).iter_slices(10_000))
    return {
        "one event, then an answer, median": float(np.median(singles)),
        "one event, then an answer, p99": float(np.quantile(singles, 0.99)),
        "a million events, 10,000 at a time": bulk / (len(new) - SINGLES) * 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--json", type=Path)
    parser.add_argument("--peers-only", action="store_true")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="implicit")
    codes = pl.col("user_id", "item_id").rank("dense").cast(pl.Int64) - 1
    events = pl.read_parquet(args.folder / "events.parquet").with_columns(codes).sort("timestamp")
    names = ["als", "knn"] if args.peers_only else list(CONTESTANTS)
    result = {name: measure(CONTESTANTS[name], events) for name in names}
    if not args.peers_only:
        result["nextwave"] |= measure_updates(events)
    for row, own in result[names[-1]].items():
        cells = (f"{name} {r[row]:<9.3g}" for name, r in result.items() if row in r)
        peers = () if args.peers_only else (n for n in ("als", "knn") if row in result[n])
        print(f"{row:36}", *cells, *(f"x {n} {result[n][row] / own:<6.2f}" for n in peers))
    if args.json:
        args.json.write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
