"""The flow method: both sides of a log, each with its plan, its blend and its desks."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nextwave.columns import ID_OF_SIDE, ITEMS, USERS
from nextwave.flow.answering import Askers, Sheet, answer
from nextwave.flow.blend import Blend
from nextwave.flow.chain import EARLIER, LATER, rank_links
from nextwave.flow.desk import Desks
from nextwave.flow.learning import learned, priors
from nextwave.flow.plan import LINKS, Plan, Scales, Scene
from nextwave.flow.topics import TopicIndex, Topics
from nextwave.kernels import in_chunks
from nextwave.traces.log import Log
from nextwave.traces.ranking import Ask, Ranking, rising
from nextwave.traces.rows import Rows
from nextwave.traces.strays import main_end

ASKERS_PER_CHUNK = 512
NOBODY = np.empty(0, np.int32)
NARROW = 0.5  # a filter that leaves less than this share needs candidates of its own
# Names a saved blend. Change it with the meaning of a signal: older files then learn theirs anew.
EDITION = "blend2"
_own = threading.local()


class Learned(NamedTuple):
    plan: Plan
    blend: Blend


class Flow:
    """A side's blend is learned when it is first needed, from the log's first `size` adoptions."""

    def __init__(self, log: Log, horizon: int | None, size: int) -> None:
        times = log.times[:size]  # of which late strays are left out
        self.size = int(times.searchsorted(main_end(times, True), "right")) if len(times) else 0
        self.log, self.horizon = log, horizon
        self.learned: dict[int, Learned] = {}
        self._desks = Desks(), Desks()
        self._index: TopicIndex | None = None
        self._learning, self._indexing = threading.Lock(), threading.Lock()

    def rank(self, side: int, askers: np.ndarray, ask: Ask, guests: Rows | None = None) -> Ranking:
        """With `guests`, the askers are those traces, and nobody in the log."""
        plan, ranking = self._learned(side).plan, Ranking.empty(len(askers), ask.k)
        invited, codes = NOBODY, askers if guests is None else np.full_like(askers, -1)
        if np.count_nonzero(ask.allowed) < NARROW * len(ask.allowed):
            invited = rising(self.log, 1 - side, ask)
            invited = (
                invited[: plan.reach.rising] if len(invited) > plan.reach.candidates else invited
            )
        histories = guests or self.log.views[side].askers

        def work(start: int, stop: int) -> None:
            some = Askers(codes[start:stop], histories, askers[start:stop])
            self.ask(side, some, ask, invited, ranking.rows(start, stop))

        in_chunks(work, len(askers), ASKERS_PER_CHUNK, "Answering")
        return ranking

    def ask(self, side: int, askers: Askers, ask: Ask, invited: np.ndarray, out: Ranking) -> Sheet:
        """Rank on this thread. Return its sheet, which holds the last asker's candidates."""
        plan, blend = self._learned(side)
        scene, sheet = self.scene(plan, invited), _sheet(max(plan.reach.candidates, 2 * ask.k))
        with self._desks[side].one(scene) as desk:
            answer(scene, blend, askers, ask, desk, sheet, out)
        return sheet

    def links(self, side: int, states: np.ndarray, forward: bool, ask: Ask) -> Ranking:
        plan, ranking = self.plan(1 - side), Ranking.empty(len(states), ask.k)
        scene, way = self.scene(plan), LATER if forward else EARLIER
        plan = plan._replace(reach=plan.reach._replace(**LINKS))

        def work(start: int, stop: int) -> None:
            with self._desks[1 - side].one(scene) as desk:
                rows = ranking.rows(start, stop)
                rank_links(scene.traces, states[start:stop], way, ask, plan, desk.links, rows)

        in_chunks(work, len(states), ASKERS_PER_CHUNK, "Answering")
        return ranking

    def learn(self, sides: Iterable[int]) -> None:
        for side in sides:
            self._learned(side)

    def plan(self, side: int) -> Plan:
        if known := self.learned.get(side):
            return known.plan
        return Plan.of(side, self.horizon, Scales.of(self.log.views[side], self.size))

    def scene(self, plan: Plan, invited: np.ndarray = NOBODY) -> Scene:
        return Scene(self.log.views[plan.side], self.log.version, self._topics(), plan, invited)

    def exported(self) -> dict[str, np.ndarray]:
        """Both blends, as arrays for a file."""
        arrays: dict[str, np.ndarray] = {}
        for side in (USERS, ITEMS):
            (plan, blend), name = self._learned(side), f"{EDITION}.{ID_OF_SIDE[side]}"
            arrays |= {f"{name}.weights": blend.weights, f"{name}.scales": np.array(plan.scales)}
        return arrays

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """Take back what was exported, as bytes."""
        for side in (USERS, ITEMS):
            name = f"{EDITION}.{ID_OF_SIDE[side]}"
            if (stored := arrays.get(f"{name}.weights")) is not None:
                weights = stored.view(np.float32).reshape(next(iter(priors().values())).shape)
                scales = Scales(*arrays[f"{name}.scales"].view(np.float64).tolist())
                plan = Plan.of(side, self.horizon, scales)
                self.learned[side] = Learned(plan, Blend.of(weights))

    def _learned(self, side: int) -> Learned:
        if side not in self.learned:
            with self._learning:
                if side not in self.learned:
                    scene = self.scene(self.plan(side))
                    weights = learned(scene, self.size, self.horizon, self._desks[side])
                    self.learned[side] = Learned(scene.plan, Blend.of(weights))
        return self.learned[side]

    def _topics(self) -> Topics:
        with self._indexing:
            if self._index is None or self._index.source is not self.log.catalogue.tags:
                self._index = TopicIndex(self.log.catalogue)
            return self._index.topics(self.log)


def _sheet(candidates: int) -> Sheet:
    """This thread's sheet, made anew only for another size."""
    sheet = getattr(_own, "sheet", None)
    if sheet is None or len(sheet.candidates) != candidates:
        sheet = _own.sheet = Sheet.of(candidates)
    return sheet
