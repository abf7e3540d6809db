"""How far a question reaches, and the time scales on which it weighs what it finds."""

from typing import NamedTuple

import numpy as np

from nextwave.flow.topics import Topics
from nextwave.traces.rows import View, trace_of

DELAY_SAMPLE = 256


class Reach(NamedTuple):
    """The bounds on one question's work."""

    history: int  # the asker's newest adoptions, whose rows of the chain are merged
    traces: int  # the newest traces through a state, which make its row
    steps: int  # along each of those, either way
    row: int  # links kept in a row
    shared: int  # the asker's newest adoptions, through which kin are found
    window: int  # those who adopted each of them around the same time
    kin: int  # the closest of these,
    kin_steps: int  # and the newest adoptions of each
    adopters: int  # a candidate's newest adopters, among whom kin are looked for
    rising: int  # candidates that need no link to the asker
    candidates: int
    haste: int  # how much more the very newest adoptions count towards what is rising


NEXT = Reach(16, 64, 12, 64, 32, 64, 32, 32, 16, 32, 96, 16)
WITHIN = Reach(32, 96, 16, 128, 64, 128, 64, 48, 16, 32, 96, 0)
LINKS = {"traces": 256, "steps": 48}  # for a row that is shown, and so worked out just once


def reach_for(horizon: int | None, size: int) -> Reach:
    return NEXT if horizon is None else WITHIN


class Scales(NamedTuple):
    ticks: float  # the size of the log, of which the scales of age are shares
    delay: float  # the usual time between two adoptions of one asker

    @classmethod
    def of(cls, view: View, size: int) -> "Scales":
        """The scales of the first `size` adoptions."""
        events = np.arange(size // 2, size, 1 + size // (2 * DELAY_SAMPLE))
        pairs = zip(view.asked[events], view.times[events])
        delays = [t - d for a, t in pairs for d in trace_of(view.askers, a, t)["time"][-1:]]
        return cls(float(max(size, 16)), float(np.median(delays)) if delays else 1.0)


class Plan(NamedTuple):
    side: int  # of the askers
    reach: Reach
    scales: Scales


class Scene(NamedTuple):
    """What all the questions of one call have in common."""

    traces: View
    version: int  # of the log
    topics: Topics
    plan: Plan
    invited: np.ndarray  # answers that are candidates for everyone
