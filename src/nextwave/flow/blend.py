"""The blend: a small network from a candidate's signals to its score."""

from typing import NamedTuple

import numpy as np

from nextwave.kernels import kernel, subkernel
from nextwave.lanes import WIDE, aligned, larger, plus_product, store, total, wide

FIRST, SECOND = 4 * WIDE, 2 * WIDE  # units in the two hidden layers
BLOCK = 4  # rows that `product` takes at once: candidates and signals come in multiples of it


class Blend(NamedTuple):
    """score = relu(relu(signals @ first) @ second) @ last. The three are views of `weights`."""

    weights: np.ndarray
    first: np.ndarray
    second: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray) -> Blend:
        flat = aligned(1, len(weights))[0]
        flat[:] = weights
        first, second, last = np.split(flat, [-(FIRST + 1) * SECOND, -SECOND])
        return cls(flat, first.reshape(-1, FIRST), second.reshape(FIRST, SECOND), last[None])


class Layers(NamedTuple):
    """One row per candidate."""

    first: np.ndarray
    second: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, rows: int) -> Layers:
        return cls(aligned(rows, FIRST), aligned(rows, SECOND), np.zeros(rows, np.float32))


@kernel
def score(blend: Blend, signals: np.ndarray, layers: Layers) -> None:
    product(signals, blend.first, layers.first, 0.0, 0.0)
    product(layers.first[: len(signals)], blend.second, layers.second, 0.0, 0.0)
    low, high = wide(blend.last, 0, 0), wide(blend.last, 0, WIDE)
    for row in range(len(signals)):
        terms = wide(layers.second, row, 0) * low + wide(layers.second, row, WIDE) * high
        layers.scores[row] = total(terms)


@subkernel
def softmax(scores: np.ndarray) -> None:
    top, whole = np.float32(-np.inf), np.float32(0)
    for row in range(len(scores)):
        top = max(top, scores[row])
    for row in range(len(scores)):
        scores[row] = np.exp(max(scores[row] - top, np.float32(-60)))  # never quite zero
        whole += scores[row]
    for row in range(len(scores)):
        scores[row] /= whole


@subkernel
def product(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, keep: float, floor: float
) -> None:
    """out = max(keep * out + left @ right, floor), in blocks that stay in registers.

    BLAS would round a row differently from batch to batch, and start threads of its own.
    """
    for row in range(0, len(left), BLOCK):
        for low in range(0, right.shape[1], 2 * WIDE):
            high = low + WIDE
            a, b = wide(out, row, low) * keep, wide(out, row, high) * keep
            c, d = wide(out, row + 1, low) * keep, wide(out, row + 1, high) * keep
            e, f = wide(out, row + 2, low) * keep, wide(out, row + 2, high) * keep
            g, h = wide(out, row + 3, low) * keep, wide(out, row + 3, high) * keep
            for inner in range(left.shape[1]):
                x, y = wide(right, inner, low), wide(right, inner, high)
                p, q = left[row, inner], left[row + 1, inner]
                r, s = left[row + 2, inner], left[row + 3, inner]
                a, b = plus_product(a, x, p), plus_product(b, y, p)
                c, d = plus_product(c, x, q), plus_product(d, y, q)
                e, f = plus_product(e, x, r), plus_product(f, y, r)
                g, h = plus_product(g, x, s), plus_product(h, y, s)
            for offset, (x, y) in enumerate(((a, b), (c, d), (e, f), (g, h))):
                store(out, row + offset, low, larger(x, floor))
                store(out, row + offset, high, larger(y, floor))
