"""How far a question reaches, and the time scales on which it weighs what it finds."""

from typing import NamedTuple

import numpy as np

from nextwave.columns import ITEMS, USERS
from nextwave.flow.topics import Topics
from nextwave.kernels import kernel
from nextwave.traces.rows import START, View, trace

SAMPLE = 100_000  # adoptions from which the scales are taken


class Reach(NamedTuple):
    """The bounds on the work of one question, and of learning."""

    history: int  # the asker's newest adoptions, whose rows of the chain are merged
    traces: int  # the newest traces through a state, which make its row
    steps: int  # along each of those, either way
    row: int  # links kept in a row
    shared: int  # the asker's newest adoptions, through which kin are found
    window: int  # those who adopted each of them around the same time
    kin: int  # the closest of these,
    kin_steps: int  # and the newest adoptions of each
    adopters: int  # a candidate's newest adopters, among whom kin are looked for
    crowd: int  # and those that describe who adopts it
    candidates: int
    rising: int  # of those, the ones that need no link to the asker
    haste: int  # how much more the very newest adoptions count towards what is rising
    questions: int  # from which the blend learns,
    taught: int  # each with a sample of this many of its candidates,
    passes: int  # so many times over


# The widest and the narrowest reach, by the askers' side and whether there is a horizon. Who adopts
# next is hit more rarely than what is adopted next, so it takes more questions to learn.
# fmt: off
REACHES = {  # in the order of Reach's fields
    #                 chain             kin                         candidates   learning
    (USERS, False): ((24,  40, 24, 160,  64,  64,  64, 192, 24,  4, 160, 64, 16,  3000,  64, 2),
                     ( 2,  96,  6,  24,   1,  16,   4,   8,  1,  1,  40, 22, 16,  3000,  40, 2)),
    (ITEMS, False): ((24,  64, 12,  96,  64,  48,  48,  64, 24, 16, 224, 72, 16, 10000, 160, 4),
                     ( 8,  48,  8,  48,   8,  32,  16,  16,  8,  8,  96, 40, 16,  5000,  64, 2)),
    (USERS, True):  ((64, 192, 32, 256, 128, 256, 128, 128, 64, 32, 128, 40,  1, 12000, 128, 2),
                     (24, 128, 16,  96,  32,  64,  32,  32, 16, 24,  96, 40,  1, 12000,  96, 2)),
    (ITEMS, True):  ((32,  96, 16, 128,  64, 128,  64,  64, 32, 24, 128, 40,  1, 12000,  64, 2),
                     (16,  64, 12,  64,  32,  64,  32,  32, 16, 16,  96, 40,  1, 12000,  64, 2)),
}
# fmt: on
# A large log outgrows the processor's caches, so its reach is narrowed: halfway if its answers
# last, and all the way if they are short-lived, since older history then leads to dead ones.
NARROWING_BY_SIZE = (600_000, 2_400_000), (0, 1)
NARROWING_BY_LIFE = (0.1, 0.3), (1, 0.5)
LINKS = {"traces": 256, "steps": 48}  # for a row that is shown, and so worked out just once


class Scales(NamedTuple):
    ticks: float  # the size of the log, of which the scales of age are shares
    delay: float  # the usual time between two adoptions of one asker
    life: float  # the usual age of an answer that is adopted, as a share of the log

    @classmethod
    def of(cls, view: View, size: int) -> Scales:
        """The scales of the first `size` adoptions."""
        events = np.arange(size // 2, size, 1 + size // (2 * SAMPLE))
        delays = np.zeros(len(events))
        _delays(view, events, delays)
        births = view.answers.entries["tick"][view.answers.spans[view.answered[events], START]]
        delay, age = (np.median(x[x > 0]) if x.any() else 1 for x in (delays, abs(events - births)))
        return cls(float(max(size, 16)), float(delay), float(age / max(size, 1)))


@kernel
def _delays(view: View, events: np.ndarray, delays: np.ndarray) -> None:
    for row in range(len(events)):
        time = view.times[events[row]]
        earlier = trace(view.askers, view.asked[events[row]], time)
        delays[row] = time - earlier[-1].time if len(earlier) else 0


class Plan(NamedTuple):
    side: int  # of the askers
    reach: Reach
    scales: Scales

    @classmethod
    def of(cls, side: int, horizon: int | None, scales: Scales) -> Plan:
        share = np.interp(scales.ticks, *NARROWING_BY_SIZE)
        share *= np.interp(scales.life, *NARROWING_BY_LIFE)
        pairs = zip(*REACHES[side, horizon is not None])
        reach = Reach(*(round(wide * (narrow / wide) ** share) for wide, narrow in pairs))
        return cls(side, reach, scales)


class Scene(NamedTuple):
    """What all the questions of one call have in common."""

    traces: View
    version: int  # of the log
    topics: Topics
    plan: Plan
    invited: np.ndarray  # answers that are candidates for everyone
