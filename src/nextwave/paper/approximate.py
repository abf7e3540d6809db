"""Where a large chain spends its time, from three sparse solves for each question.

With R = (I − Δt Q / 5)⁻¹, the sum 0.2 R + 0.1 R² + 0.7 R³ matches L / Δt to second order for slow
states and in the limit for fast ones. It is never negative, and it conserves probability.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array

from nextwave.kernels import cores, kernel
from nextwave.paper.chain import Chain
from nextwave.paper.memory import reserve

STAGE, WEIGHTS = 0.2, (0.2, 0.1, 0.7)
# Questions are solved side by side, always this many, so that company cannot change an answer.
LANES = 32
TOLERANCE = 1e-3  # of the first residual. Ten times more begins to change lists on real logs.
MAX_ROUNDS = 100  # real logs take about a tenth of this
BYTES_PER_STATE = 16 * 4 * LANES  # the solver's vectors, for each thread
BYTES_PER_JUMP = 32


class Resolvent:
    """Stands in for `Occupancy` where a dense matrix is out of reach.

    A walk's first and last jumps decide who is reached, so they follow `chain`. The many between
    them follow `rough`, the same chain with thinner rows.
    """

    def __init__(self, chain: Chain, rough: Chain, horizon: int) -> None:
        size, rates = len(chain.rates), STAGE * horizon * chain.rates
        jumps = chain.jumps.nnz + rough.jumps.nnz
        reserve(BYTES_PER_STATE * size * cores() + BYTES_PER_JUMP * jumps, size)
        # R = (I − G)⁻¹ S: a walk stays with probability S, or else goes on by G.
        self._stay = (1 / (1 + rates)).astype(np.float32)[:, None]
        going = diags_array(rates / (1 + rates))
        onward = [(going @ c.jumps).astype(np.float32) for c in (chain, rough)]
        self._onward = onward, [matrix.T.tocsr() for matrix in onward]
        self._shadow = np.random.default_rng(0).random(size, np.float32)

    def __call__(self, starts: csr_array, forward: bool) -> np.ndarray:
        lanes, shares = np.zeros((2, starts.shape[1], LANES), np.float32)
        lanes[:, : starts.shape[0]] = starts.T.toarray()
        for weight in WEIGHTS:
            lanes = self._resolve(lanes, forward)
            shares += weight * lanes
        return shares[:, : starts.shape[0]].T.astype(np.float64)

    def _resolve(self, lanes: np.ndarray, forward: bool) -> np.ndarray:
        """Apply R, by (I − G)⁻¹ = I + G (I + (I − G)⁻¹ G)."""
        (fine, rough), nothing = self._onward[forward], np.zeros_like(lanes)

        def step(jumps: csr_array, values: np.ndarray, given: np.ndarray) -> np.ndarray:
            out, row = values.copy(), np.empty(LANES, np.float32)
            read = out if jumps is rough else values  # in place, it is a Gauss-Seidel sweep
            _step((jumps.indptr, jumps.indices, jumps.data), forward, read, given, out, row)
            return out

        given = lanes if forward else self._stay * lanes
        wanted = step(rough, nothing, step(fine, given, nothing))
        between = _bicgstab(lambda x: x - step(rough, x, nothing), wanted, self._shadow)
        solved = step(fine, given + between, given)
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
def _step(
    jumps: tuple[np.ndarray, np.ndarray, np.ndarray],
    forward: bool,
    values: np.ndarray,
    given: np.ndarray,
    out: np.ndarray,
    row: np.ndarray,
) -> None:
    """out = given + G values, in the order of codes, which follow time as most jumps do."""
    ends, sources, weights = jumps
    for turn in range(len(values)):
        state = turn if forward else len(values) - 1 - turn
        last = ends[state + 1] - 1
        for lane in range(len(row)):
            row[lane] = given[state, lane]
        for jump in range(ends[state], last + 1, 2):  # two at a time, to halve the stores
            mate = min(jump + 1, last)
            one, other = np.uint32(sources[jump]), np.uint32(sources[mate])
            weight, more = weights[jump], weights[mate] * np.float32(mate > jump)
            for lane in range(len(row)):
                row[lane] += weight * values[one, lane] + more * values[other, lane]
        for lane in range(len(row)):
            out[state, lane] = row[lane]
