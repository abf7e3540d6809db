"""Saying which extra brings a package that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """For the imports of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        message = f"This needs {package}. In nextwave's folder, run: pip install '.[{extra}]'"
        raise ModuleNotFoundError(message, name=error.name) from error
