"""The wanted columns and rows of a source, before they are cleaned."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.errors import NextwaveError
from nextwave.sources.conditions import parse_conditions
from nextwave.sources.ids import as_text, read_ids
from nextwave.sources.opening import open_table
from nextwave.sources.options import Options, asking, first_line, flag, quoted, row_count
from nextwave.sources.roles import CLOCK, choose, clock_column
from nextwave.sources.table import Table
from nextwave.sources.times import read_times, unless_dates

CANONICAL = {"user": USER, "item": ITEM, "time": TIME}
CANONICAL |= {"tag": TAG, "title": TITLE, "available": AVAILABLE}

_UNWANTED = "by the conditions"

log = logging.getLogger("nextwave")


@dataclass
class Selection:
    """Columns by role. Rows can be left out, and each still knows where it stood in the source."""

    table: Table
    options: Options
    columns: dict[str, pl.Series]
    taken: dict[str, str] = field(default_factory=dict)  # each role's column in the source
    left_out: Counter[str] = field(default_factory=Counter)  # rows, by the reason
    kept: pl.Series | None = None  # the positions of the remaining rows, once some are left out

    def keep(self, mask: pl.Series, reason: str | None = None) -> None:
        """Keep the marked rows. The others are counted, if there is a reason to tell."""
        if dropped := len(mask) - int(mask.sum()):
            self.columns = {role: column.filter(mask) for role, column in self.columns.items()}
            self.kept = mask.arg_true() if self.kept is None else self.kept.filter(mask)
            if reason:
                self.left_out[reason] += dropped

    def locate(self, mask: pl.Series) -> str:
        at = mask.arg_true()[0]
        return self.table.place(at if self.kept is None else self.kept[at])

    def clean_ids(self, *roles: str) -> None:
        """Clean these columns, and leave out the rows that lack one of them."""
        for role in roles:
            self.columns[role] = read_ids(self.columns[role], role, self.table.text, self.locate)
        if not any(self.columns[role].null_count() for role in roles):
            return
        if self.table.text:
            self.keep(~pl.select(pl.all_horizontal(map(_blank, self.columns.values()))).to_series())
        present = pl.all_horizontal(self.columns[role].is_not_null() for role in roles)
        self.keep(pl.select(present).to_series(), "with no " + " or no ".join(roles))

    def clean_times(self, required: bool) -> None:
        """Read the times. Refuse those that cannot be read, or else leave out and count them."""
        raw = self.columns["time"]
        raw = as_text(raw) if raw.dtype == pl.Object else raw
        times = read_times(raw, self.options)
        if self.table.text and times.dtype.is_numeric() and not self.options.time_format:
            times = unless_dates(times, raw, self.options)
        self.columns["time"] = times
        if not times.null_count():
            return
        bad = times.is_null() if required else times.is_null() & ~_blank(raw)
        if self.options.skip_bad_times or not bad.any():
            self.keep(~bad, "whose time cannot be read")
            return
        first, cure = raw.filter(bad).head(1), "Mend it"
        if first.dtype in (pl.Datetime, pl.Date) and not first.null_count():
            value = f"the time {first.to_physical()[0]}, as {first.dtype}, is in an impossible year"
        elif _blank(first)[0]:
            value = "the time is missing"
        else:
            value = f"the time {quoted(first.to_list()[0])} cannot be read"
            cure = f"Give its form with {flag('time_format')}"
        more = 0 if self.table.origins else int(bad.sum()) - 1  # a piece cannot count for its log
        others = f" (and {row_count(more)} more)" * bool(more)
        raise NextwaveError(
            f"{self.locate(bad)}{others}: {value}. {cure}, "
            "or leave out such rows with --skip-bad-times (skip_bad_times=True).",
            raw.name,
        )

    def frame(self) -> pl.DataFrame:
        """The columns under their own names."""
        result = pl.DataFrame({CANONICAL[role]: column for role, column in self.columns.items()})
        if self.table.stored and result.is_empty():
            cause = f"it has only {flaws}" if (flaws := self._flaws()) else "its rows are blank"
            raise NextwaveError(f"The source gives nothing: {cause}. Check the columns.")
        return result

    def announce(self) -> None:
        """Say what was taken for what, unless there was nothing to choose."""
        table, taken = self.table, self.taken.items()
        if table.stored or table.origins or any(CANONICAL.get(r) != name for r, name in taken):
            label = quoted if table.named else "column {}".format
            roles = ", ".join(f"{label(name)} as the {role}" for role, name in taken)
            roles = roles.replace("the available", "availability")
            unmet = f" Left out {row_count(self.left_out[_UNWANTED])} {_UNWANTED}."
            source = table.name and f" from {table.name}:"
            log.info("Took%s %s.%s", source, roles, unmet * bool(self.options.where))

    def warn(self) -> None:
        """One warning for all the flawed rows."""
        if flaws := self._flaws():
            log.warning("Left out %s%s.", flaws, self.table.name and f" in {self.table.name}")

    def _flaws(self) -> str:
        counts = self.left_out.items()
        return " and ".join(
            f"{row_count(n)} {reason}" for reason, n in counts if reason != _UNWANTED
        )


def select(source: Any, options: Options) -> Selection:
    try:
        return _select(source, options)
    except pl.exceptions.PolarsError as error:
        raise NextwaveError(f"The source cannot be read: {first_line(error)}.") from None


def _select(source: Any, options: Options) -> Selection:
    table = open_table(source, options, [CANONICAL[role] for role in options.columns])
    sample = table.sample()
    if sample.is_empty():
        return _nothing(table, sample, options)
    chosen = choose(sample, table.named, options)
    conditions = parse_conditions(options, sample.columns)
    clock = clock_column(sample, chosen["time"]) if "time" in chosen else None
    needed = {*chosen.values(), *(condition.column for condition in conditions), clock}
    frame = table.rows.select(pl.selectors.by_name(*filter(None, needed))).collect()
    selection = Selection(
        table, options, {r: frame[name] for r, name in chosen.items()}, {**chosen}
    )
    if clock:
        selection.taken["time of day"] = clock
        selection.columns["time"] = _with_clock(frame[chosen["time"]], frame[clock])
    wanted = pl.repeat(True, frame.height, eager=True)
    if table.text and table.named:  # files that were joined repeat their header
        again = (frame[n].eq_missing(n) for n in chosen.values() if frame[n].dtype == pl.String)
        wanted = wanted & ~pl.select(pl.all_horizontal(wanted, *again)).to_series()
    for condition in conditions:
        wanted = wanted & condition.holds(frame, options)
        if table.stored and not wanted.any():
            problem = f"No row meets the conditions. {condition.unmet(frame)}"
            raise asking("where", problem, "Change what is given")
    selection.keep(wanted, _UNWANTED if conditions else None)
    return selection


def _nothing(table: Table, sample: pl.DataFrame, options: Options) -> Selection:
    """An empty selection, whose ids keep their types if their columns can be told."""
    if table.stored:
        what = "has a header but no rows" if table.named and sample.width else "is empty"
        raise NextwaveError(f"The source {what}. Check the export.")
    chosen = {role: str(given or CANONICAL[role]) for role, given in options.columns.items()}
    blank = pl.Series(dtype=pl.String)
    columns = {role: sample.get_column(name, default=blank) for role, name in chosen.items()}
    return Selection(replace(table, text=False), options, columns)


def _with_clock(days: pl.Series, clocks: pl.Series) -> pl.Series:
    text = as_text(days).str.strip_chars().str.replace(r"[ T]00:00:00(\.0+)?$", "")
    clock = as_text(clocks).str.strip_chars().str.replace(CLOCK, "${1}").fill_null("")
    return text.zip_with(text.str.contains(":") | (clock == ""), text + " " + clock)


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().fill_null("") == ""
    return (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
