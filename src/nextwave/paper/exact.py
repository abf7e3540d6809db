"""Where a chain spends its time, as one dense matrix: L / Δt = φ(Q Δt), φ(z) = (e^z − 1) / z."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.sparse import csr_array

from nextwave import progress
from nextwave.paper.chain import Chain
from nextwave.paper.memory import reserve

# The (2, 3) Padé form of e^z vanishes far to the left, as e^z does. So it can take a first step of
# Δt / 128 however stiff the chain is, and seven doublings reach Δt with an error near rounding.
NUMERATOR, DENOMINATOR = Polynomial([60, 24, 3]), Polynomial([60, -36, 9, -1])
DOUBLINGS = 7
BYTES_PER_CELL = 96  # at the peak, which is the complex inverse
NEGLIGIBLE = 1e-100  # products of smaller numbers are subnormal, which many processors crawl on


class Occupancy:
    """The share of the horizon that a walk from each state spends in each state."""

    def __init__(self, chain: Chain, horizon: int) -> None:
        size = len(chain.rates)
        reserve(BYTES_PER_CELL * size**2, size)
        step, self._shares = _first_step(chain, horizon / 2**DOUBLINGS)
        for done in range(1, DOUBLINGS + 1):
            for matrix in (step, self._shares):
                matrix[np.abs(matrix) < NEGLIGIBLE] = 0
                matrix /= matrix.sum(axis=1, keepdims=True)
            self._shares += step @ self._shares  # L(2t) = L(t) + P(t) L(t)
            step = step @ step if done < DOUBLINGS else step
            progress.report("Solving a chain", done, DOUBLINGS)
        self._shares /= 2

    def __call__(self, starts: csr_array, forward: bool) -> np.ndarray:
        used = np.unique(starts.indices)
        return starts[:, used] @ (self._shares if forward else self._shares.T)[used]


def _first_step(chain: Chain, time: float) -> tuple[np.ndarray, np.ndarray]:
    """P(time) and L(time) / time, by partial fractions."""
    rates, poles = chain.rates * time, DENOMINATOR.roots()
    step, shares = np.zeros(chain.jumps.shape), np.zeros(chain.jumps.shape)
    for pole in poles[poles.imag >= 0]:
        pole, copies = (pole, 2) if pole.imag else (pole.real, 1)  # a conjugate adds as much again
        shifted = chain.jumps.toarray() * rates[:, None].astype(type(pole))
        np.fill_diagonal(shifted, -rates - pole)
        term = np.linalg.inv(shifted.T).T  # the transpose needs no pivoting, so zeros stay zero
        term *= copies * NUMERATOR(pole) / DENOMINATOR.deriv()(pole)
        step += term.real
        term /= pole
        shares += term.real
    return step, shares
