import numpy as np
import polars as pl
import pytest

from nextwave import read_events
from nextwave.traces.log import Log


@pytest.fixture(scope="session")
def random_events():
    """A seeded log of steps, with a few popular items and, if `times` is small, many ties."""

    def make(seed, size=3000, times=10**6):
        random = np.random.default_rng(seed)
        users, items = random.integers(0, 200, size), (80 * random.random(size) ** 2).astype(int)
        rows = {"user_id": users, "item_id": items, "timestamp": random.integers(0, times, size)}
        return read_events(pl.DataFrame(rows).sort("timestamp"))

    return make


@pytest.fixture(scope="session")
def random_log(random_events):
    return lambda *arguments, **options: Log.of(random_events(*arguments, **options))
