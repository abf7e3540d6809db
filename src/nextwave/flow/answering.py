"""From askers to their rankings: gather, describe, blend."""

from typing import NamedTuple

import numpy as np

from nextwave.flow.blend import BLOCK, Blend, Layers, score, softmax
from nextwave.flow.candidates import gather
from nextwave.flow.desk import Desk
from nextwave.flow.plan import Scene
from nextwave.flow.signals import SIGNALS, clear, describe
from nextwave.kernels import int64, kernel
from nextwave.lanes import aligned
from nextwave.traces.ranking import NONE, Ask, Ranking, offer
from nextwave.traces.rows import Rows, trace


class Askers(NamedTuple):
    codes: np.ndarray  # negative for those who are not in the log
    histories: Rows
    traces: np.ndarray  # which of `histories` is each one's


class Sheet(NamedTuple):
    """One question's candidates. It keeps those of the last question asked."""

    candidates: np.ndarray
    signals: np.ndarray
    layers: Layers

    @classmethod
    def of(cls, candidates: int) -> Sheet:
        rows = candidates + -candidates % BLOCK
        return cls(np.empty(candidates, np.int32), aligned(rows, SIGNALS), Layers.of(rows))


@kernel
def answer(
    scene: Scene, blend: Blend, askers: Askers, ask: Ask, desk: Desk, sheet: Sheet, ranking: Ranking
) -> None:
    """A score is the candidate's chance, among the candidates, of being the one adopted."""
    board, scores = desk.answers, sheet.layers.scores
    for row in range(len(askers.codes)):
        asker = int64(askers.codes[row])
        history = trace(askers.histories, askers.traces[row], ask.moment.before)
        gathered = gather(scene, asker, history, ask, len(sheet.candidates), desk)
        count = gathered.candidates
        describe(scene, asker, history, ask.moment, count, desk, sheet.signals)
        score(blend, sheet.signals[: count + -count % BLOCK], sheet.layers)
        softmax(scores[:count])
        for place in range(count):
            sheet.candidates[place] = board.states[board.picked[place]]
            offer(ranking, row, int64(sheet.candidates[place]), np.float64(scores[place]))
        for place in range(count, len(sheet.candidates)):
            sheet.candidates[place] = NONE
        clear(desk, gathered)
