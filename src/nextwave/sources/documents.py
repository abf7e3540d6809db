"""JSON and JSON Lines. Numbers are read as text, so that long ids keep every digit."""

import io
import json
import re
from dataclasses import replace
from typing import Any

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources.memory import from_memory
from nextwave.sources.table import Table

_COMMENTS = re.compile(rb"(?:\s*+(?:#|//)[^\n]*+\n)*+")
JSON_START = re.compile(_COMMENTS.pattern + rb'\s*(\[\s*[\[{\]]|\{\s*["}])')
_LINES_START = re.compile(rb"\s*\{[^\n]*\}[ \t]*\n\s*\{")


def read_json(data: bytes) -> Table:
    if (comments := _COMMENTS.match(data)) and comments[0]:  # blanked, so lines keep their numbers
        data = b"\n" * comments[0].count(b"\n") + data[comments.end() :]
    table = _lines(data) if _LINES_START.match(data) else from_memory(_records(_loaded(data)))
    return replace(table, text=True)


def _loaded(data: bytes, first: int = 1) -> Any:
    try:
        return json.loads(data, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        message = f"Line {first + error.lineno - 1:,} is not valid JSON: {error.msg}. Mend it."
    except RecursionError:
        message = "The JSON is nested too deeply. Give a list of records."
    raise NextwaveError(message)


def _records(document: Any) -> Any:
    """The table in a document: in one of pandas' layouts, in an envelope, or a lone record."""
    if not isinstance(document, dict):
        return document
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = (row for row in document["data"] if isinstance(row, list))
        return [dict(zip(map(str, document["columns"]), row)) for row in rows] or document["data"]
    if len(lists := [v for v in values if isinstance(v, list) and v and type(v[0]) is dict]) == 1:
        return lists[0]
    if all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        if values and all(map(str.isdecimal, values[0])):
            return {name: [column[row] for row in values[0]] for name, column in document.items()}
        return values
    return document


def _lines(data: bytes) -> Table:
    try:
        schema = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
        as_text = {name: _as_text(dtype) for name, dtype in schema.items()}
        return Table(pl.read_ndjson(data, schema=as_text).lazy())
    except pl.exceptions.PolarsError:  # a broken line, or a field whose shape varies
        lines = enumerate(io.BytesIO(data), 1)
        return from_memory([_loaded(line.strip(), n) for n, line in lines if line.strip()])


def _as_text(dtype: Any) -> pl.DataType:
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _as_text(field.dtype) for field in dtype.fields})
    return pl.List(_as_text(dtype.inner)) if isinstance(dtype, pl.List) else pl.String()
