"""All that one thread needs to answer questions: boards, a bounded memo and buffers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from nextwave.flow.board import Board
from nextwave.flow.plan import Scene
from nextwave.flow.topics import RECENT, TAGS
from nextwave.kernels import cores, step
from nextwave.lanes import QUAD, WIDE, aligned

MEMO_SLOTS = 1 << 17  # states whose rows and momentum a desk remembers
MEMO_LINKS = 1 << 22
MEMO_GROWTH = 16  # both grow up to this much, while all desks hold under a link per adoption
RISING = 256
OWN = 1024  # the asker's newest adoptions that kin are compared with
SPARE_LINES = 1 << 15  # for what is rising, and for candidates that a question brings along
EPOCH, VERSION, BEFORE, LINKS, RISEN = range(5)
STAMP, FIRST, END = range(3)


class Memo(NamedTuple):
    """What was worked out for one moment. A new epoch forgets it all at once."""

    marks: np.ndarray  # EPOCH, the log's VERSION, the moment's BEFORE, LINKS in use, states RISEN
    rows: np.ndarray  # per slot: its STAMP, and the FIRST and END of its links
    targets: np.ndarray  # per link
    weights: np.ndarray
    stamps: np.ndarray  # per slot, of `momentum`
    momentum: np.ndarray
    rising: np.ndarray
    order: np.ndarray  # room to sort those in


class Desk(NamedTuple):
    links: Board  # for one row of the chain
    kin: Board
    answers: Board
    taste: Board
    memo: Memo

    @classmethod
    def of(cls, scene: Scene) -> Desk:
        (askers, answers, tags), reach = _sizes(scene), scene.plan.reach
        growth = int(np.clip(scene.plan.scales.ticks / (cores() * MEMO_LINKS), 1, MEMO_GROWTH))
        slots = 1 << min(answers, growth * MEMO_SLOTS - 1).bit_length()
        links = min(growth * MEMO_LINKS, (answers + 1) * reach.row)
        memo = Memo(
            np.array([0, -1, 0, 0, 0]),
            np.zeros((slots, 3), np.int64),
            np.zeros(links, np.uint32),
            aligned(links, QUAD),
            np.zeros(slots, np.int64),
            aligned(slots, WIDE + 2 * QUAD),
            np.zeros(RISING, np.uint32),
            np.zeros(RISING, np.int32),
        )
        offered = reach.history * reach.row + reach.kin * reach.kin_steps + OWN
        return cls(
            Board.of(answers, reach.traces * (2 * reach.steps + 1) + SPARE_LINES, QUAD),
            Board.of(askers, reach.shared * reach.window, QUAD),
            Board.of(answers, offered + SPARE_LINES, 2 * WIDE),
            Board.of(tags, RECENT * TAGS, QUAD),
            memo,
        )


class Desks:
    """One desk for each thread that asks at the same time. They are kept, with their memos."""

    def __init__(self) -> None:
        self._free: list[tuple[tuple[int, ...], Desk]] = []

    @contextmanager
    def one(self, scene: Scene) -> Iterator[Desk]:
        sizes = _sizes(scene)
        try:
            made_for, desk = self._free.pop()
        except IndexError:
            made_for = ()
        if made_for != sizes:
            desk = Desk.of(scene)
        yield desk
        if len(self._free) < cores():
            self._free.append((sizes, desk))


def _sizes(scene: Scene) -> tuple[int, ...]:
    return tuple(len(rows.spans) for rows in (*scene.traces[:2], scene.topics.items))


@step
def slot_for(memo: Memo, state: int) -> tuple[int, int]:
    """Where a state is remembered, and the stamp that the slot bears if it is."""
    return state & (len(memo.stamps) - 1), memo.marks[EPOCH] << 32 | state


@step
def forget(memo: Memo) -> None:
    memo.marks[EPOCH] = memo.marks[EPOCH] % (2**31 - 1) + 1
    memo.marks[LINKS] = 0
