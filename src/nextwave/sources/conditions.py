"""Conditions on rows, such as "event=purchase" or "rating>=4"."""

import operator
import re
from dataclasses import dataclass, replace

import polars as pl

from nextwave.sources.ids import as_text, without_point_zero
from nextwave.sources.memory import EXACT_FLOATS
from nextwave.sources.options import Options, asking, listing, quoted
from nextwave.sources.table import find
from nextwave.sources.times import read_times, unless_dates

_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==|=|<|>)(?![<>=])(.*)", re.S)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NO_NUMBER = ["", "na", "n/a", "nan", "null", "none", "-", "\\n"]


@dataclass(frozen=True)
class Condition:
    column: str
    relation: str
    value: str

    def holds(self, rows: pl.DataFrame, options: Options) -> pl.Series:
        column = rows[self.column]
        if self.relation in _ORDERINGS:
            return _ORDERINGS[self.relation](*self._comparable(column, options)).fill_null(False)
        values = [value.strip().strip("'\"") for value in self.value.split("|")]
        return _is_among(column, values, options) != (self.relation == "!=")

    def unmet(self, rows: pl.DataFrame) -> str:
        seen = as_text(rows[self.column]).drop_nulls().unique(maintain_order=True).head(20)
        return f"Column {quoted(self.column)} holds {listing(seen) or 'nothing'}."

    def _comparable(self, column: pl.Series, options: Options) -> tuple[pl.Series, pl.Series]:
        typed, text = pl.Series([self.value.strip("'\"")]), as_text(column).str.strip_chars()
        if typed.cast(pl.Float64, strict=False).null_count() or column.dtype.is_temporal():
            cells, bound, kind = *_as_times(column, typed, options), "a date"
        else:
            cells, bound, kind = *_as_numbers(text, typed), "a number"
        if bound.null_count() or bound.dtype != cells.dtype:
            problem = f"Column {quoted(self.column)} cannot be compared with {quoted(self.value)}."
            raise asking("where", problem, "Give a number, or a date such as 2024-03-01,")
        unread = cells.is_null() & ~text.str.to_lowercase().is_in(
            [*_NO_NUMBER, self.column.lower()]
        )
        if unread.any():
            problem = f"{quoted(text.filter(unread)[0])} in {quoted(self.column)} is not {kind}."
            raise asking("where", problem, "Mend it, or change the condition given")
        return cells, bound


def parse_conditions(options: Options, names: list[str]) -> list[Condition]:
    conditions = []
    for text in [options.where] if isinstance(options.where, str) else options.where or ():
        if not (match := _CONDITION.fullmatch(str(text))):
            cure = "Give one such as 'event=purchase' or 'rating>=4'"
            raise asking("where", f"{quoted(text)} is not a condition.", cure)
        column, relation, value = map(str.strip, match.groups())
        conditions.append(Condition(find(column, names, "where"), relation, value))
    return conditions


def _is_among(column: pl.Series, values: list[str], options: Options) -> pl.Series:
    wanted = _spelling(pl.Series(values))
    if column.dtype == pl.Boolean:
        wanted = wanted.replace({"1": "true", "0": "false"})
    met = _spelling(as_text(column)).is_in(wanted.to_list())
    if column.dtype == pl.Datetime:  # an instant has many spellings
        for value in values:
            cells, bound = _as_times(column, pl.Series([value]), options)
            if bound.dtype == cells.dtype:
                met = met | (cells == bound).fill_null(False)
    return met


def _as_times(column: pl.Series, typed: pl.Series, options: Options) -> tuple[pl.Series, pl.Series]:
    """The cells as the log's times are read. The bound may be written like them, or plainly."""
    cells = read_times(column, options)
    if cells.dtype.is_numeric() and not (options.time_format or column.dtype.is_temporal()):
        cells = unless_dates(cells, column, options)
    if "%" in (options.time_format or "") and (bound := read_times(typed, options)).count():
        return cells, bound
    return cells, read_times(typed, replace(options, time_format=None))


def _as_numbers(text: pl.Series, typed: pl.Series) -> tuple[pl.Series, pl.Series]:
    pointed = text.str.replace(r"^(-?[0-9]+),([0-9]{1,2})$", "${1}.${2}")
    cells, bound = pointed.cast(pl.Float64, strict=False).fill_nan(None), typed.cast(pl.Float64)
    if abs(bound.item()) >= EXACT_FLOATS and (whole := typed.cast(pl.Int128, strict=False)).count():
        exact = pointed.cast(pl.Int128, strict=False)
        return exact.fill_null(cells.cast(pl.Int128, strict=False)), whole
    return cells, bound


def _spelling(text: pl.Series) -> pl.Series:
    """Text as it is compared: "Purchase" is "purchase", and "5.0" is "5"."""
    return without_point_zero(text.fill_null("").str.strip_chars().str.to_lowercase())
