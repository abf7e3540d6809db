"""Where a log's main activity ends, and its stray dates begin."""

import numpy as np

from nextwave.kernels import kernel

# The newest events are strays if they come at less than this share of the pace before them,
STRAY_PACE = 0.02
STRAY_SHARE = 0.02  # are at most this share of the log,
STRAY_STRETCH = 0.2  # and would stretch its newer half by this much. Less is only a pause.
# Activity has resumed once so many adoptions come at this share of the pace, not all at once.
RUN, RUN_PACE = 20, 0.2


@kernel
def main_end(times: np.ndarray, may_resume: bool) -> int:
    """The last time that is no stray: there, adoptions lead a slow, steady pace by the most."""
    last = len(times) - 1
    tail = min(max(int(STRAY_SHARE * last), 2), last // 3)
    middle, edge = (last - tail) // 2, last - tail
    half = times[edge] - times[middle]
    if not tail or not half:
        return times[last]
    near = max(edge - tail, middle)  # a log that thins out by degrees has a slow pace of its own
    pause = max(half / (edge - middle), (times[edge] - times[near]) / (edge - near))
    if times[last] - times[edge] <= STRAY_STRETCH * half:
        return times[last]
    end, lead = last, 0.0
    for place in range(last, edge - 1, -1):
        gain = STRAY_PACE * (times[last] - times[place]) / pause - (last - place)
        if gain > lead:
            end, lead = place, gain
        run = times[place] - times[place - RUN] if may_resume and place >= RUN else 0
        if 0 < run <= RUN * pause / RUN_PACE:
            break
    return times[end if times[last] - times[end] > STRAY_STRETCH * half else last]
