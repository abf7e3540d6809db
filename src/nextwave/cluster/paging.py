"""Keeps a worker within its memory limit while it reads files that are larger.

Dask counts every page read from a mapped file as the worker's own, and kills a worker that goes
over its limit. Giving such pages back loses nothing: they stay in the system's file cache.
"""

import mmap
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from distributed import get_worker

from nextwave.model.storage import MAPPINGS

RESIDENT_SHARE = 0.6  # of the limit; Dask pauses a worker at 0.8
LOOK_EVERY = 0.002  # seconds; cached pages are mapped at gigabytes a second


@contextmanager
def within_limit() -> Iterator[None]:
    """While a task runs, give mapped pages back whenever they crowd its worker."""
    limit, finished = get_worker().memory_manager.memory_limit or 0, threading.Event()

    def watch() -> None:
        process, floor = psutil.Process(), 0
        while not finished.wait(LOOK_EVERY):
            if process.memory_info().rss > max(RESIDENT_SHARE * limit, floor):
                for mapping in list(MAPPINGS):
                    mapping.madvise(mmap.MADV_DONTNEED)
                floor = process.memory_info().rss + limit // 20  # or a full worker would thrash

    if limit and hasattr(mmap, "MADV_DONTNEED"):
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
