"""What is known about items besides their events: titles, availability and tags."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE
from nextwave.errors import NextwaveError
from nextwave.events.clock import EVER, Clock
from nextwave.events.ids import Id, Ids

ITEM_SCHEMA = pl.Schema({ITEM: pl.String, TITLE: pl.String, AVAILABLE: pl.Boolean})
TAG_SCHEMA = pl.Schema({ITEM: pl.String, TAG: pl.String, TIME: pl.Int64})


@dataclass(frozen=True)
class Catalogue:
    """Keyed by ids as text, because an item may be described before anyone adopts it."""

    items: pl.DataFrame = field(default_factory=ITEM_SCHEMA.to_frame)
    tags: pl.DataFrame = field(default_factory=TAG_SCHEMA.to_frame)  # undated tags have -EVER

    def with_items(self, items: pl.DataFrame) -> Catalogue:
        """Add rows as `read_items` gives them. A missing value keeps the one from before."""
        rows = pl.concat([self.items, items.cast({ITEM: pl.String})], how="diagonal_relaxed")
        newest = pl.col(TITLE, AVAILABLE).drop_nulls().last()
        return replace(self, items=rows.group_by(ITEM).agg(newest).sort(ITEM))

    def with_tags(self, tags: pl.DataFrame, clock: Clock) -> Catalogue:
        """Add rows as `read_tags` gives them. A tag counts from when it was first given."""
        times = np.full(len(tags), -EVER)
        if TIME in tags.columns:
            times[tags[TIME].is_not_null().to_numpy()] = clock.encode(tags[TIME].drop_nulls())
        rows = tags.select(pl.col(ITEM, TAG).cast(pl.String), pl.Series(TIME, times))
        merged = pl.concat([self.tags, rows]).group_by(ITEM, TAG).min()
        return replace(self, tags=merged.sort(ITEM, TIME, TAG))

    def without(self, items: list[Id]) -> Catalogue:
        kept = ~pl.col(ITEM).is_in([str(item) for item in items])
        return Catalogue(self.items.filter(kept), self.tags.filter(kept))

    @cached_property
    def titles(self) -> dict[str, str]:
        return dict(self.items.select(ITEM, TITLE).drop_nulls().iter_rows())

    @cached_property
    def unavailable(self) -> list[Id]:
        return self.items.filter(~pl.col(AVAILABLE))[ITEM].to_list()

    def coded_tags(self, ids: Ids) -> pl.DataFrame:
        """The tags of the items that have events, with `item_id` as a code."""
        codes = ids.all(ITEM).cast(pl.String).to_frame().with_row_index("code")
        tags = self.tags.join(codes, on=ITEM, maintain_order="left")
        return tags.select(pl.col("code").cast(pl.Int32).alias(ITEM), TAG, TIME)

    def tagged(self, tag: str, before: int = EVER, field: str = TAG) -> list[Id]:
        """The items that were given `tag`, in any letter case, before a time."""
        if (rows := self._by_tag.get((str(tag).strip().lower(),))) is None:
            cure = "Check its spelling" if len(self.tags) else "Give tags when you fit"
            raise NextwaveError(f"No item has the tag {tag!r}. {cure}.", field)
        return rows.filter(pl.col(TIME) < before)[ITEM].to_list()

    @cached_property
    def _by_tag(self) -> dict[tuple, pl.DataFrame]:
        return self.tags.with_columns(pl.col(TAG).str.to_lowercase()).partition_by(
            TAG, as_dict=True
        )
