"""What the blend is told about each candidate. Every signal is a logarithm, scaled to about 1."""

import numpy as np

from nextwave.columns import USERS
from nextwave.flow.board import wipe
from nextwave.flow.candidates import Gathered
from nextwave.flow.crowd import LONGEST_PAUSE, as_pause, crowd
from nextwave.flow.desk import Desk, slot_for
from nextwave.flow.kin import kin_among
from nextwave.flow.momentum import remember_momentum
from nextwave.flow.plan import Scene
from nextwave.flow.topics import match, note_taste
from nextwave.kernels import int64, step, subkernel
from nextwave.lanes import QUAD, WIDE, Lanes, four, log2, quad, store, wide
from nextwave.traces.rows import Moment, expect, trace

# The first column of each group of signals.
CHAIN, KIN, ADOPTERS, MOMENTUM, HABITS, CROWD, TOPIC, ASKER = 0, 16, 32, 40, 56, 60, 64, 65
SIGNALS = 72
GAIN = 16  # a sum of weights well below one over this is as good as none


@subkernel
def describe(
    scene: Scene,
    asker: int,
    history: np.ndarray,
    moment: Moment,
    count: int,
    desk: Desk,
    signals: np.ndarray,
) -> None:
    """Write a row of signals for each picked answer."""
    board, memo, plan, topics = desk.answers, desk.memo, scene.plan, scene.topics
    for_user, context = plan.side == USERS, _context(history, moment, scene)
    tags = note_taste(topics, -1 if for_user else asker, history, moment.before, desk.taste)
    own = crowd(scene.traces.answers, history, plan.reach.history, moment, plan.scales)
    for row in range(count):
        expect(scene.traces.answers, board.states[board.picked[row]])
    for row in range(count):
        line = board.picked[row]
        state = int64(board.states[line])
        adopters = trace(scene.traces.answers, state, moment.before)
        slot, stamp = slot_for(memo, state)
        if memo.stamps[slot] != stamp:
            remember_momentum(adopters, state, moment, plan.scales, memo)
            theirs = crowd(scene.traces.askers, adopters, plan.reach.crowd, moment, plan.scales)
            store(memo.momentum, slot, WIDE + QUAD, theirs)
        mean, newest = kin_among(adopters, desk.kin, plan.reach.adopters)
        fit = 0.0
        if tags > 1:
            fit = match(topics, state if for_user else -1, adopters, moment.before, desk.taste)
        store(signals, row, CHAIN, _level(wide(board.sums, line, 0)))
        store(signals, row, KIN, _level(wide(board.sums, line, WIDE)))
        store(signals, row, ADOPTERS, _level(mean * 4))
        store(signals, row, ADOPTERS + QUAD, _level(newest))
        store(signals, row, MOMENTUM, wide(memo.momentum, slot, 0))
        store(signals, row, HABITS, quad(memo.momentum, slot, WIDE))
        store(signals, row, CROWD, quad(memo.momentum, slot, WIDE + QUAD))
        store(signals, row, TOPIC, context + _level(four(fit, 0, 0, 0)))
        store(signals, row, TOPIC + QUAD, own)
    wipe(desk.taste, tags)


@step
def _level(sums: Lanes) -> Lanes:
    return log2(sums * GAIN + 1) / 4


@step
def _context(history: np.ndarray, moment: Moment, scene: Scene) -> Lanes:
    """The length of the asker's history, and how long they have been idle, in ticks and in time."""
    idle, pause = 2.0, LONGEST_PAUSE
    if len(history):
        idle = 2 * max(moment.tick - history[-1].tick, 0) / scene.plan.scales.ticks
        pause = as_pause(moment.now - history[-1].time, scene.plan.scales)
    return log2(four(1, len(history) + 1, idle + 1e-5, pause)) / 4


@subkernel
def clear(desk: Desk, gathered: Gathered) -> None:
    wipe(desk.answers, gathered.answers)
    wipe(desk.kin, gathered.kin)
