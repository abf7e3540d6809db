"""Time `read_events` on a clean CSV, beside Polars reading it and parsing its dates.

python benchmarks/reading.py [--rows 3000000]
"""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from nextwave import read_events

START, YEAR = 1_700_000_000, 365 * 86_400
REPEATS = 5


def write_log(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(START, START + YEAR, rows))
    log = {
        "user_id": rng.integers(rows // 10 + 1, size=rows),
        "item_id": rng.integers(rows // 100 + 1, size=rows),
        "timestamp": pl.Series(seconds * 1000).cast(pl.Datetime("ms")),
    }
    pl.DataFrame(log).write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ")


def polars_while_reading(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, try_parse_dates=True)


def polars_after_reading(path: Path) -> pl.DataFrame:
    return pl.read_csv(path).with_columns(pl.col("timestamp").str.to_datetime(time_zone="UTC"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    most = parser.parse_args().rows
    readers = (read_events, polars_while_reading, polars_after_reading)
    print("| rows | nextwave | Polars, try_parse_dates | Polars, to_datetime | over the quicker |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (most // 10, most):
            write_log(path := Path(folder, "events.csv"), rows)
            own, *others = (read(path)["timestamp"] for read in readers)
            assert all(map(own.equals, others)), "the readers disagree"
            best = [min(timeit.repeat(partial(r, path), number=1, repeat=REPEATS)) for r in readers]
            cells = " | ".join(f"{seconds:.3f} s" for seconds in best)
            print(f"| {rows:,} | {cells} | {best[0] / min(best[1:]):.2f} |")


if __name__ == "__main__":
    main()
