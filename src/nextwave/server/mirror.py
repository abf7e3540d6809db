"""One fit of the store, and the changes that it has taken in since."""

from nextwave.columns import TIME
from nextwave.events.clock import Duration
from nextwave.model.fitted import REFRESH_GROWTH
from nextwave.model.recommender import Recommender
from nextwave.server.store import Changes, Store


class Mirror:
    def __init__(self, store: Store, horizon: Duration | None) -> None:
        changes = store.changes()
        tags = changes.tags
        if tags is not None and changes.events.is_empty():  # no events, so no clock
            tags = tags.drop(TIME)
        self.model = Recommender(horizon=horizon).update(changes.events, tags, changes.items)
        self.model.recommend("")  # each side learns its blend at its first question
        self.model.audience("")
        self.fitted = self.head = changes.head  # deletions are reflected up to `fitted` alone
        self.stuck = False  # it met changes that only a new fit can take in
        self._erased, self._added = False, 0
        # With more, the model would refit itself inside an update, and hold everyone up.
        self._room = (REFRESH_GROWTH - 1) * self.model.summary()["adoptions"]

    @property
    def due(self) -> bool:
        """Whether to start on the next fit. It then has half of the room to get ready in."""
        return self.stuck or self._erased or self._added > self._room / 2

    def takes(self, changes: Changes) -> bool:
        restored = changes.head < self.head  # from a backup
        fits = self._added + len(changes.events) < self._room
        return changes.head == self.head or (fits and not restored)

    def follow(self, changes: Changes) -> None:
        if changes.head > self.head:
            self.model.update(changes.events, changes.tags, changes.items)
        self.head = changes.head
        self._added += len(changes.events)
        self._erased |= changes.erased
