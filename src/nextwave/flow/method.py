"""The flow method."""

import numpy as np

from nextwave.traces.log import Log
from nextwave.traces.ranking import Ask, Ranking
from nextwave.traces.rows import Rows


class Flow:
    def __init__(self, log: Log, horizon: int | None, size: int) -> None:
        self.log, self.learned = log, {}

    def rank(self, side: int, askers: np.ndarray, ask: Ask, guests: Rows | None = None) -> Ranking:
        return Ranking.empty(len(askers), ask.k)

    def links(self, side: int, states: np.ndarray, forward: bool, ask: Ask) -> Ranking:
        return Ranking.empty(len(states), ask.k)

    def learn(self, sides): ...
    def restore(self, arrays): ...
    def exported(self):
        return {}
