"""From rows of scores to each asker's best answers."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nextwave.kernels import kernel
from nextwave.traces.ranking import Ranking
from nextwave.traces.rows import scramble

DECIMALS = 10  # scores that differ by rounding alone are a tie, and such traces of a score are zero


def select(
    scores: Any,
    barred: csr_array,
    askers: np.ndarray,
    codes: np.ndarray,
    allowed: np.ndarray,
    out: Ranking,
) -> None:
    """Fill `out` with the best positive scores. `codes` says which answer each column is."""
    rows = csr_array(scores - barred * scores)
    answers = codes[rows.indices]
    values = rows.data.round(DECIMALS) * (allowed[answers] if len(allowed) else 1)
    _keep_best(rows.indptr.astype(np.int64), answers, values, askers.astype(np.int64), out)


@kernel
def _keep_best(
    ends: np.ndarray, answers: np.ndarray, values: np.ndarray, askers: np.ndarray, out: Ranking
) -> None:
    for row in range(len(askers)):
        best, scores, asker = out.answers[row], out.scores[row], askers[row]
        for cell in range(ends[row], ends[row + 1]):
            answer, score, place = answers[cell], values[cell], len(best)
            while place and score > 0 and score >= scores[place - 1]:
                tied = score == scores[place - 1]
                if tied and scramble(asker, answer) > scramble(asker, best[place - 1]):
                    break
                place -= 1
                if place + 1 < len(best):
                    best[place + 1], scores[place + 1] = best[place], scores[place]
            if place < len(best):
                best[place], scores[place] = answer, score
