"""One cut in time: who is asked, and what they really adopted afterwards."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from nextwave.errors import NextwaveError
from nextwave.events.clock import Instant
from nextwave.traces.log import Log
from nextwave.traces.ranking import EVERYTHING, NONE, Ask

ASKERS = 2000  # enough to tell a gain of a tenth on most logs, and a bound on the work


def instant_of(log: Log, cut: Instant) -> int:
    """A cut as a time. A number between 0 and 1 is the share of adoptions that come before it."""
    if not len(log):
        raise NextwaveError("The log has no events, so there is nothing to evaluate.", "events")
    if isinstance(cut, Real) and 0 < float(cut) < 1:
        return int(log.times[int(float(cut) * len(log))])
    if isinstance(cut, Real) and not log.clock.steps:
        raise NextwaveError("cut must be a share between 0 and 1, or a time.", "cut")
    return log.clock.instant(cut, "cut")


@dataclass(frozen=True)
class Trial:
    """Askers and answers count only if both were known at the cut: no method can name others."""

    log: Log
    side: int
    ask: Ask
    askers: np.ndarray  # in order of code
    wanted: np.ndarray  # their later adoptions, each as row * answers + answer

    @classmethod
    def of(cls, log: Log, side: int, k: int, cut: int, end: int | None = None) -> Trial:
        view, size = log.views[side], len(log.ids[1 - side])
        later = slice(log.moment(cut).tick, log.moment(end).tick)
        asked, answered = view.asked[later], view.answered[later]
        known = (log.lengths(side, cut)[asked] > 0) & (log.lengths(1 - side, cut)[answered] > 0)
        askers = np.sort(np.random.default_rng(0).permutation(np.unique(asked[known]))[:ASKERS])
        kept = known & np.isin(asked, askers)
        wanted = askers.searchsorted(asked[kept]) * size + answered[kept]
        return cls(log, side, Ask(log.moment(cut), k, EVERYTHING, False), askers, wanted)

    @property
    def horizon(self) -> int:
        """From the cut to the end of the log's main activity, or its very end if that is past."""
        cut, now = self.ask.moment.before, self.log.moment().now
        return max((now if now > cut else int(self.log.times[-1])) - cut, self.log.clock.rounded(0))

    def marks(self, answers: np.ndarray) -> dict[str, np.ndarray]:
        """Each asker's NDCG, precision and recall, for one row of answers each."""
        size, rows, k = len(self.log.ids[1 - self.side]), len(self.askers), self.ask.k
        hits = np.isin(np.arange(rows)[:, None] * size + answers, self.wanted) & (answers != NONE)
        adopted = np.bincount(self.wanted // size, minlength=rows)
        discounts = 1 / np.log2(np.arange(k) + 2)
        return {
            "ndcg": (hits * discounts).sum(axis=1) / discounts.cumsum()[adopted.clip(max=k) - 1],
            "precision": hits.sum(axis=1) / k,
            "recall": hits.sum(axis=1) / adopted,
        }
