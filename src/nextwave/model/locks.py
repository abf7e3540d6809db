"""Letting many threads ask while one changes the traces."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """Many readers or one writer. A waiting writer holds off new readers, so it cannot starve."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._emptied = threading.Condition(threading.Lock())
        self._readers = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._door, self._emptied:
            self._readers += 1
        try:
            yield
        finally:
            with self._emptied:
                self._readers -= 1
                self._emptied.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._door:
            with self._emptied:
                self._emptied.wait_for(lambda: not self._readers)
            yield
