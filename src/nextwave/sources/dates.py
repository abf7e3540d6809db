"""Dates written as text."""

import re
from datetime import date

import polars as pl

from nextwave.sources.options import asking, first_line, quoted

INSTANT = pl.Datetime("us", "UTC")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[-+][\d:]+)?)?")
_BASIC_ISO = r"^([0-9]{4})([0-9]{2})([0-9]{2})[T_ ]([0-9]{2})([0-9]{2})"
_PARTS = r"""(?ix)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?
    (?P<day>.+?)
    (?:
        (?:[T_:]|,?\s+(?:at\s+)?) (?P<hour>[0-9]{1,2}) : (?P<minute>[0-5][0-9])
        (?: : (?P<second>(?:[0-5][0-9]|60)(?:[.,][0-9]+)?) )?
        \s* (?:(?P<half>[ap])\.?m\.?)?
        \s* (?P<utc>Z|UTC|GMT)?
        (?: (?P<sign>[-+]) (?P<hours>[01]?[0-9]) (?: :? (?P<minutes>[0-5][0-9]) )? )?
        (?: \s+UTC | \s*\([^)]*\) | \[[^\]]*\] )?
        (?P<year>\s[0-9]{4})?
    )?$"""
# Days are matched with every run of punctuation turned into one space.
_PLAIN_DAYS = ("%Y %m %d", "%d %B %Y", "%B %d %Y", "%Y %B %d", "%d %B %y", "%B %d %y")
_ORDERS = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))


def in_zone(times: pl.Series, timezone: str | None) -> pl.Series:
    """Dates or datetimes as instants. Those without a zone are in `timezone`, or else in UTC."""
    if not timezone or getattr(times.dtype, "time_zone", None):
        return times.cast(INSTANT, strict=False)
    local = times.cast(pl.Datetime("us"), strict=False)
    try:
        # When clocks go back, take the first 02:30. When they skip it, take 03:30.
        exact, later = (
            each.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
            for each in (local, local.dt.offset_by("1h"))
        )
    except pl.exceptions.PolarsError:
        cure = "Name one such as Europe/Paris"
        raise asking("timezone", f"{quoted(timezone)} is not a time zone.", cure) from None
    return exact.fill_null(later).cast(INSTANT)


def parse_dates(text: pl.Series, pattern: str | None, timezone: str | None) -> pl.Series:
    """Parse in one quick pass where one pattern fits, and take apart whatever is left."""
    if pattern and re.fullmatch("(%[YymdHMS])+", pattern):  # as a number, it lost its first zero
        text = text.str.zfill(len(pattern) + 2 * ("%Y" in pattern))
        if pattern.endswith("%H"):  # Polars reads no hour without its minute
            text, pattern = text + "00", pattern + "%M"
    if quick := pattern or _iso_pattern(text[0] or ""):
        times = in_zone(_strptime(text, quick), None if quick.endswith("%SZ") else timezone)
    else:
        times = pl.Series(dtype=INSTANT).extend_constant(None, len(text))
    if times.null_count() == text.null_count():
        return times
    left = (times.is_null() & text.is_not_null()).arg_true()
    return times.scatter(left, _piecewise(text.gather(left), pattern, timezone))


def look_like_dates(text: pl.Series) -> pl.Series:
    days = _days(_parts(text))
    return _as_days(days, _PLAIN_DAYS + sum(_ORDERS, ())).is_not_null()


def _iso_pattern(example: str) -> str | None:
    if not (match := _ISO.fullmatch(example)):
        return None
    joint, seconds, fraction, zone = match.groups()
    if not joint:
        return "%Y-%m-%d"
    clock = "%H:%M" + ":%S" * bool(seconds) + "%.f" * bool(fraction)
    literal = zone == "Z" and clock.endswith("%S")  # several times quicker than reading an offset
    return f"%Y-%m-%d{joint}{clock}{'Z' if literal else '%#z' * bool(zone)}"


