"""A scratch table that sums weights for the few states that a question touches."""

from typing import NamedTuple

import numpy as np

from nextwave.kernels import int64, step, subkernel
from nextwave.lanes import QUAD, aligned, four, larger, quad, store, total

BUCKET_SHIFT = 19  # a float's bits above this one cut each doubling into 16 buckets
BUCKETS = 1 << (31 - BUCKET_SHIFT)


class Board(NamedTuple):
    """Lines are opened from 1 upwards. Line 0 stays empty, and stands for every untouched state."""

    line_of: np.ndarray  # per state
    states: np.ndarray  # per line, as are the next two
    sums: np.ndarray
    keys: np.ndarray  # what `pick` goes by
    picked: np.ndarray
    buckets: np.ndarray

    @classmethod
    def of(cls, states: int, lines: int, width: int) -> Board:
        lines = min(lines, states) + 2
        line_of, own, picked, buckets = (
            np.zeros(size, np.uint32) for size in (states, lines, lines, BUCKETS)
        )
        return cls(
            line_of, own, aligned(lines, width), np.zeros(lines, np.float32), picked, buckets
        )


@step
def line_for(board: Board, state: int, size: int) -> tuple[int, int]:
    """A state's line, opened if need be, and the new number of lines. It takes no branch."""
    line = int64(board.line_of[np.uint32(state)])
    fresh = line == 0
    line += size * fresh
    board.line_of[np.uint32(state)], board.states[np.uint64(size)] = line, state
    return line, size + fresh


@subkernel
def wipe(board: Board, size: int) -> None:
    for line in range(1, size):
        board.line_of[board.states[line]] = 0
        for column in range(0, board.sums.shape[1], QUAD):
            store(board.sums, line, column, four(0, 0, 0, 0))


@subkernel
def pick_quads(board: Board, size: int, wanted: int) -> int:
    """`pick` from a board of quads, in which each lane has an equal say."""
    most = four(1e-9, 1e-9, 1e-9, 1e-9)
    for line in range(1, size):
        most = larger(most, quad(board.sums, line, 0))
    say = four(1, 1, 1, 1) / most
    for line in range(1, size):
        board.keys[line] = total(quad(board.sums, line, 0) * say)
    return pick(board, size, wanted)


@subkernel
def pick(board: Board, size: int, wanted: int) -> int:
    """Put in `picked` the lines with the highest positive keys, to within 7%. Return how many."""
    bits, buckets, top = board.keys.view(np.int32), board.buckets, 0
    edge, spare = 0, 0  # the lowest bucket that is taken from, and how much it gives
    if size > wanted + 1:
        for line in range(1, size):
            bucket = bits[line] >> BUCKET_SHIFT
            buckets[np.uint32(bucket)] += 1
            top = max(top, bucket)
        edge, spare = top, wanted
        while edge and buckets[edge] < spare:
            spare -= buckets[edge]
            edge -= 1
        for bucket in range(top + 1):
            buckets[bucket] = 0
    count, spare = 0, spare if edge else 0
    for line in range(1, size):
        bucket = bits[line] >> BUCKET_SHIFT
        on_edge = (bucket == edge) & (spare > 0)
        board.picked[np.uint64(count)] = line
        count += (bucket > edge) | on_edge
        spare -= on_edge
    return count
