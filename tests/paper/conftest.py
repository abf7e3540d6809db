import numpy as np
import pytest

from nextwave.paper import snapshot


@pytest.fixture
def approximately(monkeypatch):
    """Call it, and from then on even the smallest chain counts as large."""

    def switch(**limits):
        for name, value in {"EXACT_STATES": 0, **limits}.items():
            monkeypatch.setattr(snapshot, name, value)

    return switch


@pytest.fixture
def random_events():
    """Logs with ties, repeats, and delays from one step to 100,000."""

    def make(seed, users=12, items=15, events=70):
        rng = np.random.default_rng(seed)
        times = np.cumsum(10 ** rng.integers(0, 6, events) * rng.integers(0, 2, events))
        columns = rng.integers(0, users, events), rng.integers(0, items, events), times
        return list(zip(*(column.tolist() for column in columns)))

    return make