def _strptime(text: pl.Series, pattern: str) -> pl.Series:
    chrono = pattern.replace(".%f", "%.f").replace("%z", "%#z")  # Python's spelling of both
    parsed = pl.first().str.to_datetime(chrono, time_unit="us", strict=False, cache=False)
    try:
        if "%" in pattern:
            return text.to_frame("text").lazy().select(parsed).collect().to_series()
        reason = "it has no % field"
    except pl.exceptions.PolarsError as error:
        reason = first_line(error)
    problem = f"{quoted(pattern)} is not a time format: {reason}."
    raise asking(
        "time_format", problem, "Give one such as '%d/%m/%Y %H:%M', or s, ms, excel or steps,"
    )


def _parts(text: pl.Series) -> pl.DataFrame:
    tidy = pl.first().str.strip_chars().str.replace_all(r"\s\s+|[^\S ]", " ")
    parts = tidy.str.replace(_BASIC_ISO, "$1-$2-$3 $4:$5:").str.extract_groups(_PARTS)
    return text.to_frame("text").lazy().select(parts).unnest("text").collect()


def _days(parts: pl.DataFrame) -> pl.Series:
    return parts["day"] + parts["year"].fill_null("")


def _piecewise(text: pl.Series, pattern: str | None, timezone: str | None) -> pl.Series:
    parts = _parts(text)
    days = _days(parts)
    distinct = days.unique(maintain_order=True)
    if pattern:  # its date says which number is the month, whatever form the time of day takes
        day_pattern = re.split(r"[T ,]*%[HIT]", pattern)[0]
        read = distinct.str.to_date(day_pattern or pattern, strict=False)
    else:
        read = _read_days(distinct)
    number = {
        name: pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    }
    hour, half = number["hour"], pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (half == "p"))
    )
    east = (number["hours"] * 60 + number["minutes"]) * (1 - 2 * pl.col("sign").eq_missing("-"))
    seconds = (hour * 60 + number["minute"] - east) * 60 + number["second"]
    since_midnight = (seconds * 10**6).round().cast(pl.Int64).cast(pl.Duration("us"))
    midnight = days.replace_strict(distinct, read, return_dtype=pl.Date).cast(pl.Datetime("us"))
    times = midnight + parts.select(since_midnight).to_series()
    zoned = parts["utc"].is_not_null() | parts["sign"].is_not_null()
    return times.cast(INSTANT).zip_with(zoned, in_zone(times, timezone))


def _read_days(days: pl.Series) -> pl.Series:
    """Read distinct days. Whether 03/04 is in March is settled by the others, or else asked."""
    plain = _as_days(days, _PLAIN_DAYS)
    day_first, month_first, year_first = (_as_days(days, order) for order in _ORDERS)
    readings = {"%d{0}%m{0}{1}": day_first, "%m{0}%d{0}{1}": month_first}
    if not (year_first > date.today()).any():
        readings["%y{0}%m{0}%d"] = year_first
    most = max(reading.count() for reading in readings.values())
    (order, chosen), *rivals = ((o, r) for o, r in readings.items() if r.count() == most)
    for rival_order, rival in rivals:
        if (differs := chosen.ne_missing(rival)).any():
            example = days.filter(differs)[0]
            joint = re.sub(r"\d", "", example)[0]
            year = "%Y" if re.search(r"\d{4}", example) else "%y"
            one, other = (repr(each.format(joint, year)) for each in (order, rival_order))
            problem = f"The order of day and month in {quoted(example)} is ambiguous."
            raise asking("time_format", problem, f"Choose {one} or {other}")
    return plain.fill_null(chosen)


def _as_days(days: pl.Series, patterns: tuple[str, ...]) -> pl.Series:
    """Each day by the first pattern that fits it."""
    words = (
        pl.first()
        .str.replace(r"(?i)([0-9])(st|nd|rd|th)\b", "${1}")
        .str.replace(r"(?i)\bsept\b", "sep")
        .str.replace_all(r"[-/., 年月日]+", " ")
        .str.strip_chars()
        .str.replace(r"^[0-9]+( [0-9]+)?$", "")  # a space in a pattern also matches nothing
    )
    readings = (pl.first().str.to_date(pattern, strict=False) for pattern in patterns)
    long_years = (pl.when(day.dt.year().is_between(1000, 9999)).then(day) for day in readings)
    return days.to_frame("day").select(words).select(pl.coalesce(long_years)).to_series()
