"""The paper's own experiment: each chain and their sum, plain, within a topic and with tags."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nextwave.columns import ITEM, ITEMS, TAG, TIME, USERS
from nextwave.errors import NextwaveError
from nextwave.evaluation.baselines import recent_popularity
from nextwave.evaluation.intervals import Z
from nextwave.evaluation.trial import Trial, instant_of
from nextwave.events.catalogue import Catalogue
from nextwave.model.filters import check_count
from nextwave.model.settings import Settings
from nextwave.sources import read_events, read_tags
from nextwave.traces.log import Adoptions, Log
lazy from nextwave.paper import Paper  # SciPy is slow to import

CHAINS = {"user_chain": "user", "item_chain": "item", "both": "both"}
TOPICS = 5
LEAST_HALF = 0.1  # a half of the period with less of the log than this can neither teach nor test


def paper_experiment(events: Any, tags: Any = None, *, k: int = 10) -> pl.DataFrame:
    """Precision at `k`: `setting, user_chain, item_chain, both, margin, recent_popularity, askers`.

    The first half of the period trains and the second tests. `margin` is the widest half of a 95%
    interval among a row's chains. The rows "one topic" and "tags" need tags.

    >>> events = [(user, user % 3 + step, user + 9 * step) for user in range(40) for step in (0, 1)]
    >>> paper_experiment(events, [(item, "news") for item in range(4)])["setting"].to_list()
    ['plain', 'one topic', 'tags']
    """
    check_count("k", k)
    log = Log.of(read_events(events))
    cut = _cut(log)
    whole = Trial.of(log, USERS, int(k), cut)
    if not len(whole.askers):
        message = "In the second half, no earlier user adopts an earlier item. Give a longer log."
        raise NextwaveError(message, "events")
    catalogue = Catalogue() if tags is None else Catalogue().with_tags(read_tags(tags), log.clock)
    given = catalogue.coded_tags(log.ids[ITEMS]).filter(pl.col(TIME) < cut)
    given = given.select(ITEM, pl.col(TAG).str.to_lowercase()).unique()
    adoptions = pl.Series(log.lengths(ITEMS, cut)).gather(given[ITEM])
    topics = given.with_columns(adoptions=adoptions).group_by(TAG).agg(ITEM, pl.sum("adoptions"))
    leading = topics.sort(-pl.col("adoptions"), TAG)[ITEM][:TOPICS]
    settings = {
        "plain": [whole],
        "one topic": [_within(whole, items, Catalogue()) for items in leading],
        "tags": [_within(whole, given[ITEM], catalogue)] if len(given) else [],
    }
    rows = []
    for setting, trials in settings.items():
        if trials := [trial for trial in trials if len(trial.askers)]:
            rows.append({"setting": setting, **_row(trials, whole.horizon)})
        else:
            message = "The row %r is left out: it needs tags, given before the cut."
            logging.getLogger("nextwave").warning(message, setting)
    return pl.DataFrame(rows)


def _cut(log: Log) -> int:
    median = instant_of(log, 0.5)
    middle = (int(log.times[0]) + int(log.times[-1])) // 2
    if LEAST_HALF <= (share := log.moment(middle).tick / len(log)) <= 1 - LEAST_HALF:
        return middle
    message = "The first half of the period holds %.1f%% of the log, so the cut is at its median."
    logging.getLogger("nextwave").warning(message, 100 * share)
    return median


def _within(whole: Trial, items: pl.Series, catalogue: Catalogue) -> Trial:
    """The same trial on a log of these items alone."""
    adoptions = whole.log.adoptions()
    kept = np.isin(adoptions.items, items.to_numpy())
    log = Log.of(whole.log.frame(Adoptions(*(column[kept] for column in adoptions))))
    log.describe(catalogue)
    return Trial.of(log, USERS, whole.ask.k, whole.ask.moment.before)


def _row(trials: list[Trial], horizon: int) -> dict[str, Any]:
    """Means over trials. Lists are not topped up, so the figures are the chains' alone."""
    marks: dict[str, list[np.ndarray]] = {name: [] for name in CHAINS}
    for trial in trials:
        both = Paper(trial.log, horizon, "both", None, Settings.tag_weight, Settings.tag_similarity)
        for name, chains in CHAINS.items():  # the copies share their solved chains
            answers = replace(both, chains=chains).rank(USERS, trial.askers, trial.ask).answers
            marks[name].append(trial.marks(answers)["precision"])
    errors = [np.mean([m.std() / np.sqrt(len(m)) for m in runs]) for runs in marks.values()]
    baseline = [trial.marks(recent_popularity(trial))["precision"].mean() for trial in trials]
    return {
        **{name: np.mean([m.mean() for m in runs]) for name, runs in marks.items()},
        "margin": Z * max(errors),  # topics share users, so their errors are not taken to cancel
        "recent_popularity": np.mean(baseline),
        "askers": round(np.mean([len(trial.askers) for trial in trials])),
    }
