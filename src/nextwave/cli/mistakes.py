"""From an exception to a line that names the cause and the cure."""

import errno
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from nextwave.cli import status
from nextwave.cli.options import flag
from nextwave.errors import NextwaveError

CURES = {
    errno.ENOENT: "Check the path.",
    errno.EISDIR: "Name a file.",
    errno.EACCES: "Check its permissions.",
    errno.EROFS: "Write somewhere else.",
    errno.ENOSPC: "Free some space, or write somewhere else.",
    errno.EADDRINUSE: "Choose another --port.",
}
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def complain(message: str) -> None:
    status.say(message, "Error: ", "bold red")


def explained(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with its messages shown and its user's mistakes put into words."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            with status.messages():
                command(**options)
        except KeyboardInterrupt:
            status.say("Interrupted. No file is half written, so you can run the command again.")
            raise typer.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            status.say("The pipe closed before the answer ended. Use -o FILE to keep all of it.")
            raise typer.Exit(PIPE_CLOSED) from None
        except (NextwaveError, OSError, MemoryError, ModuleNotFoundError) as error:
            complain(_in_words(error, options))
            raise typer.Exit(1) from None

    return run


def _in_words(error: Exception, options: dict[str, Any]) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Read fewer rows with --where, or spread the work with --dask."
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}. {CURES.get(error.errno or 0, '')}".strip()
    message, field = str(error), getattr(error, "field", None)
    if field in options and message.startswith(f"{field} "):  # the library names its argument
        return flag(field) + message.removeprefix(field)
    return message
