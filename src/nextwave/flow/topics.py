"""Tags as a signal: how well an item's tags match those of what a user adopted lately."""

from typing import NamedTuple

import numpy as np
import polars as pl

from nextwave.columns import ITEM, ITEMS, TAG, TIME
from nextwave.events.catalogue import Catalogue
from nextwave.flow.board import Board, line_for
from nextwave.kernels import int64, step, subkernel
from nextwave.traces.building import rows_of
from nextwave.traces.log import Log, at_least
from nextwave.traces.rows import START, Rows, count_before, extent, trace

RECENT = 12  # adoptions that make a user's taste
TAGS = 24  # an item's earliest tags that count


class Topics(NamedTuple):
    """Tags as traces, so that they too can be read as of a moment."""

    entry_of: np.ndarray  # per item, its trace in `tags`, or -1
    tags: Rows
    items: Rows  # per tag
    firsts: np.ndarray  # each item's first tag, in time order


class TopicIndex:
    """A catalogue's tags in codes. It keeps up with items that are adopted for the first time."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.source = catalogue.tags
        table = self.source.sort(TIME, maintain_order=True)
        codes = table.select(pl.col(ITEM, TAG).rank("dense").cast(pl.Int32) - 1)
        items, tags, times = (c.to_numpy(writable=True) for c in (*codes, table[TIME]))
        self._entries = {id_: n for n, id_ in enumerate(table[ITEM].unique().sort())}
        by_item = rows_of(items, tags, times, len(self._entries))
        by_tag = rows_of(tags, items, times, table[TAG].n_unique())
        firsts = by_item.entries[by_item.spans[:, START]]
        firsts = firsts[firsts["time"].argsort()]
        self._topics, self._items = Topics(np.zeros(0, np.int32), by_item, by_tag, firsts), 0

    def topics(self, log: Log) -> Topics:
        ids = log.ids[ITEMS]
        if self._entries and len(ids) > self._items:
            new = ids.decode(np.arange(self._items, len(ids))).cast(pl.String)
            entry_of = at_least(self._topics.entry_of, len(ids))
            entry_of[self._items : len(ids)] = [self._entries.get(id_, -1) for id_ in new]
            self._topics, self._items = self._topics._replace(entry_of=entry_of), len(ids)
        return self._topics


@subkernel
def note_taste(topics: Topics, item: int, history: np.ndarray, before: int, taste: Board) -> int:
    """Sum on a board the tags of an item or, if that is -1, of a history. Rare tags weigh more."""
    size, tagged = int64(1), count_before(topics.firsts, before)
    for back in range(_count(topics, item, history)):
        tags, weight = _tags(topics, item, history, back, before)
        for position in range(tags[0], tags[1]):
            tag = topics.tags.entries[position].other
            line, size = line_for(taste, tag, size)
            spread = len(trace(topics.items, tag, before)) / tagged
            taste.sums[line, 0] += weight * np.log2(1 + 1 / spread)
    return size


@subkernel
def match(topics: Topics, item: int, history: np.ndarray, before: int, taste: Board) -> float:
    """How well an item or, if that is -1, a history matches the taste on a board."""
    fit = 0.0
    for back in range(_count(topics, item, history)):
        tags, weight = _tags(topics, item, history, back, before)
        for position in range(tags[0], tags[1]):
            fit += weight * taste.sums[taste.line_of[topics.tags.entries[position].other], 0]
    return fit


@step
def _count(topics: Topics, item: int, history: np.ndarray) -> int:
    return (1 if item >= 0 else min(len(history), RECENT)) if len(topics.entry_of) else 0


@step
def _tags(
    topics: Topics, item: int, history: np.ndarray, back: int, before: int
) -> tuple[tuple[int, int], float]:
    """Where the tags of the item, or of an adoption, lie among the entries, and their weight."""
    entry = int64(topics.entry_of[item if item >= 0 else history[-1 - back].other])
    first, end = extent(topics.tags, entry, before)
    end = min(end, first + TAGS)
    return (first, end), 1 / (np.sqrt(max(end - first, 1)) * (1 + back / 2))
