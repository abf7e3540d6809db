"""The terms of a score in words, with counts that can be checked against the log."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from nextwave.columns import ITEM, ITEMS, TAG, TIME, USERS
from nextwave.errors import NextwaveError
from nextwave.events.ids import Id
from nextwave.flow.terms import terms
from nextwave.model.browsing import code_of
from nextwave.model.fitted import Fitted
from nextwave.traces.log import Log
from nextwave.traces.passages import passages
from nextwave.traces.rows import Moment, trace_of

VIAS = 5  # adoptions named at most
LEAST_SHARE = 0.02  # of the case, that a reason must make to be given
CROWD = 3  # the fewest people who are spoken of as close to a user, or as a rise
RISE = 1.5


class Reason(NamedTuple):
    signal: str
    weight: float
    reason: str
    count: int
    via: int | None = None
    delay: float = np.nan


def explain(fitted: Fitted, user_id: Id, item_id: Id, moment: Moment) -> pl.DataFrame:
    flow, log = fitted.flow, fitted.log
    user, item = code_of(log, USERS, user_id), code_of(log, ITEMS, item_id)
    if not len(_trace(log, ITEMS, item, moment)):
        raise NextwaveError(f"Nobody had adopted {item_id!r}, so it has no score.", ITEM)
    found = terms(flow, user, item, moment)
    reasons = [
        *_chain(log, found.chain, item, moment),
        *(_kin(log, found.kin, user, item, moment) if found.kin > 0 else ()),
        *(_topic(log, found.topic, user, item, moment) if found.topic > 0 else ()),
    ]
    if found.momentum > 0 or not reasons:
        reasons.append(_momentum(log, max(found.momentum, 1e-9), item, moment))
    least = LEAST_SHARE * sum(reason.weight for reason in reasons)
    reasons = sorted((r for r in reasons if r.weight >= least), key=lambda r: -r.weight)
    signals, weights, words, counts, vias, delays = zip(*reasons)
    columns = [
        pl.Series("reason", words),
        pl.Series("weight", weights) / sum(weights),
        pl.Series("signal", signals),
        log.ids[ITEMS].all("via").gather(pl.Series(vias, dtype=pl.Int64)),
        pl.Series("count", counts),
        log.clock.decode_lengths(np.array(delays), "delay"),
    ]
    return pl.DataFrame(columns)


def _chain(log: Log, weights: dict[int, float], item: int, moment: Moment) -> Iterator[Reason]:
    vias = sorted((via for via in weights if weights[via] > 0), key=lambda via: -weights[via])[
        :VIAS
    ]
    firsts, seconds = np.array(vias, np.int32), np.full(len(vias), item, np.int32)
    counts, delays = passages(log.views[USERS], firsts, seconds, moment.before)
    for via, name, count, delay in zip(vias, _names(log, firsts), counts.tolist(), delays):
        name = f"“{log.catalogue.titles.get(name, name)}”"
        if count:
            within = f"{'typically ' * (count > 1)}within {log.clock.spoken(delay)}"
            words = f"{_people(count)} went from {name} to this, {within}"
            yield Reason("chain", weights[via], words, count, via, delay)
        else:
            both = len(np.intersect1d(*(_trace(log, ITEMS, i, moment) for i in (via, item))))
            yield Reason(
                "chain", weights[via], f"{_people(both)} adopted both {name} and this", both, via
            )


def _kin(log: Log, weight: float, user: int, item: int, moment: Moment) -> Iterator[Reason]:
    """Other users go unnamed, because reasons are shown to the user."""
    shared = np.zeros(len(log.ids[USERS]), np.int32)
    for own in _trace(log, USERS, user, moment):
        shared[_trace(log, ITEMS, own, moment)] += own != item
    shared[user] = 0
    closest = np.sort(shared[_trace(log, ITEMS, item, moment)])[::-1]
    if len(closest := closest[closest > 0]):
        least = int(closest[:CROWD][-1])
        count = int((closest >= least).sum())
        items = "an item" if least == 1 else f"{least:,} or more items"
        yield Reason("kin", weight, f"{_people(count)} with {items} in common adopted this", count)


def _topic(log: Log, weight: float, user: int, item: int, moment: Moment) -> Iterator[Reason]:
    tags, history = (
        log.catalogue.tags.filter(pl.col(TIME) < moment.before),
        _trace(log, USERS, user, moment),
    )
    own = tags.filter(pl.col(ITEM).is_in(_names(log, np.array([item]))))[TAG]
    rows = tags.filter(pl.col(TAG).is_in(own.implode()))
    matches = pl.col(ITEM).is_in(_names(log, history[history != item])).sum()
    found = rows.group_by(TAG).agg(count=matches, lift=matches / pl.len().sqrt())
    for tag, count, _ in found.filter(pl.col("count") > 0).sort("lift", TAG).tail(1).rows():
        words = f"tagged “{tag}”, like {count:,} earlier adoption{'s' * (count > 1)}"
        yield Reason("tag", weight, words, count)


def _momentum(log: Log, weight: float, item: int, moment: Moment) -> Reason:
    times = trace_of(log.views[ITEMS].askers, item, moment.before)["time"]
    period = log.usual_period(moment)
    before, count = np.diff(times.searchsorted(moment.end - period * np.arange(2, -1, -1))).tolist()
    span = log.clock.spoken(period).removeprefix("1 ")
    lately = f"{_people(count)} adopted it in the last {span}"
    if count >= max(CROWD, RISE * before):
        words = f"rising: {lately}, up from {before:,} in the {span} before"
    elif count:
        words = lately
    else:
        count, words = len(times), f"{_people(len(times))} adopted it so far"
    return Reason("momentum", weight, words, count)


def _trace(log: Log, side: int, state: int, moment: Moment) -> np.ndarray:
    return trace_of(log.views[side].askers, state, moment.before)["other"]


def _names(log: Log, items: np.ndarray) -> list[str]:
    return log.ids[ITEMS].decode(items).cast(pl.String).to_list()


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
