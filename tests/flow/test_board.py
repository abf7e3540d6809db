import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nextwave.flow.board import Board, line_for, pick
from nextwave.kernels import int64, kernel


@kernel
def picked_from(board, states, weights, wanted):
    size = int64(1)
    for place in range(len(states)):
        line, size = line_for(board, states[place], size)
        board.keys[line] += weights[place]
    return pick(board, size, wanted)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 49), st.sampled_from([0, 1e-6, 0.5, 1, 1.01, 3, 1e4]))),
    st.integers(1, 30),
)
def test_the_states_with_the_largest_positive_sums_are_picked(added, wanted):
    states, weights = np.array(added, float).reshape(-1, 2).T
    board, sums = Board.of(50, 50, 4), np.bincount(states.astype(int), weights, 50).astype(float)
    count = picked_from(board, states.astype(int), weights.astype(np.float32), wanted)
    chosen = board.states[board.picked[:count]]
    assert len(set(chosen)) == count == min(wanted, np.count_nonzero(sums))
    assert (sums[chosen] * 1.07 > np.delete(sums, chosen).max()).all()
    assert not board.buckets.any()
