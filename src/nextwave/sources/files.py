"""Files and streams. Their first bytes say what they are, whatever their names."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from nextwave import limits
from nextwave.errors import NextwaveError
from nextwave.sources.delimited import read_delimited
from nextwave.sources.documents import JSON_START, read_json
from nextwave.sources.options import Options, asking, first_line, listing, quoted
from nextwave.sources.table import Table
from nextwave.sources.workbook import read_workbook
lazy from nextwave.sources.database import read_database

_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_PACKED |= {b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_CHUNK = 1 << 16  # characters: far under the row limit, so only a chunk's last row can pass it


def read_file(path: Path, options: Options) -> Table:
    try:
        with path.open("rb") as stream:
            if path.is_file() and stream.peek().startswith(b"PAR1"):
                return Table(pl.scan_parquet(path, glob=False, hive_partitioning=False))
            if path.is_file() and stream.peek().startswith(b"SQLite format 3"):
                return read_database(path, options)
            return read_stream(stream, options)
    except OSError as error:
        raise NextwaveError(f"{str(path)!r} cannot be read: {error.strerror or error}.") from None


def read_stream(stream: Any, options: Options) -> Table:
    if not hasattr(stream, "peek"):
        data = stream.read()
        if isinstance(data, str):  # already decoded
            data, options = data.encode(errors="surrogatepass"), replace(options, encoding=None)
        stream = io.BufferedReader(io.BytesIO(data))
    try:
        start = stream.peek(16)
        for magic, unpack in _PACKED.items():
            if start.startswith(magic):
                return read_stream(unpack(stream), options)
        if start.startswith(b"PAR1"):
            return Table(pl.scan_parquet(stream.read()))
        if start.startswith(b"ARROW1"):
            return Table(pl.scan_ipc(stream.read()))
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            return read_workbook(stream.read(), options)
        if start.startswith(b"PK\x03\x04"):
            return _read_zip(stream.read(), options)
        data = _utf8(stream, options.encoding or "UTF-8")
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        message = f"The file is damaged or cut short: {first_line(error)}. Copy it again."
        raise NextwaveError(message) from None
    if data.startswith(b"```"):  # copied with its Markdown fence
        data = re.sub(rb"(?m)^```\w*$", b"", data)
    return read_json(data) if JSON_START.match(data) else read_delimited(data, options)


def _read_zip(data: bytes, options: Options) -> Table:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        return read_workbook(data, options)
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX")]
    if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:  # bit 0 means encrypted
        raise NextwaveError(f"The archive holds {listing(names)}. Unpack it, and name one file.")
    return read_stream(archive.open(names[0]), options)


def _utf8(stream: Any, encoding: str) -> bytes:
    """The text in UTF-8 with plain line ends. An overlong row is refused as soon as it is met."""
    data = io.BytesIO()
    try:
        text = io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise asking("encoding", f"{quoted(encoding)} is not an encoding.", "Name one") from None
    try:
        while chunk := text.read(_CHUNK):
            rest = text.readline(limits.ROW_BYTES + 1)
            if not data.tell():
                chunk = chunk.removeprefix("\ufeff")
                if "\0" in chunk.partition("\n")[0]:  # valid UTF-8, but not text
                    raise UnicodeError
                if "\n" not in chunk.strip() and JSON_START.match(chunk.encode()):
                    rest += text.readline()  # a whole document on one line is not a row
                    chunk, rest = chunk + rest + "\n" * (not rest.endswith("\n")), ""
            data.write(chunk.encode())
            data.write(rest.encode())
            if len((chunk.rpartition("\n")[2] + rest).rstrip("\n").encode()) > limits.ROW_BYTES:
                row = data.getvalue().count(b"\n", 0, -1) + 1
                raise NextwaveError(
                    f"Row {row:,} is longer than the limit of {limits.ROW_BYTES:,} bytes. "
                    "Check that this is a table, with one row a line."
                )
    except UnicodeError:
        cure = "Name its encoding, such as cp1252, shift_jis or utf-16,"
        raise asking("encoding", f"The file is not {encoding} text.", cure) from None
    finally:
        text.detach()  # the stream is the caller's to close
    return data.getvalue()
