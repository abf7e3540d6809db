"""Which column is what, by name and by content. Where two readings are possible, it asks."""

import re

import polars as pl

from nextwave.errors import NextwaveError
from nextwave.sources import names
from nextwave.sources.dates import look_like_dates
from nextwave.sources.ids import as_text
from nextwave.sources.names import best, key
from nextwave.sources.options import Options, asking, listing
from nextwave.sources.table import find

CLOCK = r"(?i)^(?:1899-12-3[01] )?([0-9]{1,2}:[0-9]{2}[0-9:.]*\s*(?:[ap]m)?)$"  # Excel adds 1899
_EPOCH = r"^([6-9][0-9]{8}|[12][0-9]{9})([0-9]{3}){0,3}(\.[0-9]+)?$"  # from 1989 to 2065
_COMPACT = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]([0-9]{4}|[0-9]{6})?(\.0+)?$"
_FRACTION = r"^-?[0-9]+\.[0-9]*[1-9]0*$"
_FEW_KINDS = 10  # a column with no more values than this holds ratings or kinds of event


def choose(sample: pl.DataFrame, named: bool, options: Options) -> dict[str, str]:
    """The column for each role. Only a role that may be absent is ever left out."""
    given = options.columns
    chosen = {role: find(c, sample.columns, role) for role, c in given.items() if c is not None}
    is_log = "user" in given
    if named:
        _by_name(sample, chosen, list(given), names.USUAL if is_log else names.OF_CATALOGUE)
    else:
        _by_position(sample, chosen, list(given))
    optional = set() if is_log else {"time", "available"}
    if "available" in chosen or sample.width == 1:
        optional.add("title")
    for role in given:
        if role not in chosen and role not in optional:
            raise _not_found(role, sample, named)
    if is_log and len(set(chosen.values())) < len(chosen):
        raise asking("item", "The user, the item and the time need a column each.", "Set them")
    return {role: chosen[role] for role in given if role in chosen}


def clock_column(sample: pl.DataFrame, day: str) -> str | None:
    """The time of day that goes with a column of days, such as "Time" beside "Date"."""
    wanted = re.sub("date|day", "time", key(day))
    beside = (n for n in sample.columns if n != day and key(n) in (wanted, "time", "timeofday"))
    return next((name for name in beside if _mostly(sample[name], CLOCK)), None)


def _by_name(sample: pl.DataFrame, chosen: dict[str, str], roles: list[str], usual: dict) -> None:
    for role in roles:
        if role not in chosen:
            free = [name for name in sample.columns if name not in chosen.values()]
            timed = role == "time"
            found = _time_by_name(sample, free) if timed else best(usual[role], free)
            _settle(chosen, role, found)


def _time_by_name(sample: pl.DataFrame, free: list[str]) -> list[str]:
    surest, sure, _ = names.USUAL["time"]
    free = [name for name in free if not names.NOT_THE_EVENT.search(key(name))]
    if found := best((surest,), free):
        return [name for name in found if not _mostly(sample[name], CLOCK)] or _dated(sample, free)
    timelike = [name for name in free if names.TIMELIKE.fullmatch(key(name))]
    dated = _dated(sample, free) + _counted(sample, timelike)
    dated = [name for name in dated if not names.BOOKKEEPING.search(key(name))] or dated
    if dated:
        return best((sure,), dated) or dated
    unnamed = _counted(sample, [n for n in free if not names.IDLIKE.fullmatch(key(n))])
    return best(names.USUAL["time"], free) or unnamed or best((".+edat|.*(date|stamp)",), free)


def _by_position(sample: pl.DataFrame, chosen: dict[str, str], roles: list[str]) -> None:
    """Without a header, the time is known by its look, and the rest come in their usual order."""
    free = [name for name in sample.columns if name not in chosen.values()]
    if "time" in roles and "time" not in chosen:
        later = free if "user" in roles else free[2:]
        found = _dated(sample, later) or _counted(sample, later)
        if not found and "user" in roles and sample.width == 3 and _rises(sample["3"]):
            found = ["3"]
        _settle(chosen, "time", found)
    free = [name for name in free if name not in chosen.values()]
    wanted = [role for role in roles if role not in (*chosen, "time", "available")]
    if wanted == ["item", "tag"] and len(free) == 3:  # user, item, tag; or item, title, tags
        free = free[1:] if "time" in chosen else free[::2]
    elif "tag" in wanted and len(free) > len(wanted):
        raise _not_found("tag", sample, named=False)
    elif wanted == ["user", "item"] and len(free) > 2:
        users, items, *others = (sample[name].n_unique() for name in free)
        if items <= _FEW_KINDS < max(others):
            raise _not_found("item", sample, named=False)
        if users == len(sample) > _FEW_KINDS**2 and _rises(sample[free[0]]):  # row numbers
            raise _not_found("user", sample, named=False)
    for role, name in zip(wanted, free):
        if role in ("user", "item") and _mostly(sample[name], _FRACTION):  # a price or a latitude
            raise _not_found(role, sample, named=False)
        chosen[role] = name


def _settle(chosen: dict[str, str], role: str, found: list[str]) -> None:
    if len(found) > 1:
        raise asking(role, f"The columns {listing(found)} could each be the {role}.")
    if found:
        chosen[role] = found[0]


def _not_found(role: str, sample: pl.DataFrame, named: bool) -> NextwaveError:
    if sample.width == 1 and role != "title":
        first = listing(sample.columns if named else sample.row(0))
        problem = f"Only one column was found, which starts with {first}."
        return asking("separator", problem, "Say what separates the cells")
    if named:
        problem = f"No {role} column was found among {listing(sample.columns)}."
        return asking(role, problem, "Add one, or name it")
    problem = f"There is no header, and the {role} is not clear in {listing(sample.row(0))}."
    return asking(role, problem, "Give its position, from 1,")


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Datetime, pl.Date):
        return pl.Series(dtype=pl.String)
    cells = as_text(column).drop_nulls().str.strip_chars()
    return cells.filter(cells != "")


def _mostly(column: pl.Series, pattern: str) -> bool:
    return _most(_cells(column).str.contains(pattern))


def _most(marks: pl.Series) -> bool:
    return 2 * marks.sum() >= len(marks) > 0


def _dated(sample: pl.DataFrame, among: list[str]) -> list[str]:
    """The columns of dates."""
    among = [n for n in among if not sample[n].dtype.is_numeric() and not _mostly(sample[n], CLOCK)]
    return [
        name
        for name in among
        if sample[name].dtype in (pl.Datetime, pl.Date)
        or _most(look_like_dates(_cells(sample[name])))
    ]


def _counted(sample: pl.DataFrame, among: list[str]) -> list[str]:
    """The columns of numbers that could be dates."""
    return [name for name in among if _mostly(sample[name], f"{_EPOCH}|{_COMPACT}")]


def _rises(column: pl.Series) -> bool:
    """Steps rise from row to row, and ratings and counts do not."""
    numbers = _cells(column).cast(pl.Float64, strict=False)
    return not numbers.null_count() and numbers.is_sorted() and numbers.n_unique() > 1
