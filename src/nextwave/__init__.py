"""What people adopt next, and who adopts next, from user, item and time alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nextwave.errors import NextwaveError

if TYPE_CHECKING:
    from nextwave.evaluation import evaluate
    from nextwave.model.recommender import Recommender, load
    from nextwave.sources import read_events, read_items, read_tags

__all__ = [
    "NextwaveError",
    "Recommender",
    "evaluate",
    "load",
    "read_events",
    "read_items",
    "read_tags",
]

# Imported on first use, so that `nextwave --help` waits for neither Polars nor numba.
_HOMES = {
    "Recommender": "model.recommender",
    "load": "model.recommender",
    "evaluate": "evaluation",
    "read_events": "sources",
    "read_items": "sources",
    "read_tags": "sources",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextwave' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"nextwave.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
