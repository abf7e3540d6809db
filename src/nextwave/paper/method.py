"""The paper's scores: L_userᵀ X / Δt by users, X L_item / Δt by items, and their sum."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nextwave.columns import ITEMS, USERS
from nextwave.kernels import in_chunks
from nextwave.paper.approximate import LANES
from nextwave.paper.selection import DECIMALS, select
from nextwave.paper.snapshot import Snapshot, Walk
from nextwave.traces.log import Log
from nextwave.traces.ranking import Ask, Ranking
from nextwave.traces.rows import Moment

SIDES_OF = {"user": (USERS,), "item": (ITEMS,), "both": (USERS, ITEMS)}
CACHED_PARTS = 6  # a snapshot and both its chains, for two moments
# On a large user chain, this many leading items get a solve each for `spread`. The others share
# solves, in pools that reach so few users that walks seldom end at a pool-mate's adopter.
UNPOOLED, POOL_SHARE = 512, 0.01


class _Cache:
    """The parts that were used last. Threads that want the same part build it once."""

    def __init__(self) -> None:
        self._lock, self._version = threading.Lock(), -1
        self._parts: dict[tuple, Any] = {}

    def get[Part](self, version: int, key: tuple, build: Callable[[], Part]) -> Part:
        with self._lock:
            if version != self._version:
                self._version, self._parts = version, {}
            self._parts[key] = part = self._parts.pop(key) if key in self._parts else build()
            if len(self._parts) > CACHED_PARTS:
                del self._parts[next(iter(self._parts))]
            return part


@dataclass(frozen=True)
class Paper:
    """Chains are built when a question first needs them, and again after the log has changed."""

    log: Log
    horizon: int | None
    chains: str
    topic: str | None
    tag_weight: float
    tag_similarity: float
    _cache: _Cache = field(default_factory=_Cache, repr=False)

    def rank(self, side: int, askers: np.ndarray, ask: Ask) -> Ranking:
        snapshot = self._snapshot(ask.moment)
        if not all(snapshot.sizes):
            return Ranking.empty(len(askers), ask.k)
        adopted = snapshot.adopted[side]
        walks = {s: self._walk(s, self.horizon, ask.moment) for s in SIDES_OF[self.chains]}

        def score(picked: csr_array) -> tuple[Any, csr_array]:
            seen = picked @ adopted
            terms = [
                walk(picked, False) @ adopted if over == side else walk(seen, True)
                for over, walk in walks.items()
            ]
            return sum(terms[1:], terms[0]), csr_array(seen.shape) if ask.keep_seen else seen

        return _ranking(snapshot.picked(side, askers), score, askers, snapshot.codes[1 - side], ask)

    def links(self, side: int, states: np.ndarray, forward: bool, ask: Ask) -> Ranking:
        snapshot = self._snapshot(ask.moment)
        if not all(snapshot.sizes):
            return Ranking.empty(len(states), ask.k)
        walk, picked = self._walk(side, self.horizon, ask.moment), snapshot.picked(side, states)
        return _ranking(picked, lambda p: (walk(p, forward), p), states, snapshot.codes[side], ask)

    def spread(self, horizon: int | None, moment: Moment) -> np.ndarray:
        """What flows from an item's adopters to everyone, less what flows to those adopters."""
        snapshot, spread = self._snapshot(moment), np.full(len(self.log.ids[ITEMS]), -np.inf)
        if not all(snapshot.sizes):
            return spread
        walk, adopters = self._walk(USERS, horizon, moment), snapshot.adopted[ITEMS]
        everyone = csr_array(np.ones((1, snapshot.sizes[USERS])))
        outflow = csr_array(walk(everyone, False)).toarray()[0]
        counts = np.diff(adopters.indptr)
        order, pools = np.argsort(-counts, kind="stable"), np.arange(len(counts))
        if not snapshot.is_exact(USERS):
            shared = 1 + int(counts[order[UNPOOLED:]].sum() / (POOL_SHARE * snapshot.sizes[USERS]))
            pools[UNPOOLED:] = UNPOOLED + (pools[UNPOOLED:] - UNPOOLED) % shared
        members = csr_array((np.ones(len(order)), (pools, order)))

        def work(start: int, stop: int) -> None:
            pooled = members[start:stop]
            inflow = walk((pooled @ adopters).sign(), False)
            lanes, items = pooled.nonzero()
            held = adopters[items]
            rows, users = held.nonzero()
            kept = csr_array(inflow).toarray()[lanes[rows], users]
            leaving = np.bincount(rows, outflow[users] - kept)
            spread[snapshot.codes[ITEMS][items]] = leaving.clip(0)

        in_chunks(work, members.shape[0], LANES, "Scoring")
        return spread.round(DECIMALS)

    def _snapshot(self, moment: Moment) -> Snapshot:
        log, before = self.log, moment.before
        return self._cache.get(log.version, (before,), lambda: Snapshot(log, before, self.topic))

    def _walk(self, side: int, horizon: int | None, moment: Moment) -> Walk:
        snapshot, tags = self._snapshot(moment), (self.tag_weight, self.tag_similarity)
        key = moment.before, side, horizon
        return self._cache.get(self.log.version, key, lambda: snapshot.walk(side, horizon, *tags))


def _ranking(
    picked: csr_array,
    score: Callable[[csr_array], tuple[Any, csr_array]],
    askers: np.ndarray,
    codes: np.ndarray,
    ask: Ask,
) -> Ranking:
    """Rank by `score`, which gives some askers' scores and the answers that each may not get."""
    ranking = Ranking.empty(len(askers), ask.k)

    def work(start: int, stop: int) -> None:
        rows = slice(start, stop)
        out = Ranking(ranking.answers[rows], ranking.scores[rows])
        select(*score(picked[rows]), askers[rows], codes, ask.allowed, out)

    in_chunks(work, len(askers), LANES, "Scoring")
    return ranking
