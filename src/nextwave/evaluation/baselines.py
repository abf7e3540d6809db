"""The lists that anyone could make with one query. A method has to beat them."""

import numpy as np

from nextwave.evaluation.trial import Trial
from nextwave.traces.ranking import NONE, Ranking, top_up

# Half-lives, as shares of the past's adoptions, so that quiet spells and stray dates do no harm.
# The middle comes first, because the first is taken when the past cannot tell them apart.
HALF_LIVES = (0.03, 0.01, 0.1, 0.003, 0.3, 0.001, 1.0)


def popularity(trial: Trial, half_life: float = np.inf) -> np.ndarray:
    """For each asker, what was adopted most before the cut, leaving out what they have."""
    log, view, past = trial.log, trial.log.views[trial.side], trial.ask.moment.tick
    ages = 1 - log.times.searchsorted(log.times[:past], "right") / past
    counts = np.bincount(view.answered[:past], 0.5 ** (ages / half_life))
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(counts))  # ids settle no tie
    order = shuffled[np.argsort(-counts[shuffled], kind="stable")].astype(np.int32)
    ranking = Ranking.empty(len(trial.askers), trial.ask.k)
    taken_by = np.full(len(log.ids[1 - trial.side]), NONE, np.int32)
    top_up(ranking, view.askers, trial.askers, order, trial.ask, taken_by)
    return ranking.answers


def recent_popularity(trial: Trial) -> np.ndarray:
    """Popularity that fades, at the half-life that did best in a rehearsal before the cut."""
    log, (cut, _, past) = trial.log, trial.ask.moment
    earlier = int(log.times[max(2 * past - len(log), past // 2)])
    rehearsal = Trial.of(log, trial.side, trial.ask.k, earlier, cut)
    if not len(rehearsal.askers):
        return popularity(trial, HALF_LIVES[0])
    marks = [rehearsal.marks(popularity(rehearsal, life))["ndcg"].mean() for life in HALF_LIVES]
    return popularity(trial, HALF_LIVES[np.argmax(marks)])


BASELINES = {"popularity": popularity, "recent popularity": recent_popularity}
