"""Exact counts of who went from one state to another, as a person could check them in the log."""

import numpy as np

from nextwave.kernels import in_chunks, int64, kernel, subkernel
from nextwave.traces.rows import LENGTH, View, adopted_at, trace

PAIRS_PER_CHUNK = 2048


def passages(
    view: View, firsts: np.ndarray, seconds: np.ndarray, before: int
) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of answers: how many askers took the second strictly later, and the median delay.

    With an even count the lower middle delay is given, and with none, NaN.
    """
    counts, medians = np.zeros(len(firsts), np.int64), np.full(len(firsts), np.nan)

    def work(start: int, stop: int) -> None:
        rows = slice(start, stop)
        delays = np.empty(view.answers.spans[firsts[rows], LENGTH].max(initial=0), np.int64)
        _count(view, firsts[rows], seconds[rows], before, delays, (counts[rows], medians[rows]))

    in_chunks(work, len(firsts), PAIRS_PER_CHUNK)
    return counts, medians


@kernel
def _count(
    view: View,
    firsts: np.ndarray,
    seconds: np.ndarray,
    before: int,
    delays: np.ndarray,
    out: tuple[np.ndarray, np.ndarray],
) -> None:
    for pair in range(len(firsts)):
        first, second = int64(firsts[pair]), int64(seconds[pair])
        early, late = trace(view.answers, first, before), trace(view.answers, second, before)
        walked, wanted, sign = (early, second, 1) if len(early) <= len(late) else (late, first, -1)
        count = 0
        for position in range(len(walked)):
            time = adopted_at(view, int64(walked[position].other), wanted)
            delay = sign * (time - walked[position].time)
            if time < before and delay > 0:
                delays[count] = delay
                count += 1
        if count:
            out[0][pair], out[1][pair] = count, _lower_median(delays[:count])


@subkernel
def _lower_median(values: np.ndarray) -> int:
    """Found bit by bit, from the highest, which needs no sorting and no room."""
    median = 0
    for bit in range(61, -1, -1):
        trial, below = median | 1 << bit, 0
        for position in range(len(values)):
            below += values[position] < trial
        if 2 * below < len(values):
            median = trial
    return median
