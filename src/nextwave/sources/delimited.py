"""Delimited text, whatever its separator."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources.header import HEAD_ROWS, find_header
from nextwave.sources.options import Options, asking, flag
from nextwave.sources.table import Table, headings

_SEPARATORS = ("\t", "::", ";", ",", "|", "\x01")  # those rarer inside a cell come first
_SPELLED = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_STAND_IN = "\x1f"  # parsers want one byte, and this one exists to separate fields
_HEAD_BYTES = 130_000  # just under the csv module's limit on a field
_BATCH_ROWS = 100_000


def read_delimited(data: bytes, options: Options) -> Table:
    start = data[:_HEAD_BYTES].decode(errors="ignore")  # the cut may split a character
    separator = _SPELLED.get(options.separator or "", options.separator) or _sniff(start, options)
    if separator in ('"', "\n", "\r"):
        raise asking("separator", f"{separator!r} cannot separate cells.", "Give another")
    head, line_ends = _head(start, separator)
    header = find_header(head, options)
    if header.row is None:
        names = headings([None] * max(map(len, head), default=1))
    else:
        names = headings(head[header.row])
    if separator == " ":
        data = re.sub(rb'(?m)("[^"\n]*")|^ +| +$|( ) *', rb"\1\2", data)
    if len(separator.encode()) > 1:
        data, separator = data.replace(separator.encode(), _STAND_IN.encode()), _STAND_IN
    skipped = line_ends[header.data - 1] if header.data else 0
    rows = _parse(data, separator, names, skipped)
    return Table(rows.lazy(), named=header.row is not None, text=True, first_row=skipped + 1)


def _head(start: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    if len(separator.encode()) > 1:
        start, separator = start.replace(separator, _STAND_IN), _STAND_IN
    lines = (line.strip(" ") for line in start.removesuffix("\n").split("\n"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    return [row for row, _ in rows], [line for _, line in rows]


def _sniff(start: str, options: Options) -> str:
    """The separator that gives a known header, or else even rows.

    `csv.Sniffer` will not do: title rows defeat it, and it knows no `::`.
    """
    needed = 3 if "user" in options.columns else 2

    def merit(separator: str) -> tuple[int, bool, bool]:
        head, _ = _head(start, separator)
        widths = Counter(len(row) for row in head if row)
        width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        splits = width > 1 and 2 * count >= widths.total()
        known = find_header(head, options).known
        return known * (known > 1), splits and width >= needed, splits

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    chosen = max(merits, key=merits.__getitem__)
    if any(merits[chosen][:2]):
        return chosen
    return " " if any(merit(" ")[:2]) else chosen if any(merits[chosen]) else ","


def _parse(data: bytes, separator: str, names: list[str], skipped: int) -> pl.DataFrame:
    schema = dict.fromkeys(names, pl.String)
    # Polars is quick, but keeps quotes that follow a space, and does not say which row is at fault.
    if b'"' not in data or separator == " " or f'{separator} "'.encode() not in data:
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                skip_lines=skipped,
                schema=schema,
                missing_columns="insert",
            )
    # Files split by tabs or `::` often have no quoting, so that a quote is part of its cell.
    for quoting in (True, False)[: 2 if separator in ("\t", _STAND_IN) else 1]:
        lines = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8"), skipped, None)
        reader = csv.reader(
            lines,
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        parts, line = [pl.DataFrame(schema=schema)], skipped
        with suppress(csv.Error):
            batch = []
            for row in reader:
                batch.append(_fitted(row, len(names), line + 1))
                line = skipped + reader.line_num
                if len(batch) == _BATCH_ROWS:
                    parts.append(pl.DataFrame(batch, schema, orient="row"))
                    batch = []
            return pl.concat([*parts, pl.DataFrame(batch, schema, orient="row")])
    raise NextwaveError(
        f'Row {line + 1:,} has a quote (") that does not close at the end of its cell. '
        f"Mend the row, or check {flag('separator')}."
    )


def _fitted(row: list[str], width: int, number: int) -> list[str]:
    if any(map(str.strip, row[width:])):
        problem = f"Row {number:,} has {len(row)} cells, but the table has {width} columns."
        raise asking("separator", problem, "Quote the cell that holds the separator, or set it")
    return row[:width] + [""] * (width - len(row))
