"""Each method beside the baselines, on one cut in time."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from nextwave import limits, progress
from nextwave.columns import ID_OF_SIDE, ITEMS, TIME, USERS
from nextwave.errors import NextwaveError
from nextwave.evaluation import intervals
from nextwave.evaluation.baselines import BASELINES
from nextwave.evaluation.report import Evaluation
from nextwave.evaluation.trial import Trial, instant_of
from nextwave.events.clock import SECOND, Instant
from nextwave.model.filters import check_count
from nextwave.model.recommender import Recommender
from nextwave.model.settings import CHOICES, check_choice
from nextwave.sources import read_events, read_tags
from nextwave.traces.log import Log
from nextwave.traces.ranking import Ranking

METHODS = (*CHOICES["method"], *BASELINES)
QUESTIONS = {"recommend": USERS, "audience": ITEMS}
QUICK_PAPER_STATES = 3000  # with more users or items, the paper's method takes most of the wait


def evaluate(
    events: Any,
    tags: Any = None,
    *,
    question: str = "recommend",
    k: int = 10,
    cut: Instant = 0.9,
    methods: str | Iterable[str] | None = None,
) -> pl.DataFrame:
    """Fit on the events before `cut`, and mark each method's top `k` against what came after.

    `cut` is a share of the adoptions, or an instant. There is a row for each of `methods` and for
    both baselines. `ndcg`, `precision`, `recall`, `coverage` and `gain` (in NDCG, over the best
    `baseline`) each have a 95% interval, as in `gain_low` and `gain_high`.

    >>> events = [(user, user % 3 + step, user + step) for user in range(40) for step in range(5)]
    >>> evaluate(events, methods="paper")["method"].to_list()
    ['paper', 'popularity', 'recent popularity']
    """
    check_choice("question", question, tuple(QUESTIONS))
    check_count("k", k)
    named = list(METHODS if methods is None else [methods] if isinstance(methods, str) else methods)
    for name in named:
        check_choice("methods", name, METHODS)
    events, tags = read_events(events), None if tags is None else read_tags(tags)
    log = Log.of(events)
    trial = Trial.of(log, QUESTIONS[question], int(k), before := instant_of(log, cut))
    if not len(trial.askers):
        raise NextwaveError(
            "After the cut, no earlier user adopts an earlier item, so nothing can be marked."
            " Move the cut, or give a longer log.",
            "cut",
        )
    known = [int(np.count_nonzero(log.lengths(side, before))) for side in (USERS, ITEMS)]
    if methods is None and max(known) > QUICK_PAPER_STATES:
        named.remove("paper")
        logging.getLogger("nextwave").warning(
            "The method 'paper' is slow on a log of this size."
            " To include it, name it with --method (methods=)."
        )
    past = events.filter(log.clock.encode(events[TIME]) < before)
    if tags is not None and TIME in tags.columns:
        given = tags[TIME].is_null().to_numpy(writable=True)
        given[~given] = log.clock.encode(tags[TIME].drop_nulls()) < before
        tags = tags.filter(given)
    names, answers = [name for name in METHODS if name in named or name in BASELINES], {}
    for done, name in enumerate(names, 1):
        baseline = BASELINES.get(name)
        answers[name] = baseline(trial) if baseline else _answers(name, past, tags, trial)
        progress.report("Evaluating", done, len(names))
    table = _table(trial, answers, known[1 - trial.side]).with_columns(
        question=pl.lit(question),
        k=pl.lit(k, pl.Int64),
        cut=pl.lit(log.clock.decode(np.array([before]))).first(),
        askers=pl.lit(len(trial.askers), pl.Int64),
    )
    return Evaluation(table.get_columns())


def _answers(method: str, past: pl.DataFrame, tags: Any, trial: Trial) -> np.ndarray:
    """Ask a model that has seen nothing but the past, as its users would."""
    log, side, k = trial.log, trial.side, trial.ask.k
    period = min(trial.horizon, limits.HORIZON.total_seconds() * SECOND)
    horizon = log.clock.decode_lengths(np.array([period], float)).item()
    at = log.clock.decode(np.array([trial.ask.moment.before])).item()
    model = Recommender(method, horizon).fit(past, tags)
    table = (model.recommend, model.audience)[side](log.ids[side].decode(trial.askers), k, at=at)
    asked, given = (log.ids[s].find(table[ID_OF_SIDE[s]].to_list()) for s in (side, 1 - side))
    answers = Ranking.empty(len(trial.askers), k).answers
    answers[trial.askers.searchsorted(asked), table["rank"].to_numpy() - 1] = given
    return answers


def _table(trial: Trial, answers: dict[str, np.ndarray], catalogue: int) -> pl.DataFrame:
    marks = {name: trial.marks(lists) for name, lists in answers.items()}
    best, rows = max(BASELINES, key=lambda name: marks[name]["ndcg"].mean()), []
    for name, own in marks.items():
        estimates = {metric: intervals.mean(values) for metric, values in own.items()}
        estimates["coverage"] = intervals.coverage(answers[name], catalogue)
        estimates["gain"] = intervals.gain(own["ndcg"], marks[best]["ndcg"])
        rows.append([name, *(figure for estimate in estimates.values() for figure in estimate)])
    figures = {metric + end: pl.Float64 for metric in estimates for end in ("", "_low", "_high")}
    table = pl.DataFrame(rows, {"method": pl.String, **figures}, orient="row")
    return table.with_columns(baseline=pl.lit(best))
