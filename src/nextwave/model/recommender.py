"""The public face: fit, change and ask."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self, Unpack

import polars as pl

from nextwave.columns import ITEM, ITEMS, TIME, USER, USERS
from nextwave.errors import NextwaveError
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import Clock, Duration, Instant
from nextwave.events.ids import Id, listed
from nextwave.model import answers, browsing, insights, reasons, storage
from nextwave.model.filters import Filters, moment_of
from nextwave.model.fitted import Fitted, described
from nextwave.model.locks import ReadWriteLock
from nextwave.model.settings import Settings, check_choice
from nextwave.sources import read_events, read_items, read_tags

KINDS = "user", "item"  # by side
Some = Id | Iterable[Id] | None  # one id, several, or None for all


class Recommender:
    """Says what is adopted next, and by whom. It is safe to share between threads.

    With a `horizon` such as "7d", answers are ranked by what is adopted within that time, and
    with none, by the very next adoption. The keyword settings belong to `method="paper"`.
    Ranking questions take the options in `Filters`: `at`, `only`, `exclude`, `tag`, `max_age`.

    >>> events = [("ann", "a", 1), ("ann", "b", 2), ("bob", "a", 3)]
    >>> Recommender().fit(events).recommend("bob").select("item_id", "rank").rows()
    [('b', 1)]
    """

    def __init__(
        self,
        method: str = Settings.method,
        horizon: Duration | None = None,
        *,
        chains: str = Settings.chains,
        topic: str | None = None,
        tag_weight: float = Settings.tag_weight,
        tag_similarity: float = Settings.tag_similarity,
    ) -> None:
        paper = {"topic": topic, "tag_weight": tag_weight, "tag_similarity": tag_similarity}
        self.settings = Settings.of(horizon, method=method, chains=chains, **paper)
        self._fitted: Fitted | None = None
        self._changing = threading.Lock()  # one change at a time, while questions go on
        self._traces = ReadWriteLock()  # held against questions only while traces are written

    def fit(self, events: Any, tags: Any = None, items: Any = None) -> Self:
        """Start afresh from a log, and from `tags` and `items` (titles, availability) if given."""
        events, tags, items = read_events(events), *_descriptions(tags, items)
        catalogue = described(Catalogue(), Clock.of(events[TIME]), tags, items)
        with self._changing:
            self._fitted = Fitted.of(self.settings, events, catalogue)
        return self

    def update(self, events: Any = None, tags: Any = None, items: Any = None) -> Self:
        """Take in more events, tags or titles: all of them, or on an error none.

        >>> model = Recommender().update([("ann", "a", 1), ("ann", "b", 2), ("bob", "a", 3)])
        >>> len(model.update([("bob", "b", 4)]).recommend("bob"))
        0
        """
        events = read_events([] if events is None else events)
        tags, items = _descriptions(tags, items)
        with self._changing:
            fitted = self._fitted
            if fitted is None or not fitted.size:
                catalogue = fitted.log.catalogue if fitted else Catalogue()
                catalogue = described(catalogue, Clock.of(events[TIME]), tags, items)
                self._fitted = Fitted.of(self.settings, events, catalogue)
                return self
            catalogue = described(fitted.log.catalogue, fitted.log.clock, tags, items)
            with self._traces.writing():
                if len(events):
                    fitted.log.add(events)
                fitted.log.describe(catalogue)
            if fitted.outgrown:
                self._fitted = fitted.refitted([], [])
        return self

    def forget(self, users: Some = None, items: Some = None) -> Self:
        """Remove users and items, and all that was learned from them. It costs about one fit.

        >>> Recommender().fit([("ann", "a", 1), ("bob", "b", 2)]).forget("bob").items.to_list()
        ['a']
        """
        gone = [listed([] if ids is None else ids, n) for ids, n in ((users, USER), (items, ITEM))]
        with self._changing:
            self._fitted = self._current().refitted(*gone)
        return self

    def save(self, path: storage.PathLike) -> None:
        """Write the model to one file, for `load`. An earlier file survives any failure."""
        with self._changing:
            storage.save(self._current(), path)

    def recommend(
        self, users: Some = None, k: int = 10, *, seen: bool = False, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """What each user adopts next: `user_id, item_id, score, rank, fallback`.

        What they already have is left out, unless `seen`.
        """
        with self._asking() as fitted:
            return answers.ranked(fitted, USERS, users, k, seen, filters)

    def audience(
        self, items: Some = None, k: int = 10, *, seen: bool = False, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """Who adopts each item next: `item_id, user_id, score, rank, fallback`."""
        with self._asking() as fitted:
            return answers.ranked(fitted, ITEMS, items, k, seen, filters)

    def recommend_for(
        self,
        items: Id | Iterable[Id],
        k: int = 10,
        *,
        seen: bool = False,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """What a guest adopts after `items`, oldest first: `item_id, score, rank, fallback`."""
        with self._asking() as fitted:
            return answers.for_guest(fitted, items, k, seen, filters)

    def next_items(
        self, items: Some = None, k: int = 10, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """What comes after each item: `item_id, next_item_id, score, rank, delay, people`."""
        with self._asking() as fitted:
            return answers.linked(fitted, ITEMS, True, items, k, filters)

    def previous_items(
        self, items: Some = None, k: int = 10, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """What comes before each item: `item_id, previous_item_id, score, rank, delay, people`."""
        with self._asking() as fitted:
            return answers.linked(fitted, ITEMS, False, items, k, filters)

    def followers(
        self, users: Some = None, k: int = 10, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """Who adopts after each user: `user_id, follower_id, score, rank, delay, items`."""
        with self._asking() as fitted:
            return answers.linked(fitted, USERS, True, users, k, filters)

    def following(
        self, users: Some = None, k: int = 10, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """Who adopts before each user: `user_id, leader_id, score, rank, delay, items`."""
        with self._asking() as fitted:
            return answers.linked(fitted, USERS, False, users, k, filters)

    def trending(
        self,
        k: int = 20,
        horizon: Duration | None = None,
        *,
        by: str = "adopters",
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """What is about to spread: `item_id, score, rank, low, high, previous, growth`.

        `score` is the expected number of new adopters within the horizon, and `low` to `high` its
        80% interval. `previous` counts the period before. `growth` compares the score with the
        item's usual count in earlier periods, and `by="growth"` orders by it.
        """
        with self._asking() as fitted:
            return insights.trending(fitted, k, horizon, by, filters)

    def leaders(self, k: int = 20, **filters: Unpack[Filters]) -> pl.DataFrame:
        """Whom others follow, overall or within a `tag`: `user_id, score, rank, adoptions`."""
        with self._asking() as fitted:
            return insights.leaders(fitted, k, filters)

    def explain(self, user: Id, item: Id, *, at: Instant | None = None) -> pl.DataFrame:
        """Why this item, largest reason first: `reason, weight, signal, via, count, delay`."""
        with self._asking() as fitted:
            return reasons.explain(fitted, user, item, moment_of(fitted.log, at))

    def adoptions(
        self, user: Id | None = None, item: Id | None = None, *, at: Instant | None = None
    ) -> pl.DataFrame:
        """The adoptions of a user, of an item, or all, in time order."""
        with self._asking() as fitted:
            return browsing.adoptions(fitted.log, user, item, moment_of(fitted.log, at))

    def activity(
        self,
        item: Id | None = None,
        bins: int = 60,
        *,
        since: Instant | None = None,
        at: Instant | None = None,
    ) -> pl.DataFrame:
        """Adoptions over time, of one item or of all: `timestamp, adoptions`."""
        with self._asking() as fitted:
            return browsing.activity(fitted.log, item, bins, since, moment_of(fitted.log, at))

    def search(self, text: str, k: int = 10, *, at: Instant | None = None) -> pl.DataFrame:
        """Users and items by part of an id or a title: `kind, id, adoptions, title`."""
        with self._asking() as fitted:
            return browsing.search(fitted.log, text, k, at)

    def summary(self, *, at: Instant | None = None) -> dict[str, Any]:
        """The log's size, its `start` and `now`, and the `horizon` that `trending` assumes."""
        with self._asking() as fitted:
            return browsing.summary(fitted, moment_of(fitted.log, at))

    def known(self, kind: str, *, at: Instant | None = None) -> pl.Series:
        """Each "user" or each "item" that had an adoption by then, in order of first appearance."""
        check_choice("kind", kind, KINDS)
        with self._asking() as fitted:
            moment = moment_of(fitted.log, at)
            return answers.asked_about(fitted.log, KINDS.index(kind), None, moment)[1]

    @property
    def users(self) -> pl.Series:
        return self.known("user")

    @property
    def items(self) -> pl.Series:
        return self.known("item")

    def _repr_html_(self) -> str | None:
        """For notebooks."""
        if self._fitted is None:
            return None
        facts = {"method": self.settings.method} | self.summary()
        rows = (f"<tr><th>{name}</th><td>{_shown(fact)}</td></tr>" for name, fact in facts.items())
        return f"<table><caption>nextwave.Recommender</caption>{''.join(rows)}</table>"

    def __repr__(self) -> str:
        size = f"{len(self._fitted.log):,} adoptions" if self._fitted else "not fitted"
        return f"<nextwave.Recommender {self.settings.method}, {size}>"

    def _current(self) -> Fitted:
        if self._fitted is None:
            raise NextwaveError("This model has no events yet. Call fit or update first.")
        return self._fitted

    @contextmanager
    def _asking(self) -> Iterator[Fitted]:
        with self._traces.reading():
            yield self._current()


def load(path: storage.PathLike, *, mapped: bool = False) -> Recommender:
    """Open a saved model. If `mapped`, its traces are read from disk as they are needed."""
    model = Recommender()
    model._fitted = storage.load(path, mapped)
    model.settings = model._fitted.settings
    return model


def _shown(fact: object) -> str:
    return f"{fact:,}" if isinstance(fact, int) else "" if fact is None else str(fact)


def _descriptions(tags: Any, items: Any) -> tuple[pl.DataFrame | None, pl.DataFrame | None]:
    return None if tags is None else read_tags(tags), None if items is None else read_items(items)
