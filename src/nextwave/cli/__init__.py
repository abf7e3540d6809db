"""The command line.

Modules that declare commands import lazily whatever needs Polars, NumPy or numba, so that `--help`
is quick.
"""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from typing import Annotated
lazy from importlib import metadata

import typer

from nextwave.cli import changes, questions, studies
from nextwave.cli.mistakes import complain, explained
from nextwave.cli.options import ungrouped

COMMANDS = {
    "Get started": (studies.demo, studies.inspect, studies.evaluate),
    "Ask a log or a model": (
        questions.recommend,
        questions.audience,
        questions.trending,
        questions.leaders,
        questions.next_items,
        questions.explain,
    ),
    "Keep a model": (changes.fit, changes.update, changes.forget, changes.serve),
}

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(explained(ungrouped(command)))


@app.callback(invoke_without_command=True)
def _start(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """What people adopt next, and who adopts next, from user, item and time alone."""
    if version:
        print("nextwave", metadata.version("nextwave"))
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, by default this process's own, and return its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Unwind when told to stop, so that no draft or throwaway database stays behind.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        # Collecting garbage among the libraries' objects, at import and exit, slows a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return app(arguments or ["--help"], "nextwave", standalone_mode=False) or 0
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "nextwave"
        complain(f"{error.format_message()}\nSee `{command} --help`.")
        return error.exit_code
