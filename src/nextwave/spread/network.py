"""A small Poisson regression with one hidden layer, which corrects a first guess."""

from typing import NamedTuple

import numpy as np

HIDDEN, BATCH = 16, 384
STEPS, RATE = 150, 0.03
SHRINKAGE = 3.0  # the pull of every weight towards zero, where the first guess stands
BOUND = 8.0  # on the log of a correction


class Network(NamedTuple):
    centre: np.ndarray
    spread: np.ndarray
    weights: np.ndarray  # by input: the hidden units', then the direct one. Last row: the outputs'

    def correction(self, inputs: np.ndarray) -> np.ndarray:
        """The log of the factor on each first guess."""
        return _forward(self.weights, self.scaled(inputs))[0]

    def scaled(self, inputs: np.ndarray) -> np.ndarray:
        # The limit keeps an item unlike any in training from being extrapolated far.
        scores = np.clip((inputs - self.centre) / self.spread, -6, 6)
        return np.hstack([scores, np.ones((len(inputs), 1), np.float32)])


def trained(inputs: np.ndarray, guess: np.ndarray, truth: np.ndarray, seed: int) -> Network:
    """Fit truth ~ Poisson(guess * exp(correction)) by Adam."""
    random, size = np.random.default_rng(seed), inputs.shape[1] + 1
    weights = np.zeros((size + 1, HIDDEN + 1), np.float32)
    weights[:-1, :-1] = random.normal(0, size**-0.5, (size, HIDDEN))
    network = Network(inputs.mean(0), inputs.std(0) + 0.05, weights)
    # Large items carry most of the gradient, so they are drawn more often and weighted less.
    chance = np.cumsum(1 + guess + truth, dtype=np.float64)
    marks = (np.arange(BATCH) + random.random((STEPS, 1))) * (chance[-1] / BATCH)
    share = chance[-1] / len(truth) / BATCH / (1 + guess + truth)
    scaled = network.scaled(inputs)
    expected, found = np.array([guess * share, truth * share], np.float32)
    gradient, mean, square = np.zeros((3, *weights.shape), np.float32)
    for step, rows in enumerate(chance[:-1].searchsorted(marks), 1):
        batch = scaled[rows]
        correction, units = _forward(weights, batch)
        error = expected[rows] * np.exp(correction) - found[rows]
        slopes = (units > 0) * weights[-1]
        slopes[:, -1] = 1
        gradient[:-1] = (batch * error[:, None]).T @ slopes
        gradient[-1, :-1] = error @ units[:, :-1]
        gradient += SHRINKAGE / len(truth) * weights
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        rate = RATE * (1 - step / STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        weights -= rate * mean / (np.sqrt(square) + 1e-8)
    return network


def _forward(weights: np.ndarray, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sums = scaled @ weights[:-1]
    units = np.maximum(sums, 0)
    return np.minimum(sums[:, -1] + units @ weights[-1], BOUND), units
