"""The wanted columns and rows of a source, before they are cleaned."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from nextwave.columns import AVAILABLE, ITEM, TAG, TIME, TITLE, USER
from nextwave.errors import NextwaveError
from nextwave.sources.conditions import parse_conditions
from nextwave.sources.ids import as_text, read_ids
from nextwave.sources.opening import open_table
from nextwave.sources.options import Options, asking, first_line, flag, quoted
from nextwave.sources.roles import CLOCK, choose, clock_column
from nextwave.sources.table import Table
from nextwave.sources.times import could_be_serial_dates, read_times

CANONICAL = {"user": USER, "item": ITEM, "time": TIME}
CANONICAL |= {"tag": TAG, "title": TITLE, "available": AVAILABLE}

log = logging.getLogger("nextwave")


@dataclass
class Selection:
    """Columns by role. Rows can be left out, and each still knows where it stood in the source."""

    table: Table
    options: Options
    columns: dict[str, pl.Series]
    kept: pl.Series | None = None  # the positions of the remaining rows, once some are left out

    def keep(self, mask: pl.Series) -> int:
        """Keep the marked rows, and return how many were not."""
        if dropped := len(mask) - int(mask.sum()):
            self.columns = {role: column.filter(mask) for role, column in self.columns.items()}
            self.kept = mask.arg_true() if self.kept is None else self.kept.filter(mask)
        return dropped

    def locate(self, mask: pl.Series) -> str:
        at = mask.arg_true()[0]
        return f"Row {self.table.first_row + (at if self.kept is None else self.kept[at]):,}"

    def clean_ids(self, *roles: str) -> int:
        """Clean these columns, and leave out and count the rows that lack one of them."""
        for role in roles:
            self.columns[role] = read_ids(self.columns[role], role, self.table.text, self.locate)
        if not any(self.columns[role].null_count() for role in roles):
            return 0
        if self.table.text:
            self.keep(~pl.select(pl.all_horizontal(map(_blank, self.columns.values()))).to_series())
        present = (self.columns[role].is_not_null() for role in roles)
        return self.keep(pl.select(pl.all_horizontal(present)).to_series())

    def clean_times(self, required: bool) -> int:
        """Read the times. Refuse those that cannot be read, or else leave out and count them."""
        raw = self.columns["time"]
        raw = as_text(raw) if raw.dtype == pl.Object else raw
        times = read_times(raw, self.options)
        if self.table.text and not self.options.time_format and could_be_serial_dates(times):
            if "date" not in raw.name.lower():
                problem = f"Times such as {times.max()!s} could be spreadsheet dates or steps."
                raise asking("time_format", problem, "Choose excel or steps")
            times = read_times(raw, replace(self.options, time_format="excel"))
        self.columns["time"] = times
        if not times.null_count():
            return 0
        bad = times.is_null() if required else times.is_null() & ~_blank(raw)
        if self.options.skip_bad_times or not bad.any():
            return self.keep(~bad)
        first, cure = raw.filter(bad).head(1), "Mend it"
        if first.dtype in (pl.Datetime, pl.Date) and not first.null_count():
            value = f"the time {first.to_physical()[0]}, as {first.dtype}, is in an impossible year"
        elif _blank(first)[0]:
            value = "the time is missing"
        else:
            value = f"the time {quoted(first.to_list()[0])} cannot be read"
            cure = f"Give its form with {flag('time_format')}"
        others = f" (and {rows(int(bad.sum()) - 1)} more)" * (bad.sum() > 1)
        raise NextwaveError(
            f"{self.locate(bad)}{others}: {value}. {cure}, "
            "or leave out such rows with --skip-bad-times (skip_bad_times=True).",
            raw.name,
        )

    def finish(self, left_out: dict[str, int]) -> pl.DataFrame:
        """The columns under their own names, with one warning for all that was left out."""
        result = pl.DataFrame({CANONICAL[role]: column for role, column in self.columns.items()})
        reasons = " and ".join(f"{rows(n)} {reason}" for reason, n in left_out.items() if n)
        if self.table.stored and result.is_empty():
            cause = f"it has only {reasons}" if reasons else "its rows are blank"
            raise NextwaveError(f"The source gives nothing: {cause}. Check the columns.")
        if reasons:
            log.warning("Left out %s.", reasons)
        return result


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
    selection = Selection(table, options, {role: frame[name] for role, name in chosen.items()})
    if clock:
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
    unwanted = selection.keep(wanted)
    if table.stored or any(name != CANONICAL[role] for role, name in chosen.items()):
        label = quoted if table.named else "column {}".format
        taken = [f"{label(name)} as the {role}" for role, name in chosen.items()]
        taken += [f"{quoted(clock)} as the time of day"] * bool(clock)
        unmet = f" Left out {rows(unwanted)} by the conditions." * bool(conditions)
        log.info("Took %s.%s", ", ".join(taken).replace("the available", "availability"), unmet)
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


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
