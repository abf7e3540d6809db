"""A log together with the method that reads it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nextwave.columns import ITEMS, USERS
from nextwave.errors import NextwaveError
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import Clock
from nextwave.events.ids import Id
from nextwave.flow.method import Flow
from nextwave.model.settings import Settings
from nextwave.traces.log import Adoptions, Log
from nextwave.traces.ranking import Method
lazy from nextwave.paper import Paper  # SciPy is slow to import

# Everything is fitted anew once the log has grown by this factor. That costs a constant per
# event, and falls at counts that the calls alone decide.
REFRESH_GROWTH = 1.5


@dataclass(frozen=True)
class Fitted:
    settings: Settings
    log: Log
    method: Method
    size: int  # of the log when it was fitted

    @classmethod
    def on(cls, settings: Settings, log: Log, size: int | None = None) -> Fitted:
        size, horizon = len(log) if size is None else size, None
        if settings.horizon and size:
            horizon = log.clock.duration(settings.horizon)
        if settings.method == "flow":
            return cls(settings, log, Flow(log, horizon, size), size)
        extensions = settings.topic, settings.tag_weight, settings.tag_similarity
        return cls(settings, log, Paper(log, horizon, settings.chains, *extensions), size)

    @classmethod
    def of(cls, settings: Settings, events: pl.DataFrame, catalogue: Catalogue) -> Fitted:
        log = Log.of(events)
        log.describe(catalogue)
        return cls.on(settings, log)

    @property
    def flow(self) -> Flow:
        if not isinstance(self.method, Flow):
            raise NextwaveError("The method 'paper' cannot answer this. Use 'flow'.", "method")
        return self.method

    @property
    def outgrown(self) -> bool:
        return len(self.log) > REFRESH_GROWTH * self.size

    def refitted(self, users: list[Id], items: list[Id]) -> Fitted:
        """A fresh fit on all but these users and items, as ready to answer as this one."""
        log, adoptions = self.log, self.log.adoptions()
        gone = log.ids[USERS].find(users), log.ids[ITEMS].find(items)
        kept = ~(np.isin(adoptions.users, gone[USERS]) | np.isin(adoptions.items, gone[ITEMS]))
        events = log.frame(Adoptions(*(column[kept] for column in adoptions)))
        catalogue = log.catalogue.without(log.ids[ITEMS].echo(items, gone[ITEMS], "").to_list())
        fresh = Fitted.of(self.settings, events, catalogue)
        if isinstance(self.method, Flow):
            fresh.flow.learn(list(self.method.learned))
        return fresh


def described(
    catalogue: Catalogue, clock: Clock, tags: pl.DataFrame | None, items: pl.DataFrame | None
) -> Catalogue:
    catalogue = catalogue if tags is None else catalogue.with_tags(tags, clock)
    return catalogue if items is None else catalogue.with_items(items)
