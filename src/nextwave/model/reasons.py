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
ONWARD = 0.25  # unless this share of those with both items took them in order, no order is told


class Reason(NamedTuple):
    signal: str
    weight: float
    reason: str
    how_many: int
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
        log.ids[ITEMS].decode(np.array([item if v is None else v for v in vias]), "via"),
        pl.Series("count", counts),
        log.clock.decode_lengths(np.array(delays), "delay"),
    ]
    named = pl.Series([via is not None for via in vias])
    return pl.DataFrame(columns).with_columns(pl.when(named).then("via").alias("via"))


def _chain(log: Log, weights: dict[int, float], item: int, moment: Moment) -> Iterator[Reason]:
    helpful = [via for via in weights if weights[via] > 0 and via != item]
    vias = sorted(helpful, key=lambda via: -weights[via])[:VIAS]
    firsts, seconds = np.array(vias, np.int32), np.full(len(vias), item, np.int32)
    counts, delays = passages(log.views[USERS], firsts, seconds, moment.before)
    for via, count, delay in zip(vias, counts.tolist(), delays):
        theirs, own = (_trace(log, ITEMS, each, moment) for each in (via, item))
        both, name = int(np.isin(theirs, own).sum()), _title(log, via)
        if count and count >= ONWARD * both:
            within = f"{'typically ' * (count > 1)}within {log.clock.spoken(delay)}"
            words = f"{_people(count)} went from {name} to this, {within}"
            yield Reason("chain", weights[via], words, count, via, delay)
        elif both:
            words = f"{_people(both)} adopted both {name} and this"
            yield Reason("chain", weights[via], words, both, via)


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
        alike = "a similar history" if count == 1 else "similar histories"
        words = f"{_people(count)} with {alike} adopted this ({least:,}+ items in common)"
        yield Reason("kin", weight, words, count)


def _topic(log: Log, weight: float, user: int, item: int, moment: Moment) -> Iterator[Reason]:
    """The tag that the history shares with the item most often, for how common it is."""
    tags, history = log.catalogue.tags, _trace(log, USERS, user, moment)
    tags, history = tags.filter(pl.col(TIME) < moment.before), history[history != item]
    own = tags.filter(pl.col(ITEM) == _names(log, np.array([item]))[0])[TAG]
    places = pl.DataFrame({ITEM: _names(log, history)}).with_row_index("place")
    rows = tags.filter(pl.col(TAG).is_in(own.implode())).join(places, ITEM, "left")
    count = pl.col("place").count()
    found = rows.group_by(TAG).agg(pl.max("place"), count=count, lift=count / pl.len().sqrt())
    for tag, newest, matches, _ in found.drop_nulls().sort("lift", TAG).tail(1).rows():
        via, more = int(history[newest]), f" and {matches - 1:,} more" * (matches > 1)
        yield Reason("tag", weight, f"tagged “{tag}”, like {_title(log, via)}{more}", matches, via)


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


def _names(log: Log, items: np.ndarray) -> pl.Series:
    return log.ids[ITEMS].decode(items).cast(pl.String)


def _title(log: Log, item: int) -> str:
    name = _names(log, np.array([item]))[0]
    return f"“{log.catalogue.titles.get(name, name)}”"


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
