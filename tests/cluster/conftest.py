import numpy as np
import polars as pl
import pytest
from distributed import Client

from nextwave.cluster import jobs


@pytest.fixture(scope="package")
def client():
    """Two real worker processes on loopback."""
    with jobs.local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that a small log is shuffled in several pieces, as a large one is."""
    monkeypatch.setattr(jobs, "LARGEST_PIECE", 700)


@pytest.fixture
def events():
    """Repeats, ties, an item that everyone has, and one instant with a third of the log."""
    rng, size = np.random.default_rng(0), 3000
    users, items = rng.integers(0, 900, size), rng.zipf(1.3, size) % 200
    times = np.where(rng.random(size) < 0.35, 400, rng.integers(0, 1000, size))
    users[:900], items[:900] = np.arange(900), 7
    frame = {"user_id": users, "item_id": items, "timestamp": 1_700_000_000 + 60 * times}
    return pl.DataFrame(frame).sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture
def partitioned(tmp_path):
    """Writes frames as the parts of a Parquet folder."""

    def write(*parts):
        (folder := tmp_path / "log").mkdir()
        for number, part in enumerate(parts):
            part.write_parquet(folder / f"part-{number}.parquet")
        return folder

    return write
