import numpy as np
import pytest

from nextwave.kernels import kernel
from nextwave.lanes import aligned, four, larger, log2, outer, quad, store, total, wide


@kernel
def worked(table, out):
    left, right = wide(table, 0, 0), wide(table, 1, 0)
    store(out, 0, 0, (left * right + 2) / right)
    store(out, 1, 0, larger(left, right))
    store(out, 2, 0, outer(quad(table, 0, 4), four(1, 2, 3, 4)))
    store(out, 3, 0, log2(left))
    return total(left)


@pytest.mark.parametrize("seed", range(5))
def test_lanes_do_what_numpy_does(seed):
    table, out = aligned(2, 16), aligned(4, 16)
    left, right = table[:] = np.random.default_rng(seed).lognormal(0, 4, (2, 16))
    assert worked(table, out) == pytest.approx(left.sum(), rel=1e-5)
    products = np.outer(left[4:8], [1, 2, 3, 4]).ravel()
    expected = np.array([(left * right + 2) / right, np.maximum(left, right), products])
    assert out[:3] == pytest.approx(expected, rel=1e-5)
    assert out[3] == pytest.approx(np.log2(left), abs=0.09)


def test_a_table_starts_on_a_cache_line():
    assert {aligned(rows, 4).ctypes.data % 64 for rows in range(1, 50)} == {0}
