"""A log that is kept in several files."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources.options import listing

_PASSWORD = re.compile(r"(?<=:)[^\\]*(?=@)|(?<=password=).*|(?<=pwd=).*", re.I)


class Part(NamedTuple):
    file: Path
    name: str  # for messages
    fixed: dict[str, str]  # the columns that its folders add, as in `day=2024-03-01/`

    def completed(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        own = rows.collect_schema()
        return rows.with_columns(**{n: pl.lit(v) for n, v in self.fixed.items() if n not in own})


def parts_at(place: str | os.PathLike) -> list[Part]:
    """The file at a place, the files in a folder, or those that a glob matches."""
    if not os.fspath(place):  # Path would make it the current folder
        raise NextwaveError("The path is empty. Name a file.")
    root = Path(os.path.expanduser(place))  # noqa: PTH111 - Path raises on names such as "~$a.xlsx"
    if os.path.exists(root):  # noqa: PTH110 - and on names that are too long
        matches = [root]
    else:
        matches = sorted(map(Path, glob.glob(str(root), recursive=True)))  # noqa: PTH207
    parts = []
    for file in dict.fromkeys([*_files_in(match) for match in matches]):
        folders = (name.partition("=") for name in file.parent.parts if name not in root.parts)
        fixed = {column: unquote(value) for column, _, value in folders if value}
        parts.append(Part(file.absolute(), str(file), fixed))
    if not parts:
        shown = _PASSWORD.sub("***", os.fspath(place)[:500])
        raise NextwaveError(f"There is no file at {shown!r}. Check the path.")
    return parts


def _files_in(path: Path) -> list[Path]:
    """A file, or those in a folder, but for hidden ones and markers such as _SUCCESS."""
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    found = [f for f in files if not any(p[0] in "._" for p in f.relative_to(path).parts)]
    return [file for file in found if file.suffix.lower() in (".parquet", ".pq")] or found


def check_alike(columns: Mapping[str, list[str]]) -> None:
    """Refuse parts, given by name, that hold different tables."""
    first, usual = next(iter(columns.items()))
    for name, own in columns.items():
        if not (set(own) <= set(usual) or set(own) >= set(usual)):
            raise NextwaveError(
                f"{first} has the columns {listing(usual)}, but {name} has {listing(own)}. "
                "Name one file, or a pattern that matches only parts of one log."
            )


def stacked(parts: Iterable[pl.LazyFrame]) -> pl.LazyFrame:
    """Parts end to end. Unlike times meet as text: Polars would take seconds for microseconds."""
    frames = list(parts)
    kinds: dict[str, set] = {}
    for frame in frames:
        for name, dtype in frame.collect_schema().items():
            if dtype != pl.Null:
                kind = dtype.is_temporal(), getattr(dtype, "time_zone", None)
                kinds.setdefault(name, set()).add(kind)
    unlike = pl.selectors.by_name([n for n in kinds if len(kinds[n]) > 1], require_all=False)
    return pl.concat([frame.cast({unlike: pl.String}) for frame in frames], how="diagonal_relaxed")
