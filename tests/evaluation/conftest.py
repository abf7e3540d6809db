import numpy as np
import polars as pl
import pytest


@pytest.fixture
def courses():
    """300 users each take five lessons in order, so the chains know what popularity cannot."""
    rng = np.random.default_rng(0)
    firsts, starts = rng.integers(0, 100, 300), rng.integers(0, 1000, 300)
    events = [
        (user, int(firsts[user] + step) % 100, int(starts[user] + 150 * step))
        for user in range(300)
        for step in range(5)
    ]
    return pl.DataFrame(events, ["user_id", "item_id", "timestamp"], orient="row")
