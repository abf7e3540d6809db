"""Where a large chain spends its time, from two sparse solves for each question.

With R = (I − γ Δt Q)⁻¹ and γ = 1 − √½, γ R + (1 − γ) R² matches L / Δt to second order for slow
states and in the limit for fast ones. It is never negative, and it conserves probability.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array

from nextwave.kernels import cores, kernel
from nextwave.paper.chain import Chain
from nextwave.paper.memory import reserve

GAMMA = 1 - 0.5**0.5
# Questions are solved side by side, always this many, so that company cannot change an answer.
LANES = 32
TOLERANCE = 1e-4  # of the first residual: well below what thinning the rows has cost
MAX_ROUNDS = 100  # real logs take a tenth of this
BYTES_PER_STATE = 16 * 4 * LANES  # the solver's vectors, for each thread


class Resolvent:
    """Stands in for `Occupancy` where a dense matrix is out of reach."""

    def __init__(self, chain: Chain, horizon: int) -> None:
        size, rates = len(chain.rates), GAMMA * horizon * chain.rates
        reserve(BYTES_PER_STATE * size * cores() + 32 * chain.jumps.nnz, size)
        # R = (I − G)⁻¹ S: a walk stays with probability S, or else goes on by G.
        self._stay = (1 / (1 + rates)).astype(np.float32)[:, None]
        onward = (diags_array(rates / (1 + rates)) @ chain.jumps).astype(np.float32)
        self._onward = onward, onward.T.tocsr()
        self._shadow = np.random.default_rng(0).random(size, np.float32)

    def __call__(self, starts: csr_array, forward: bool) -> np.ndarray:
        lanes = np.zeros((starts.shape[1], LANES), np.float32)
        lanes[:, : starts.shape[0]] = starts.T.toarray()
        once = self._resolve(lanes, forward)
        shares = GAMMA * once + (1 - GAMMA) * self._resolve(once, forward)
        return shares[:, : starts.shape[0]].T.astype(np.float64)

    def _resolve(self, lanes: np.ndarray, forward: bool) -> np.ndarray:
        onward = self._onward[forward]
        nothing, row = np.zeros_like(lanes), np.empty(LANES, np.float32)

        def swept(values: np.ndarray, given: np.ndarray = nothing) -> np.ndarray:
            values = values.copy()
            _sweep(onward.indptr, onward.indices, onward.data, forward, given, values, row)
            return values

        first = swept(nothing, lanes if forward else self._stay * lanes)
        solved = _bicgstab(lambda values: values - swept(values), first, self._shadow)
        return self._stay * solved if forward else solved


def _bicgstab(
    times: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray, shadow: np.ndarray
) -> np.ndarray:
    """Solve times(x) = wanted in each lane. SciPy's solver takes one vector at a time."""
    scale = np.abs(wanted).max(axis=0)
    residual = wanted * _ratio(np.ones_like(scale), scale)
    solved, direction = np.zeros_like(wanted), residual.copy()
    goal, rho = TOLERANCE**2 * _dot(residual, residual), np.einsum("i,ij->j", shadow, residual)
    for _ in range(MAX_ROUNDS):
        if not (going := _dot(residual, residual) > goal).any():
            break
        moved = times(direction)
        alpha = going * _ratio(rho, np.einsum("i,ij->j", shadow, moved))
        residual -= alpha * moved
        turned = times(residual)
        omega = going * _ratio(_dot(turned, residual), _dot(turned, turned))
        solved += alpha * direction + omega * residual
        residual -= omega * turned
        before, rho = rho, np.einsum("i,ij->j", shadow, residual)
        direction = residual + _ratio(rho * alpha, before * omega) * (direction - omega * moved)
    return solved * scale


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, np.zeros_like(top), where=np.abs(bottom) > 1e-30)


@kernel
def _sweep(
    ends: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    forward: bool,
    given: np.ndarray,
    values: np.ndarray,
    row: np.ndarray,
) -> None:
    """One Gauss-Seidel pass of x = given + G x. Codes follow time, as most jumps do."""
    for step in range(len(values)):
        state = step if forward else len(values) - 1 - step
        for lane in range(len(row)):
            row[lane] = given[state, lane]
        for jump in range(ends[state], ends[state + 1]):
            source, weight = np.uint32(sources[jump]), weights[jump]
            for lane in range(len(row)):
                row[lane] += weight * values[source, lane]
        for lane in range(len(row)):
            values[state, lane] = row[lane]
