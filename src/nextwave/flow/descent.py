"""How the blend learns: Adam on a softmax over each lesson's candidates."""

from typing import NamedTuple

import numpy as np

from nextwave.flow.blend import FIRST, SECOND, Blend, Layers, product, score, softmax
from nextwave.kernels import kernel, subkernel
from nextwave.lanes import aligned

BATCH = 8  # lessons per step
WARM_UP = 20  # steps
MEAN, SQUARE, AVERAGE = range(3)  # what is tracked per weight: two moments of its slope, and itself


class Lessons(NamedTuple):
    signals: np.ndarray  # (lessons, candidates, signals)
    worth: np.ndarray  # (lessons, candidates): above 0 if adopted, and below 0 for no candidate


class _Bench(NamedTuple):
    slope: Blend
    layers: Layers
    errors: Layers  # the slope at each unit
    turned: np.ndarray  # the second layer, transposed
    tracked: np.ndarray


def descend(weights: np.ndarray, lessons: Lessons, order: np.ndarray, rate: float) -> np.ndarray:
    """The weights after taking lessons in this order, averaged over the later steps."""
    rows, tracked = lessons.worth.shape[1], np.zeros((3, len(weights)), np.float32)
    tracked[AVERAGE] = weights
    bench = _Bench(
        Blend.of(0 * weights), Layers.of(rows), Layers.of(rows), aligned(SECOND, FIRST), tracked
    )
    _descend(Blend.of(weights), lessons, order, rate, bench)
    return tracked[AVERAGE]


@kernel
def _descend(blend: Blend, lessons: Lessons, order: np.ndarray, rate: float, bench: _Bench) -> None:
    steps, tracked = len(order) // BATCH, bench.tracked
    for done in range(1, steps + 1):
        for unit in range(FIRST):
            for above in range(SECOND):
                bench.turned[above, unit] = blend.second[unit, above]
        for place in range((done - 1) * BATCH, done * BATCH):
            _add_slope(blend, lessons.signals[order[place]], lessons.worth[order[place]], bench)
        schedule = min(1.0, done / WARM_UP) * (1 - 0.7 * done / steps)
        stride = np.float32(rate * schedule * np.sqrt(1 - 0.99**done))
        mix = np.float32(min(1.0, 3 / done))
        for w in range(len(blend.weights)):
            slope, bench.slope.weights[w] = bench.slope.weights[w], 0
            tracked[MEAN, w] += np.float32(0.1) * (slope + np.float32(1e-15) - tracked[MEAN, w])
            square = slope * slope + np.float32(1e-6)  # both small terms keep denormals away
            tracked[SQUARE, w] += np.float32(0.01) * (square - tracked[SQUARE, w])
            blend.weights[w] -= stride * tracked[MEAN, w] / np.sqrt(tracked[SQUARE, w])
            tracked[AVERAGE, w] += mix * (blend.weights[w] - tracked[AVERAGE, w])


@subkernel
def _add_slope(blend: Blend, signals: np.ndarray, worth: np.ndarray, bench: _Bench) -> None:
    """Of the loss -Σ worth · log softmax(score)."""
    layers, errors, slope = bench.layers, bench.errors, bench.slope
    count, whole = 0, np.float32(0)
    while count < len(worth) and worth[count] >= 0:
        whole += worth[count]
        count += 1
    score(blend, signals, layers)
    softmax(layers.scores[:count])
    for row in range(len(worth)):
        error = layers.scores[row] * whole - worth[row] if row < count else np.float32(0)
        for unit in range(SECOND):
            slope.last[0, unit] += error * layers.second[row, unit]
            errors.second[row, unit] = error * blend.last[0, unit] * (layers.second[row, unit] > 0)
    product(layers.first.T, errors.second, slope.second, 1.0, -np.inf)
    product(errors.second, bench.turned, errors.first, 0.0, -np.inf)
    for row in range(len(worth)):
        for unit in range(FIRST):
            errors.first[row, unit] *= layers.first[row, unit] > 0
    product(signals.T, errors.first, slope.first, 1.0, -np.inf)
