"""The chain over askers: who adopts what the asker does, when they do, and what else they adopt.

Closeness has four lanes: by all shared adoptions, by the newest, by how near in line the two
stood, and by rare ones.
"""

import numpy as np

from nextwave.flow.board import Board, line_for, pick_quads
from nextwave.flow.desk import Desk
from nextwave.flow.plan import Plan
from nextwave.kernels import int64, step, subkernel
from nextwave.lanes import WIDE, Lanes, four, outer, quad, store, wide
from nextwave.traces.rows import Moment, View, count_before, expect, trace

KEPT_PER_STEP = 0.75  # of the history, in the second lane
BY_PLACE = 0.0, 0.0, 0.15, 0.0
BY_AGE = 2000.0, 250.0, 12.5, 0.0  # per whole log: how fast an adoption by kin goes stale
SEEN = -1.0  # the key that marks the asker's own adoptions on the board of answers


@subkernel
def find_kin(
    view: View, asker: int, history: np.ndarray, moment: Moment, plan: Plan, board: Board
) -> int:
    """Sum on a board how close other askers are to this one. Return its size."""
    reach, size, last = plan.reach, int64(1), len(history) - 1
    fading = recency = 1.0
    for position in range(last, max(-1, last - reach.shared), -1):
        entry = history[position]
        if position < last and entry.time < history[position + 1].time:
            recency = fading
        fading *= KEPT_PER_STEP
        adopters = trace(view.answers, entry.other, moment.before)
        centre = count_before(adopters, entry.time)
        stop = min(len(adopters), max(centre + reach.window // 2, reach.window))
        rarity = 1 / np.log2(2 + len(adopters))
        weight = four(rarity, rarity * recency, 0.3, 4 / (4 + len(adopters)))
        for place in range(max(0, stop - reach.window), stop):
            line, size = line_for(board, adopters[np.uint64(place)].other, size)
            added = weight / (four(*BY_PLACE) * abs(place - centre) + 1)
            store(board.sums, line, 0, quad(board.sums, line, 0) + added)
    if asker >= 0:
        store(board.sums, board.line_of[asker], 0, four(0, 0, 0, 0))
    return size


@subkernel
def heed_kin(view: View, found: int, moment: Moment, plan: Plan, desk: Desk, size: int) -> int:
    """Add what the closest kin adopted lately to the last 16 columns of the board of answers."""
    kin, board, by_age = desk.kin, desk.answers, four(*BY_AGE) / plan.scales.ticks
    members = range(pick_quads(kin, found, plan.reach.kin))
    for member in members:
        expect(view.askers, kin.states[kin.picked[member]])
    for member in members:
        steps = trace(view.askers, kin.states[kin.picked[member]], moment.before)
        first, overlap = max(0, len(steps) - plan.reach.kin_steps), 0
        for position in range(np.uint64(first), np.uint64(len(steps))):
            overlap += board.keys[board.line_of[np.uint32(steps[position].other)]] == SEEN
        # Squares favour the closest. The last lane is remade from the whole of the history.
        close, root = quad(kin.sums, kin.picked[member], 0), np.sqrt(len(steps))
        close = close * close * four(4 / (1 + root / 4), 4, 4, 0) / root
        close = close + four(0, 0, 0, overlap * overlap / (len(steps) - first + 8))
        for position in range(np.uint64(first), np.uint64(len(steps))):
            entry = steps[position]
            fresh = four(1, 1, 1, 1) / (by_age * max(moment.tick - entry.tick, 0) + 1)
            line, size = line_for(board, entry.other, size)
            store(board.sums, line, WIDE, wide(board.sums, line, WIDE) + outer(close, fresh))
    return size


@step
def kin_among(adopters: np.ndarray, kin: Board, limit: int) -> tuple[Lanes, Lanes]:
    """How close a candidate's newest adopters are: on average, and with the very newest first."""
    mean = newest = four(0, 0, 0, 0)
    count = min(len(adopters), limit)
    for back in range(count):
        other = np.uint32(adopters[np.uint64(len(adopters) - 1 - back)].other)
        close = quad(kin.sums, kin.line_of[other], 0)
        mean, newest = mean + close, newest + close / (1 + back)
    return mean / max(count, 1), newest
