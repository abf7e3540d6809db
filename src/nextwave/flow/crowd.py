"""How the newest adoptions of one trace look from the other side.

For an item: whether newcomers or regulars adopt it, and to open a visit or in the midst of one.
For a user: whether they come to items early or late, and to busy or quiet ones.
"""

import numpy as np

from nextwave.flow.plan import Scales
from nextwave.kernels import step, subkernel
from nextwave.lanes import Lanes, four, log2
from nextwave.traces.rows import Moment, Rows, count_before, expect, trace

LONGEST_PAUSE = 1e3  # usual delays


@subkernel
def crowd(others: Rows, entries: np.ndarray, limit: int, moment: Moment, scales: Scales) -> Lanes:
    """Means over the others: their adoptions before and since, the pause before, and their age."""
    whole, newest = four(0, 0, 0, 0), range(max(0, len(entries) - limit), len(entries))
    for position in newest:
        expect(others, entries[position].other)
    for position in newest:
        entry = entries[position]
        steps = trace(others, entry.other, moment.before)
        place, pause = count_before(steps, entry.time), LONGEST_PAUSE
        if place:
            pause = as_pause(entry.time - steps[place - 1].time, scales)
        age = 2 * max(entry.tick - steps[0].tick, 0) / scales.ticks + 1e-4
        whole = whole + log2(four(place + 1, max(len(steps) - place, 1), pause, age))
    return whole / (4 * max(len(newest), 1))


@step
def as_pause(span: int, scales: Scales) -> float:
    """A span of time in usual delays, within the bounds that the blend is taught."""
    return min(max(span / scales.delay, 1e-2), LONGEST_PAUSE)
