"""Standard error: messages, warnings and progress."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

lazy from rich import progress as bars
lazy from rich.console import Console
lazy from rich.text import Text

from nextwave import progress

# Characters that a terminal obeys instead of showing: controls, and changes of direction.
_OBEYED = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PYTHON_SPELLING = re.compile(r"(--[a-z-]+) \(\w+=\w*\)")  # the readers name an option both ways


def inert(text: str) -> str:
    r"""Text that cannot command a terminal.

    >>> print(inert("\x1b[2J"))
    \x1b[2J
    """
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text)


@cache
def console() -> Console:
    return Console(stderr=True)


def say(message: str, label: str = "", style: str = "") -> None:
    lines = "\n".join(map(inert, _PYTHON_SPELLING.sub(r"\1", message).split("\n")))
    text = Text.assemble((label, style), (lines, "" if label else style))
    console().print(text, soft_wrap=not console().is_terminal)  # in a file, a message is a line


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), style="yellow" if record.levelno >= logging.WARNING else "dim")


@contextmanager
def messages() -> Iterator[None]:
    """Show what the library logs."""
    logger, handler = logging.getLogger("nextwave"), _Handler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def working(task: str, done: int = 0, total: int | None = None) -> Iterator[None]:
    """On a terminal, show a bar for a task, and under it one for the step that reports progress."""
    if not console().is_terminal:
        yield
        return
    name = bars.TextColumn("{task.description}", markup=False)
    columns = bars.SpinnerColumn(), name, bars.BarColumn(), bars.TaskProgressColumn()
    with bars.Progress(*columns, console=console(), transient=True, redirect_stdout=False) as shown:
        main, step = (
            shown.add_task(task, completed=done, total=total),
            shown.add_task("", visible=False),
        )

        def tell(name: str, done: int, total: int) -> None:
            bar, visible = (main, True) if name == task else (step, done < total)
            shown.update(bar, description=name, completed=done, total=total, visible=visible)

        token = progress.listener.set(tell)
        try:
            yield
        finally:
            progress.listener.reset(token)
