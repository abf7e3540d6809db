"""80% intervals for counts whose variance is mean + scatter * mean²."""

import numpy as np

COVERAGE = 0.8
Z = 1.2816  # leaves a tenth of a normal distribution on each side
SCATTERS = np.geomspace(0.002, 2, 40)


def interval(mean: np.ndarray, scatter: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers on either side of the mean."""
    # A count plus a half is close to a gamma variable, whose cube root is close to normal.
    centre = mean + 0.5
    variance = (mean + scatter * mean**2) / centre**2 / 9
    low, high = (centre * (1 - variance + z * np.sqrt(variance)) ** 3 - 0.5 for z in (-Z, Z))
    low = np.clip(np.ceil(low), 0, np.floor(mean))
    return low.astype(np.int64), np.maximum(high, np.ceil(mean)).astype(np.int64)


def fitted_scatter(mean: np.ndarray, truth: np.ndarray) -> float:
    """The scatter at which these forecasts' intervals come nearest to their claim."""
    low, high = interval(mean, SCATTERS[:, None])
    covered = ((low <= truth) & (truth <= high)).mean(1)
    return float(SCATTERS[np.argmin(np.abs(covered - COVERAGE))])
