"""A chain over either side of a log: how long each state holds, and where it jumps.

T_i is the mean shortest delay from state i, q_i = 1 / T_i, and P_ij ∝ Σ w_ij exp(−q_i t_ij).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from nextwave.events.clock import EVER
from nextwave.kernels import in_chunks, kernel, subkernel
from nextwave.paper.memory import reserve
from nextwave.traces.rows import LENGTH, Rows, count_before, scramble, trace

VANISHED = 30  # holding times. A later term is below 1e-12 of its row's largest.
ROWS_PER_CHUNK = 256
BYTES_PER_JUMP = 36  # a weight and an index: in a chunk, in the matrix, and in its transpose


class Chain(NamedTuple):
    rates: np.ndarray  # q, which is zero for an absorbing state
    jumps: csr_array  # P, whose rows sum to one unless they are absorbing


class Likeness(NamedTuple):
    """Jumps count `weight` times between states whose tags have this Jaccard `similarity`."""

    starts: np.ndarray  # a state's tags are tags[starts[state] : starts[state + 1]], in order
    tags: np.ndarray
    weight: float
    similarity: float

    @classmethod
    def none(cls, states: int) -> Likeness:
        return cls(np.zeros(states + 1, np.int64), np.empty(0, np.int64), 1.0, 1.0)


class Detail(NamedTuple):
    """Bounds on work and memory. Past them, a sample stands for the whole, without bias."""

    reach: int  # steps along a trace that are all taken; after them, strides grow
    width: int  # a jump less likely than 1 / width is kept by chance, at that likelihood


EXACT = Detail(reach=2**40, width=2**60)


def chain_of(states: Rows, traces: Rows, likeness: Likeness, detail: Detail) -> Chain:
    """The chain over `states`, each of which lists the `traces` that hold it."""
    size, lengths = len(states.spans), traces.spans[:, LENGTH]
    held = np.r_[0, lengths[states.entries["other"][: lengths.sum()]].cumsum()]
    companions = np.diff(held[np.r_[0, states.spans[:, LENGTH].cumsum()]])
    room = np.minimum(companions, min(detail.width + 1, size))
    reserve(BYTES_PER_JUMP * int(room.sum()), size)
    rates, chunks = np.zeros(size), {}

    def work(start: int, stop: int) -> None:
        most, ends = room[start:stop].sum(), np.zeros(stop - start + 1, np.int32)
        out = np.empty(most), np.empty(most, np.int32), ends
        scratch = np.zeros(size), np.empty(size, np.int32)
        _fill(states, traces, likeness, detail, start, rates, scratch, out)
        kept = out[0][: ends[-1]].copy(), out[1][: ends[-1]].copy(), ends
        chunks[start] = csr_array(kept, (stop - start, size))

    in_chunks(work, size, ROWS_PER_CHUNK, "Building a chain")
    return Chain(rates, vstack([chunks[start] for start in sorted(chunks)], "csr"))


@kernel
def _fill(
    states: Rows,
    traces: Rows,
    likeness: Likeness,
    detail: Detail,
    start: int,
    rates: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    (sums, reached), (weights, targets, ends) = scratch, out
    for row in range(len(ends) - 1):
        state, end, total = start + row, ends[row], 0.0
        own = trace(states, state, EVER)
        rates[state] = _rate(own, traces)
        count = _walk(own, traces, rates[state], detail.reach, sums, reached)
        for target in reached[:count]:
            sums[target] *= _tag_weight(likeness, state, target)
            total += sums[target]
        least, owed = 1 / detail.width, scramble(state, count) % 1024 / 1024 / detail.width
        for target in reached[:count]:
            weight, sums[target] = sums[target] / total, 0.0
            if weight < least:
                owed += weight
                if owed < least:
                    continue
                weight, owed = least, owed - least
            weights[end], targets[end] = weight, target
            end += 1
        total = 0.0
        for jump in range(ends[row], end):
            total += weights[jump]
        for jump in range(ends[row], end):
            weights[jump] /= total
        ends[row + 1] = end


@subkernel
def _rate(own: np.ndarray, traces: Rows) -> float:
    waited, followed = 0.0, 0
    for held in range(len(own)):
        entries, time = trace(traces, own[held].other, EVER), own[held].time
        first = count_before(entries, time + 1)
        if first < len(entries):
            waited += entries[first].time - time
            followed += 1
    return followed / waited if followed else 0.0


@subkernel
def _walk(
    own: np.ndarray, traces: Rows, rate: float, reach: int, sums: np.ndarray, reached: np.ndarray
) -> int:
    """Add up exp(−q t) for each later state, list those states, and return their number."""
    count = 0
    for held in range(len(own)):
        entries, time = trace(traces, own[held].other, EVER), own[held].time
        position = first = count_before(entries, time + 1)
        chance = scramble(own[held].other, own[held].tick + held) % 1024
        while position < len(entries):
            stride = min(1 + (position - first) // reach, len(entries) - position)
            entry = entries[position + stride * chance // 1024]
            decay = rate * (entry.time - time)
            if decay > VANISHED:
                break
            if sums[entry.other] == 0:
                reached[count] = entry.other
                count += 1
            sums[entry.other] += stride * np.exp(-decay)
            position += stride
    return count


@subkernel
def _tag_weight(likeness: Likeness, one: int, other: int) -> float:
    starts, tags, weight, similarity = likeness
    left, right, shared = starts[one], starts[other], 0
    both = starts[one + 1] - left + starts[other + 1] - right
    while left < starts[one + 1] and right < starts[other + 1]:
        order = tags[left] - tags[right]
        left, right, shared = left + (order <= 0), right + (order >= 0), shared + (order == 0)
    return weight if shared and shared / (both - shared) >= similarity else 1.0
