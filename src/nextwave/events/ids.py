"""The ids of one side, and their dense codes.

Codes follow the order of first appearance. So later events never change an earlier code, and a
log gets the same codes whether it is fitted at once or arrives by `update`.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, cast

import numpy as np
import polars as pl

from nextwave.errors import NextwaveError
from nextwave.events.clock import EVER

Id = int | str
UNKNOWN = -1


def listed(ids: Any, field: str) -> list[Id]:
    """One id, or any collection of them, as a list of integers and text."""
    if len(getattr(ids, "shape", ())) > 1:
        raise NextwaveError(f"{field} is a table. Give its column of ids.", field)
    if hasattr(ids, "to_list"):
        ids = ids.to_list()
    elif isinstance(ids, str) or not isinstance(ids, Iterable):
        ids = [ids]
    return [id_ if type(id_) in (int, str) else _plain(id_, field) for id_ in ids]


def _plain(id_: Any, field: str) -> Id:
    if id_ is None or id_ != id_:
        raise NextwaveError(f"{field} holds a missing id. Leave it out.", field)
    whole = isinstance(id_, int | float | np.number) and float(id_).is_integer()
    return int(id_) if whole else str(id_)


def _spellings(id_: Id) -> list[Id]:
    """The other ways to write a whole number: 7, "7" and "7.0" are one id, and "007" another."""
    whole, point, zeros = str(id_).partition(".")
    digits = whole.removeprefix("-")
    if not digits.isdecimal() or len(digits) > 40 or (point and set(zeros) != {"0"}):
        return []
    return [whole, int(whole)] if str(int(whole)) == whole else []


def in_order_of_appearance(firsts: pl.DataFrame, id_: str, time: str) -> pl.DataFrame:
    """Sort ids with their first times into code order. Ties fall the same way for 7 and for "7"."""
    return firsts.sort(time, pl.col(id_).cast(pl.String).str.len_bytes(), id_)


class Ids:
    def __init__(self, values: pl.Series) -> None:
        self.dtype = values.dtype
        self._values = values.to_numpy(writable=True)
        self._size = len(values)

    @classmethod
    def coding(cls, column: pl.Series, times: np.ndarray) -> tuple[Ids, np.ndarray]:
        """The ids in a column of events, and the column as codes."""
        bounds = column.min(), column.max()
        if all(isinstance(id_, int) and 0 <= id_ <= 2 * len(column) for id_ in bounds):
            distinct = pl.int_range(cast(int, bounds[1]) + 1, eager=True).cast(column.dtype)
            slots = column.cast(pl.Int64).to_numpy()  # small numbers need no hashing
        else:
            distinct = column.unique()
            slots = (
                column.replace_strict(distinct, np.arange(len(distinct))).cast(pl.Int64).to_numpy()
            )
        firsts = np.full(len(distinct), EVER)
        np.minimum.at(firsts, slots, times)
        rows = pl.DataFrame({"id": distinct, "time": firsts}).with_row_index("slot")
        rows = in_order_of_appearance(rows.filter(firsts < EVER), "id", "time")
        codes = np.empty(len(distinct), np.int32)
        codes[rows["slot"]] = np.arange(len(rows))
        return cls(rows["id"]), codes[slots]

    def __len__(self) -> int:
        return self._size

    @cached_property
    def _codes(self) -> dict[Id, int]:
        return dict(zip(self._values[: self._size].tolist(), range(self._size)))

    def find(self, ids: Sequence[Id]) -> np.ndarray:
        """The code of each id, however it is spelled, or UNKNOWN."""
        known = self._codes
        codes = np.fromiter(map(known.get, ids, repeat(UNKNOWN)), np.int32, len(ids))
        for row in (codes == UNKNOWN).nonzero()[0].tolist():
            codes[row] = next((known[s] for s in _spellings(ids[row]) if s in known), UNKNOWN)
        return codes

    def flags(self, codes: np.ndarray) -> np.ndarray:
        """For each id, whether its code is among these."""
        flags = np.zeros(self._size + 1, np.bool_)  # UNKNOWN falls on the spare last flag
        flags[codes] = True
        return flags[:-1]

    def add(self, column: pl.Series, times: np.ndarray) -> np.ndarray:
        """The column as codes, with new codes for the ids that are new."""
        ids = self._conformed(column).to_list()
        known = self._codes
        codes = np.fromiter(map(known.get, ids, repeat(UNKNOWN)), np.int32, len(ids))
        if len(rows := (codes == UNKNOWN).nonzero()[0]):
            fresh = [ids[row] for row in rows.tolist()]
            ordered = sorted(zip(times[rows].tolist(), map(len, map(str, fresh)), fresh))
            self._append(list(dict.fromkeys(id_ for *_, id_ in ordered)))
            codes[rows] = [known[id_] for id_ in fresh]
        return codes

    def decode(self, codes: np.ndarray, name: str = "") -> pl.Series:
        if len(codes) > self._size:
            return self.all(name).gather(codes)
        return self._series(name, self._values.take(codes))

    def all(self, name: str = "") -> pl.Series:
        return self._series(name, self._values[: self._size].copy())

    def echo(self, ids: Sequence[Id], codes: np.ndarray, name: str) -> pl.Series:
        """The ids that were asked about, spelled as in the log. Unknown ones stay as given."""
        if UNKNOWN not in codes.tolist():
            return self.decode(codes, name)
        spelled = [id_ if c == UNKNOWN else self._values[c] for id_, c in zip(ids, codes)]
        text = pl.Series(name, map(str, spelled), pl.String)
        return text.cast(self._type_holding(text))

    def _series(self, name: str, values: np.ndarray) -> pl.Series:
        if values.dtype == object:
            return pl.Series(name, values.tolist(), pl.String)
        return pl.Series(name, values)

    def _type_holding(self, column: pl.Series) -> pl.DataType:
        """The narrowest type that holds both these ids and the column's, each as written."""
        if self.dtype.is_integer():
            text = column.cast(pl.String)
            for dtype in (self.dtype, pl.Int64())[: 1 if self.dtype == pl.UInt64 else 2]:
                if column.cast(dtype, strict=False).cast(pl.String).equals(text):
                    return dtype
        return pl.String()

    def _conformed(self, column: pl.Series) -> pl.Series:
        """The column in the type of these ids, which is widened first if it must be."""
        if column.dtype == self.dtype:
            return column
        dtype = self._type_holding(column)
        if dtype != self.dtype:
            self._values, self.dtype = self.all().cast(dtype).to_numpy(writable=True), dtype
            self.__dict__.pop("_codes", None)
        return column.cast(dtype)

    def _append(self, ids: list[Id]) -> None:
        start, stop = self._size, self._size + len(ids)
        if stop > len(self._values):
            self._values = np.concatenate([self._values, np.zeros(stop, self._values.dtype)])
        self._values[start:stop] = ids
        self._codes.update(zip(ids, range(start, stop)))
        self._size = stop
