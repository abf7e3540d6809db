"""From a partitioned log to a saved model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from dask.delayed import delayed

from nextwave.cluster import sorting
from nextwave.cluster.jobs import Job
from nextwave.cluster.paging import within_limit
from nextwave.cluster.reading import clean
from nextwave.columns import TIME
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import Clock, Duration
from nextwave.model import storage
from nextwave.model.fitted import Fitted, described
from nextwave.model.settings import Settings
from nextwave.sources import read_items, read_tags


@dataclass(frozen=True)
class Recipe:
    """All that a fit takes besides the log."""

    tags: pl.DataFrame | None
    items: pl.DataFrame | None
    horizon: Duration | None
    reading: dict[str, Any] | None

    @classmethod
    def of(
        cls, tags: Any, items: Any, horizon: Duration | None, reading: Mapping[str, Any] | None
    ) -> Recipe:
        tags = None if tags is None else read_tags(tags)
        items = None if items is None else read_items(items)
        return cls(tags, items, Settings.of(horizon).horizon, dict(reading or {}) or None)

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]


def fit_on(job: Job, source: Any, recipe: Recipe, path: Path) -> int:
    events = clean(job, source, recipe.reading or {})
    clock = Clock.of(events.schema.to_frame()[TIME])
    catalogue = described(Catalogue(), clock, recipe.tags, recipe.items)
    if recipe.horizon:
        clock.duration(recipe.horizon)  # a horizon of the wrong kind is refused before the sorting
    sorting.build(job, events, clock)
    settings = Settings.of(recipe.horizon)
    parts = (delayed(part, traverse=False) for part in (settings, clock, catalogue))
    return job.run("Fitting", [delayed(_save)(job.scratch, *parts, path)])[0]


@within_limit()
def _save(scratch: Path, settings: Settings, clock: Clock, catalogue: Catalogue, path: Path) -> int:
    log = sorting.built(scratch, clock)
    log.describe(catalogue)
    storage.save(Fitted.on(settings, log), path)
    return len(log)
