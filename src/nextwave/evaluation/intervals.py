"""Figures with 95% intervals, which say how much they depend on who happened to be asked."""

from typing import NamedTuple

import numpy as np

from nextwave.traces.ranking import NONE

RESAMPLES = 2000
TAILS = (0.025, 0.975)
Z = 1.96  # the same tails, in standard errors


class Estimate(NamedTuple):
    """None stands for a figure with no bound."""

    value: float | None
    low: float | None
    high: float | None


def mean(marks: np.ndarray) -> Estimate:
    return _estimate(marks.mean(), _resampled(marks))


def gain(marks: np.ndarray, baseline: np.ndarray) -> Estimate:
    """How far one mean lies above another, as a share of it. Both resample the same askers."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(_resampled(marks) / _resampled(baseline), nan=1, posinf=np.inf)
        return _estimate(marks.mean() / baseline.mean() - 1, ratios - 1)


def coverage(answers: np.ndarray, catalogue: int) -> Estimate:
    """The share of the catalogue that is in some list.

    Resampling would lose a third of the lists, so this takes the jackknife's error instead.
    """
    given = answers != NONE
    counts = np.bincount(answers[given], minlength=1)
    sole = (given & (counts[answers] == 1)).sum(axis=1)  # what leaving each asker out would lose
    share = np.count_nonzero(counts) / catalogue
    margin = Z * sole.std() * np.sqrt(len(sole) - 1) / catalogue
    return Estimate(float(share), float(max(share - margin, 0)), float(min(share + margin, 1)))


def _resampled(marks: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).choice(marks, (RESAMPLES, len(marks))).mean(axis=1)


def _estimate(value: float, resampled: np.ndarray) -> Estimate:
    figures = value, *np.quantile(resampled, TAILS, method="nearest")
    return Estimate(*(float(figure) if np.isfinite(figure) else None for figure in figures))
