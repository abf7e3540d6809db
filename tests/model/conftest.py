"""One contract for both methods: every test that takes `method` or `fit` runs on each."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from nextwave import Recommender


@pytest.fixture(params=["flow", "paper"])
def method(request):
    return request.param


@pytest.fixture
def fit(method):
    return lambda *sources, horizon=None, **named: Recommender(method, horizon).fit(
        *sources, **named
    )


@pytest.fixture(scope="session")
def events():
    """300 users go round a ring of 100 items, from i7 to i8 or now and then i9, in time order."""
    rng, start, rows = np.random.default_rng(0), datetime(2024, 3, 1, tzinfo=UTC), []
    for user in range(300):
        steps = rng.choice([1, 2], rng.integers(4, 14), p=[0.85, 0.15])
        items = (rng.integers(100) + steps.cumsum()) % 100
        hours = rng.uniform(0, 500) + rng.exponential(20, len(steps)).cumsum()
        rows += [(f"u{user}", f"i{i}", start + timedelta(hours=h)) for i, h in zip(items, hours)]
    log = pl.DataFrame(rows, ["user_id", "item_id", "timestamp"], orient="row").sort("timestamp")
    return log.filter(pl.col("timestamp") < start + timedelta(hours=550))


@pytest.fixture(scope="session")
def tags():
    return {"item_id": [f"i{item}" for item in range(100)], "tag": ["low"] * 50 + ["high"] * 50}


@pytest.fixture
def model(fit, events, tags):
    return fit(events, tags)


@pytest.fixture(scope="session")
def answers():
    """Every row that a model gives to the questions that both methods answer."""

    def ask(model, **filters):
        questions = model.recommend, model.audience, model.next_items, model.trending
        return [question(**filters).rows() for question in questions]

    return ask


@pytest.fixture(scope="session")
def overlap():
    """How many of each user's items in one table are in the other too, on average."""

    def mean(one, other):
        return len(one.join(other, ["user_id", "item_id"])) / one["user_id"].n_unique()

    return mean


@pytest.fixture
def python(tmp_path):
    """Runs code in a new process, with arguments and more variables."""

    def run(code, *arguments, **variables):
        command = [sys.executable, "-c", code, *map(str, arguments)]
        env = os.environ | variables
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run
