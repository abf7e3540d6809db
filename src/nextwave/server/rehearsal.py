"""Paying before the port opens for what a first question would cost: kernels and learning."""

import numpy as np
import polars as pl

from nextwave.columns import ITEM, TIME, USER
from nextwave.model.recommender import Recommender

USERS, STEPS = 60, 8  # just enough to be learned from, so that learning's kernels compile too


def rehearse(model: Recommender) -> None:
    """Compile every kernel, however little `model` holds, and let it learn its forecasts."""
    users, steps = np.divmod(np.arange(USERS * STEPS), STEPS)
    log = pl.DataFrame({USER: users, ITEM: users // 2 + steps, TIME: users + steps})
    toy = Recommender().fit(log[:-1]).update(log[-1:])
    for ask in (toy.recommend, toy.audience, toy.recommend_for, toy.next_items):
        ask(0, k=USERS)
    toy.explain(0, STEPS)
    toy.leaders()
    toy.trending()
    model.trending()
