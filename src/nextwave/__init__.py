"""What people adopt next, and who adopts next, from user, item and time alone."""

from nextwave.errors import NextwaveError

# Lazy, so that `nextwave --help` waits for neither Polars nor numba.
lazy from nextwave.evaluation import evaluate
lazy from nextwave.model.recommender import Recommender, load
lazy from nextwave.sources import read_events, read_items, read_tags

__all__ = [
    "NextwaveError",
    "Recommender",
    "evaluate",
    "load",
    "read_events",
    "read_items",
    "read_tags",
]
