"""Made-up logs: a small one to read, and large ones to measure growth on."""

from nextwave.simulation.bookmarks import Demo, demo
from nextwave.simulation.bulk import synthetic

__all__ = ["Demo", "demo", "synthetic"]
