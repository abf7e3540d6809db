"""Which answers are worth scoring for a question."""

from typing import NamedTuple

import numpy as np

from nextwave.flow.board import Board, line_for, pick
from nextwave.flow.chain import follow
from nextwave.flow.desk import BEFORE, OWN, RISEN, VERSION, Desk, forget
from nextwave.flow.kin import SEEN, find_kin, heed_kin
from nextwave.flow.momentum import remember_rising
from nextwave.flow.plan import Scene
from nextwave.kernels import int64, subkernel
from nextwave.lanes import WIDE, larger, total, wide
from nextwave.traces.ranking import Ask

SURE = 1000.0  # a key above all that signals give
KIN_SAY = 0.5  # beside the chain's


class Gathered(NamedTuple):
    candidates: int  # how many of the answers' lines are picked
    answers: int  # the sizes of two boards, for wiping
    kin: int


@subkernel
def gather(
    scene: Scene, asker: int, history: np.ndarray, ask: Ask, wanted: int, desk: Desk
) -> Gathered:
    """Fill the boards for a question, and pick the strongest answers beside those rising."""
    view, plan, moment, board, memo = scene.traces, scene.plan, ask.moment, desk.answers, desk.memo
    if memo.marks[VERSION] != scene.version or memo.marks[BEFORE] != moment.before:
        memo.marks[VERSION], memo.marks[BEFORE] = scene.version, moment.before
        forget(memo)
        remember_rising(view, moment, plan.reach.haste, desk)
    size = int64(1)
    for state in scene.invited:
        _, size = line_for(board, int64(state), size)
    quota = size - 1 + wanted * plan.reach.rising // plan.reach.candidates
    for rank in range(min(memo.marks[RISEN], wanted + len(history))):
        _, size = line_for(board, int64(memo.rising[rank]), size)
    for position in range(max(0, len(history) - OWN), len(history)):
        line, size = line_for(board, history[position].other, size)
        board.keys[line] = SEEN
    size = follow(view, history, moment, plan, desk, size)
    found = find_kin(view, asker, history, moment, plan, desk.kin)
    size = heed_kin(view, found, moment, plan, desk, size)
    _set_keys(board, size, history, ask)
    for line in range(1, size):
        if not quota:
            break
        if board.keys[line]:
            board.keys[line], quota = SURE, quota - 1
    return Gathered(pick(board, size, wanted), size, found)


@subkernel
def _set_keys(board: Board, size: int, history: np.ndarray, ask: Ask) -> None:
    """Give each signal an equal say, and a key of zero to what may not be answered."""
    for line in range(1, size):
        board.keys[line] = 1
    for position in range(0 if ask.keep_seen else len(history)):
        board.keys[board.line_of[history[position].other]] = 0
    chain = kin = wide(board.sums, 0, 0) + 1e-9
    for line in range(1, size):
        chain = larger(chain, wide(board.sums, line, 0) * board.keys[line])
        kin = larger(kin, wide(board.sums, line, WIDE) * board.keys[line])
    chain, kin = (chain * 0 + 1) / chain, (kin * 0 + KIN_SAY) / kin
    for line in range(1, size):
        says = wide(board.sums, line, 0) * chain + wide(board.sums, line, WIDE) * kin
        board.keys[line] *= np.float32(1e-9) + total(says)
    for line in range(1, size if len(ask.allowed) else 0):
        board.keys[line] *= ask.allowed[board.states[line]]
