"""How fast, and how regularly, each answer is adopted, whoever asks."""

import numpy as np

from nextwave.events.clock import SECOND
from nextwave.flow.board import line_for, pick, wipe
from nextwave.flow.desk import RISEN, RISING, Desk, Memo, slot_for
from nextwave.flow.plan import Scales
from nextwave.kernels import int64, step, subkernel
from nextwave.lanes import WIDE, Lanes, four, larger, log2, outer, store
from nextwave.traces.rows import Moment, View

PACES = 12  # time scales of the decayed counts, from SHORTEST ticks to half the log
SHORTEST = 4
THINNING = 6  # older adoptions are sampled: the stride grows by one for every so many passed
RISING_THINNING = 256
JUST_NOW = 16  # adoptions
DAY, VISIT = 86_400 * SECOND, 1800 * SECOND  # adoptions closer than a visit count less, as habit
HABIT_SPAN = 200  # adoptions


@subkernel
def remember_momentum(
    adopters: np.ndarray, state: int, moment: Moment, scales: Scales, memo: Memo
) -> None:
    """Work out 20 signals: PACES decayed counts, size and ages, and habits."""
    slot, stamp = slot_for(memo, state)
    memo.stamps[slot], length, back = stamp, len(adopters), 0
    r = (2 * SHORTEST / scales.ticks) ** (1 / (PACES - 1))
    rates = outer(four(1, r**4, r**8, 0), four(1, r, r**2, r**3)) / SHORTEST
    counts = rates * 0
    while back < length:
        stride = min(1 + back // THINNING, length - back)
        age = rates * (moment.tick - adopters[length - 1 - back - stride // 2].tick)
        counts = counts + (rates * 0 + stride) / (age * age + 1)
        back += stride
    store(memo.momentum, slot, 0, log2(counts * 8 + 1) / 4)
    ticks = four(0, adopters[0].tick, adopters[-1].tick, adopters[max(0, length - 4)].tick)
    ages = larger(four(0, moment.tick, moment.tick, moment.tick) + ticks * -1, 0)
    store(
        memo.momentum, slot, PACES, log2(ages * 2 / scales.ticks + four(length, 0, 0, 0) + 1e-5) / 4
    )
    store(memo.momentum, slot, WIDE, _habits(adopters, moment, scales))


@step
def _habits(adopters: np.ndarray, moment: Moment, scales: Scales) -> Lanes:
    """Visits at this time of day, and of the week; visits lately; and the pause since the last."""
    daily = weekly = lately = visits = 0.0
    later, back = moment.now, 1
    while back <= min(len(adopters), HABIT_SPAN):
        entry, stride = adopters[len(adopters) - back], 1 + back // THINNING
        worth = max(0.0, min(stride, (later - entry.time) / VISIT))
        later, days = entry.time, (moment.now - entry.time) / DAY
        if days > 0.5:
            daily += worth * max(0.0, 1 - 8 * abs(days - np.rint(days)))
            weekly += worth * max(0.0, 1 - 7 * abs(days / 7 - np.rint(days / 7)))
        lately += worth / (1 + 16 * max(moment.tick - entry.tick, 0) / scales.ticks)
        visits += worth
        back += stride
    pause = min(max((moment.now - adopters[-1].time) / scales.delay, 1e-4), 1e3)
    habits = four(
        (8 * daily + 2) / (visits + 2), (7 * weekly + 2) / (visits + 2), lately + 0.1, pause
    )
    return log2(habits) / four(2, 2, 4, 4)


@subkernel
def remember_rising(view: View, moment: Moment, haste: int, desk: Desk) -> None:
    """List the answers that are most frequent in an ever thinner sample of the timeline."""
    board, memo, size, back = desk.links, desk.memo, int64(1), 0
    while back < moment.tick:
        line, size = line_for(board, view.answered[moment.tick - 1 - back], size)
        board.sums[line, 0] += 1 + haste / (1 + back / JUST_NOW)
        board.keys[line] = board.sums[line, 0]
        back += 1 + back // RISING_THINNING
    count = memo.marks[RISEN] = pick(board, size, RISING)
    bits = board.keys.view(np.int32)  # these order as the keys do. The lowest now settle ties.
    for place in range(count):
        memo.order[place] = (bits[board.picked[place]] | RISING - 1) - place
    for place in range(count):  # counting the larger ones needs no branch, so it beats sorting
        rank = np.int32(0)
        for other in range(count):
            rank = np.int32(rank + (memo.order[other] > memo.order[place]))
        memo.rising[rank] = board.states[board.picked[place]]
    wipe(board, size)
