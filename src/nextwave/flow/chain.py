"""The chain over answers: where traces lead from a state, and so from an asker's history.

A row has four lanes. Each sums the same steps, weighed in its own way:

    weight = direction / ((1 + a age) (1 + b delay) (1 + c distance) (1 + d trace's length))
"""

import numpy as np

from nextwave.events.clock import EVER
from nextwave.flow.board import Board, line_for, pick_quads, wipe
from nextwave.flow.desk import END, FIRST, LINKS, STAMP, Desk, forget, slot_for
from nextwave.flow.plan import Plan
from nextwave.kernels import int64, kernel, subkernel
from nextwave.lanes import four, outer, quad, store, wide
from nextwave.traces.ranking import Ask, Ranking, offer
from nextwave.traces.rows import Moment, View, counts_before, expect, trace

# By lane: what comes soon after; what comes with it just now; lately; and right beside it.
BY_AGE = 2.5, 250.0, 12.5, 0.0  # per whole log
BY_DELAY = 1.0, 0.0, 0.0, 0.0  # per usual delay
BY_DISTANCE = 0.3, 0.05, 0.05, 1.0
BY_LENGTH = 0.01, 0.02, 0.02, 0.3
# How much the first lane heeds a step to something earlier, simultaneous or later.
ONWARD, LATER, EARLIER = (0.0, 0.5, 1.0), (0.0, 0.0, 1.0), (1.0, 0.0, 0.0)
# A history is forgotten at four speeds: three per adoption, and one with age.
KEPT_PER_STEP = 0.4, 0.8, 0.97, 1.0
LOST_BY_AGE = 0.0, 0.0, 0.0, 250.0


@subkernel
def follow(
    view: View, history: np.ndarray, moment: Moment, plan: Plan, desk: Desk, size: int
) -> int:
    """Add the rows of the newest adoptions to the first 16 columns of the board of answers."""
    board, memo, last = desk.answers, desk.memo, len(history) - 1
    fading = weight = four(1, 1, 1, 1)
    for position in range(last, max(-1, last - plan.reach.history), -1):
        entry = history[position]
        if position < last and entry.time < history[position + 1].time:  # a basket fades as one
            age = abs(history[last].tick - entry.tick) / plan.scales.ticks
            weight = fading / (four(*LOST_BY_AGE) * age + 1)
        fading = fading * four(*KEPT_PER_STEP)
        slot, stamp = slot_for(memo, entry.other)
        if memo.rows[slot, STAMP] != stamp:
            _remember_row(view, int64(entry.other), moment, plan, desk)
        for link in range(np.uint64(memo.rows[slot, FIRST]), np.uint64(memo.rows[slot, END])):
            line, size = line_for(board, memo.targets[link], size)
            added = outer(weight, quad(memo.weights, link, 0))
            store(board.sums, line, 0, wide(board.sums, line, 0) + added)
    return size


@kernel
def rank_links(
    view: View, states: np.ndarray, way: tuple, ask: Ask, plan: Plan, board: Board, ranking: Ranking
) -> None:
    """Rank what comes LATER or EARLIER than each state, by its share of the first lane."""
    for row in range(len(states)):
        size = _walk(view, int64(states[row]), way, ask.moment, plan, board)
        whole = 1e-30
        for line in range(1, size):
            whole += board.sums[line, 0]
        for line in range(1, size):
            other = int64(board.states[line])
            if not len(ask.allowed) or ask.allowed[other]:
                offer(ranking, row, other, board.sums[line, 0] / whole)
        wipe(board, size)


@subkernel
def _remember_row(view: View, state: int, moment: Moment, plan: Plan, desk: Desk) -> None:
    board, memo = desk.links, desk.memo
    size = _walk(view, state, ONWARD, moment, plan, board)
    count = pick_quads(board, size, plan.reach.row)
    if memo.marks[LINKS] + count > len(memo.targets):
        forget(memo)
    walked = min(len(trace(view.answers, state, moment.before)), plan.reach.traces)
    first, damping = memo.marks[LINKS], 1 / np.sqrt(walked)
    for link in range(count):
        line = board.picked[link]
        memo.targets[first + link] = board.states[line]
        store(memo.weights, first + link, 0, quad(board.sums, line, 0) * damping)
    slot, stamp = slot_for(memo, state)
    memo.rows[slot, FIRST], memo.rows[slot, END] = first, first + count
    memo.rows[slot, STAMP] = stamp
    memo.marks[LINKS] += count
    wipe(board, size)


@subkernel
def _walk(view: View, state: int, way: tuple, moment: Moment, plan: Plan, board: Board) -> int:
    """Sum the steps from a state along its newest traces. Return the board's size."""
    adopters, far, size = trace(view.answers, state, moment.before), plan.reach.steps, int64(1)
    by_age, by_delay = four(*BY_AGE) / plan.scales.ticks, four(*BY_DELAY) / plan.scales.delay
    walked = range(max(0, len(adopters) - plan.reach.traces), len(adopters))
    for adopter in walked:
        expect(view.askers, adopters[adopter].other)
    for adopter in walked:
        origin = adopters[adopter]
        steps = trace(view.askers, origin.other, EVER)
        # A basket is a set: it spans `low` to `high`, and the state may stand anywhere in it.
        low, high, length = counts_before(steps, (origin.time, origin.time + 1, moment.before))
        centre = low + int64(np.uint32(origin.tick) % np.uint32(high - low))
        damping = four(1, 1, 1, 1) / (four(*BY_LENGTH) * length + 1)
        within = four(*BY_DISTANCE) * ((high - low) / 3) + 1
        for position in range(max(0, centre - far), min(length, centre + far + 1)):
            entry = steps[np.uint64(position)]
            heed = way[0] if position < low else way[1] if position < high else way[2]
            weight = (four(heed, 1, 1, 1) * damping) / (
                (by_age * max(moment.tick - entry.tick, 0) + 1)
                * (by_delay * abs(entry.time - origin.time) + 1)
                * (four(*BY_DISTANCE) * max(low - position, position - high + 1, 0) + within)
            )
            line, size = line_for(board, entry.other, size)
            store(board.sums, line, 0, quad(board.sums, line, 0) + weight)
    if state >= 0:
        store(board.sums, board.line_of[state], 0, four(0, 0, 0, 0))
    return size
