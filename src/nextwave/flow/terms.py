"""One score taken apart: how much it falls without each group of signals."""

from typing import NamedTuple

import numpy as np

from nextwave.columns import USERS
from nextwave.flow import blend
from nextwave.flow.answering import Askers
from nextwave.flow.method import Flow
from nextwave.flow.signals import CHAIN, CROWD, KIN, MOMENTUM, TOPIC
from nextwave.traces.ranking import EVERYTHING, Ask, Ranking
from nextwave.traces.rows import ENTRY, Moment, Rows, trace_of

QUIET = 0.25  # momentum is measured against this quantile of the other candidates'


class Terms(NamedTuple):
    """Each is a rise in the logarithm of the score."""

    chain: dict[int, float]  # by the adoption that leads to the item
    kin: float
    topic: float
    momentum: float


def terms(flow: Flow, user: int, item: int, moment: Moment) -> Terms:
    """The terms for an item that had adopters by then."""
    history = trace_of(flow.log.views[USERS].askers, user, moment.before)
    whole, others = _signals(flow, user, history, item, moment)
    chain, kin, topic, momentum = np.s_[CHAIN:KIN, KIN:MOMENTUM, TOPIC, MOMENTUM:CROWD]

    def having(group: slice | int, values: np.ndarray | float) -> np.ndarray:
        changed = whole.copy()
        changed[group] = values
        return changed

    # The chain is a sum, so each adoption adds what the newer ones alone do not give.
    vias = history["other"][::-1][: flow.plan(USERS).reach.history].tolist()
    newest = (_signals(flow, -1, history[-n - 1 :], item, moment)[0] for n in range(len(vias)))
    growing = [having(chain, 0), *(having(chain, signals[chain]) for signals in newest)]
    quiet = having(momentum, np.quantile(others[:, momentum], QUIET, axis=0))
    scores = _scores(flow, [having(kin, 0), having(topic, 0), quiet, *growing])
    return Terms(dict(zip(vias, np.diff(scores[3:]).tolist())), *(scores[-1] - scores[:3]).tolist())


def _signals(
    flow: Flow, user: int, history: np.ndarray, item: int, moment: Moment
) -> tuple[np.ndarray, np.ndarray]:
    """The item's signals for a user with this history, and those of all the candidates."""
    rows = Rows(np.array([[0, len(history), len(history)]]), np.array(history, ENTRY))
    askers = Askers(np.array([user], np.int32), rows, np.zeros(1, np.int32))
    ask = Ask(moment, 1, EVERYTHING, bool(item in history["other"]))
    sheet = flow.ask(USERS, askers, ask, np.array([item], np.int32), Ranking.empty(1, 1))
    signals = sheet.signals[np.flatnonzero(sheet.candidates >= 0)]
    return signals[0], signals


def _scores(flow: Flow, rows: list[np.ndarray]) -> np.ndarray:
    padded = np.array(rows + rows[:1] * (-len(rows) % blend.BLOCK))
    layers = blend.Layers.of(len(padded))
    blend.score(flow.learned[USERS].blend, padded, layers)
    return layers.scores[: len(rows)]
