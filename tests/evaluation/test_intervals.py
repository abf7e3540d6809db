import numpy as np
import pytest

from nextwave.evaluation import intervals


def test_the_interval_of_a_mean_covers_about_as_often_as_it_claims():
    samples = np.random.default_rng(0).random((200, 100)) < 0.3
    covered = [low <= 0.3 <= high for _, low, high in map(intervals.mean, samples)]
    assert 0.9 <= np.mean(covered) <= 0.99


def test_a_gain_is_paired():
    baseline = np.random.default_rng(0).exponential(size=50)
    assert intervals.gain(1.1 * baseline, baseline) == pytest.approx((0.1, 0.1, 0.1))


def test_a_gain_over_nothing_has_no_value():
    assert intervals.gain(np.ones(50), np.zeros(50)) == (None, None, None)


def test_the_margin_of_coverage_is_near_its_spread_between_samples():
    samples = np.random.default_rng(0).zipf(1.3, (200, 300, 5)) % 5000
    values, lows, _ = np.transpose([intervals.coverage(answers, 5000) for answers in samples])
    assert np.mean(values - lows) == pytest.approx(1.96 * values.std(), rel=0.25)
