"""Looking things up in the log itself, with no prediction."""

from typing import Any

import numpy as np
import polars as pl

from nextwave.columns import ID_OF_SIDE, ITEM, ITEMS, TAG, TIME, TITLE, USERS
from nextwave.events.clock import Instant
from nextwave.events.ids import Id, listed
from nextwave.model.answers import titled
from nextwave.model.filters import check_count, moment_of
from nextwave.model.fitted import Fitted
from nextwave.traces.log import Adoptions, Log
from nextwave.traces.rows import Moment, trace_of


def code_of(log: Log, side: int, id_: Id) -> int:
    return int(log.ids[side].find(listed([id_], ID_OF_SIDE[side]))[0])


def adoptions(log: Log, user: Id | None, item: Id | None, moment: Moment) -> pl.DataFrame:
    """In time order: the adoptions of a user, of an item, of the pair, or all."""
    side, id_ = (ITEMS, item) if user is None else (USERS, user)
    if id_ is None:
        found = log.adoptions(moment.before)
    else:
        code = code_of(log, side, id_)
        entries = trace_of(log.views[side].askers, code, moment.before)
        if side == USERS and item is not None:
            entries = entries[entries["other"] == code_of(log, ITEMS, item)]
        codes = {side: np.full(len(entries), code), 1 - side: entries["other"].copy()}
        found = Adoptions(codes[USERS], codes[ITEMS], entries["time"].copy())
    return titled(log, log.frame(found).sort(TIME, maintain_order=True).get_columns(), ITEM)


def activity(
    log: Log, item: Id | None, bins: int, since: Instant | None, moment: Moment
) -> pl.DataFrame:
    """Adoptions in equal periods up to a moment, each row named by its period's start."""
    check_count("bins", bins)
    times, end = log.times, moment.end
    start = min(log.start if since is None else log.clock.instant(since, "since"), end)
    if item is not None:
        times = trace_of(log.views[ITEMS].askers, code_of(log, ITEMS, item), end)["time"]
    edges = np.array([start + (end - start) * edge // bins for edge in range(bins + 1)])
    counts = pl.Series("adoptions", np.diff(times.searchsorted(edges)))
    return pl.DataFrame([log.clock.decode(edges[:-1], TIME), counts])


def search(log: Log, text: str, k: int, at: Instant | None) -> pl.DataFrame:
    """Users and items whose id or title holds `text`: exact ids first, then the most active."""
    check_count("k", k)
    text, sides, moment = text.strip().lower(), [], moment_of(log, at)
    for side, kind in ((ITEMS, "item"), (USERS, "user")):
        ids, counts = log.ids[side].all("id").cast(pl.String), log.lengths(side, moment.before)
        rows = ids.to_frame().select(kind=pl.lit(kind), id="id", adoptions=counts)
        titles = log.catalogue.items.select(ITEM, TITLE)
        titles = titles if side == ITEMS else titles.clear()
        sides.append(rows.join(titles.rename({ITEM: "id"}), "id", "left", maintain_order="left"))
    holds = pl.col("id", TITLE).str.to_lowercase().str.contains(text, literal=True)
    found = pl.concat(sides).filter(pl.any_horizontal(holds), pl.col("adoptions") > 0)
    exact = pl.col("id").str.to_lowercase() == text
    return found.sort(exact, "adoptions", descending=True, maintain_order=True).head(k)


def summary(fitted: Fitted, moment: Moment) -> dict[str, Any]:
    log = fitted.log
    period = log.clock.decode_lengths(np.array([float(log.usual_period(moment))]))[0]
    users, items = (log.lengths(side, moment.before) for side in (USERS, ITEMS))
    start, now = log.clock.decode(np.array([log.start, moment.now]))
    return {
        "adoptions": int(users.sum()),
        "users": int(np.count_nonzero(users)),
        "items": int(np.count_nonzero(items)),
        "tags": log.catalogue.tags.filter(pl.col(TIME) < moment.before)[TAG].n_unique(),
        "start": start if len(log) else None,
        "now": now if len(log) else None,
        "horizon": fitted.settings.horizon or period,
    }
