"""How long work says where it is. The library is silent unless an interface listens."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def report(task: str, done: int, total: int) -> None:
    """Tell this thread's listener, if any, that `done` of `total` steps are finished."""
    if tell := listener.get():
        tell(task, done, total)
