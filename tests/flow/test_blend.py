import numpy as np
import pytest
from scipy.special import log_softmax

from nextwave.flow.blend import FIRST, SECOND, Blend, Layers, score
from nextwave.flow.descent import BATCH, Lessons, descend
from nextwave.flow.signals import SIGNALS

WEIGHTS = SIGNALS * FIRST + FIRST * SECOND + SECOND


def plain_scores(weights, signals):
    first, second, last = np.split(weights, np.cumsum([SIGNALS * FIRST, FIRST * SECOND]))
    hidden = (signals @ first.reshape(SIGNALS, FIRST)).clip(0)
    return (hidden @ second.reshape(FIRST, SECOND)).clip(0) @ last


def loss(weights, lessons):
    scores = plain_scores(weights.astype(float), lessons.signals)
    chances = log_softmax(np.where(lessons.worth < 0, -1e9, scores), axis=1)
    return -(lessons.worth.clip(0) * chances).sum()


def lessons_of(random, count):
    """Six candidates and two empty rows each. The one with the largest first signal is adopted."""
    signals = random.normal(size=(count, 8, SIGNALS)).astype(np.float32)
    worth = np.tile(np.float32([0] * 6 + [-1] * 2), (count, 1))
    worth[np.arange(count), signals[:, :6, 0].argmax(1)] = 1
    return Lessons(signals, worth)


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def weights(random):
    return random.normal(0, 0.15, WEIGHTS).astype(np.float32)


def test_scores_are_those_of_plain_matrix_products(random, weights):
    signals, layers = random.normal(size=(12, SIGNALS)).astype(np.float32), Layers.of(12)
    score(Blend.of(weights), signals, layers)
    assert layers.scores == pytest.approx(plain_scores(weights, signals), abs=1e-4)


def test_a_step_goes_against_the_slope_of_the_loss(random, weights):
    lessons = lessons_of(random, BATCH)
    moved = descend(weights, lessons, np.arange(BATCH), 0.1) - weights
    checked = 0
    for index in [*random.integers(0, WEIGHTS, 200), *range(WEIGHTS - SECOND, WEIGHTS)]:
        nudge = 1e-6 * (np.arange(WEIGHTS) == index)
        slope = (loss(weights + nudge, lessons) - loss(weights - nudge, lessons)) / 2e-6
        if abs(slope) > 1e-3:
            assert np.sign(moved[index]) == -np.sign(slope)
            checked += 1
    assert checked > 100


def test_descent_finds_the_signal_that_matters(random, weights):
    learned = descend(weights, lessons_of(random, 4000), np.arange(4000), 0.005)
    unseen = lessons_of(random, 500)
    chosen = plain_scores(learned, unseen.signals[:, :6]).argmax(1)
    assert (chosen == unseen.worth.argmax(1)).mean() > 0.75
