"""Refusing work that would not fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from nextwave.errors import NextwaveError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def reserve(needed: int, states: int) -> None:
    """Raise unless `needed` more bytes can be had for a chain of this many states."""
    process, room = psutil.Process(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # no container, or one whose limit is "max"
        room.append(int(CONTAINER_LIMIT.read_text()) - process.memory_info().rss)
    if psutil.LINUX and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - process.memory_info().vms)
    if needed > min(room):
        raise NextwaveError(
            f"A chain of {states:,} states needs about {needed >> 20:,} MiB, and"
            f" {max(min(room), 0) >> 20:,} MiB are free. Use the method 'flow', or a topic.",
            "method",
        )
