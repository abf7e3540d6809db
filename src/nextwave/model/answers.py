"""From rankings in codes to tables in ids."""

from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from nextwave import limits
from nextwave.columns import ID_OF_SIDE, ITEM, ITEMS, TITLE, USERS
from nextwave.errors import NextwaveError
from nextwave.events.ids import listed
from nextwave.model.filters import Filters, ask_for
from nextwave.model.fitted import Fitted
from nextwave.traces.log import Log
from nextwave.traces.passages import passages
from nextwave.traces.ranking import NONE, Ask, Ranking, rising, top_up
from nextwave.traces.rows import Moment, Rows, guest_rows, mark_strangers, trace_of

SHORT = 100  # rows
LINK_COLUMNS = {
    (ITEMS, True): ("next_item_id", "people"),
    (ITEMS, False): ("previous_item_id", "people"),
    (USERS, True): ("follower_id", "items"),
    (USERS, False): ("leader_id", "items"),
}


def ranked(
    fitted: Fitted, side: int, ids: Any, k: int, keep_seen: bool, filters: Filters
) -> pl.DataFrame:
    """The other side, ranked for askers on `side`."""
    log = fitted.log
    ask = ask_for(log, 1 - side, k, filters, keep_seen)
    askers, names = _askers(log, side, ids, ask)
    ranking = fitted.method.rank(side, askers, ask)
    histories = log.views[side].askers
    rows, columns = _filled(log, 1 - side, ranking, histories, askers, ask)
    return titled(log, [_spread(names, rows), *columns], ITEM if side == USERS else None)


def for_guest(fitted: Fitted, items: Any, k: int, keep: bool, filters: Filters) -> pl.DataFrame:
    log = fitted.log
    ask = ask_for(log, ITEMS, k, filters, keep)
    codes = log.ids[ITEMS].find(listed(items, "items")).tolist()
    adopters = log.views[ITEMS].askers
    known = [c for c in dict.fromkeys(codes) if len(trace_of(adopters, c, ask.moment.before))]
    history, askers = guest_rows(known, ask.moment), np.zeros(1, np.int32)
    ranking = fitted.flow.rank(USERS, askers, ask, guests=history)
    return titled(log, _filled(log, ITEMS, ranking, history, askers, ask)[1], ITEM)


def linked(
    fitted: Fitted, side: int, forward: bool, ids: Any, k: int, filters: Filters
) -> pl.DataFrame:
    """The states that come after, or before, these in the chain over `side`."""
    log, (name, count_name) = fitted.log, LINK_COLUMNS[side, forward]
    ask = ask_for(log, side, k, filters)
    states, names = _askers(log, side, ids, ask)
    rows, others, scores, ranks = _flat(fitted.method.links(side, states, forward, ask))
    firsts, seconds = (states[rows], others) if forward else (others, states[rows])
    counts, delays = passages(log.views[1 - side], firsts, seconds, ask.moment.before)
    columns = [
        _spread(names, rows),
        log.ids[side].decode(others, name),
        pl.Series("score", scores),
        pl.Series("rank", ranks),
        log.clock.decode_lengths(delays, "delay"),
        pl.Series(count_name, counts),
    ]
    return titled(log, columns, name if side == ITEMS else None)


def best(log: Log, side: int, order: np.ndarray, ask: Ask, **values: np.ndarray) -> pl.DataFrame:
    """The `k` states with the highest `order`, with their `score` and other values."""
    eligible = np.isfinite(order) & (log.lengths(side, ask.moment.before) > 0)
    states = np.flatnonzero(eligible & ask.allowed if len(ask.allowed) else eligible)
    states = states[np.argsort(-order[states], kind="stable")[: ask.k]]
    score, *rest = (pl.Series(name, column[states]) for name, column in values.items())
    rank = pl.Series("rank", np.arange(1, len(states) + 1))
    names = log.ids[side].decode(states, ID_OF_SIDE[side])
    return titled(log, [names, score, rank, *rest], ITEM if side == ITEMS else None)


def titled(log: Log, columns: list[pl.Series], items: str | None) -> pl.DataFrame:
    """A table that ends with the titles of its column `items`, if there are titles."""
    if items and (titles := log.catalogue.titles):
        ids = next(column for column in columns if column.name == items).cast(pl.String)
        columns = [*columns, pl.Series(TITLE, list(map(titles.get, ids.to_list())), pl.String)]
    return columns[0].to_frame().hstack(columns[1:])  # a third of the cost of the constructor


def asked_about(log: Log, side: int, ids: Any, moment: Moment) -> tuple[np.ndarray, pl.Series]:
    """The askers' codes and ids, each once. With no list, they are all that were known by then."""
    name = ID_OF_SIDE[side]
    if ids is None:
        codes = np.flatnonzero(log.lengths(side, moment.before)).astype(np.int32)
        return codes, log.ids[side].decode(codes, name)
    codes = log.ids[side].find(ids := listed(ids, name))
    names = log.ids[side].echo(ids, codes, name)
    if len(set(codes.tolist())) == len(codes):
        return codes, names
    first = names.is_first_distinct()
    return codes[first.to_numpy()], names.filter(first)


def _askers(log: Log, side: int, ids: Any, ask: Ask) -> tuple[np.ndarray, pl.Series]:
    codes, names = asked_about(log, side, ids, ask.moment)
    if len(codes) * ask.k > limits.ANSWER_ROWS:
        message = f"The answer would exceed {limits.ANSWER_ROWS:,} rows. Ask for a slice at a time."
        raise NextwaveError(message, "k")
    return codes, names


def _filled(
    log: Log, side: int, ranking: Ranking, histories: Rows, askers: np.ndarray, ask: Ask
) -> tuple[np.ndarray, list[pl.Series]]:
    """The rows and columns of a ranking over `side`, topped up with what is rising."""
    if NONE in ranking.answers[:, -1].tolist():
        taken_by = np.full(len(log.ids[side]), NONE, np.int32)
        top_up(ranking, histories, askers, rising(log, side, ask), ask, taken_by)
    rows, answers, scores, ranks = _flat(ranking)
    strangers = np.empty(len(askers), np.bool_)
    mark_strangers(histories, askers, ask.moment.before, strangers)
    fallback = strangers.take(rows) | (scores == 0)
    return rows, [
        log.ids[side].decode(answers, ID_OF_SIDE[side]),
        pl.Series("score", scores),
        _column("rank", ranks),
        _column("fallback", fallback),
    ]


def _column(name: str, values: np.ndarray) -> pl.Series:
    """Short columns of ranks and flags recur, and making one takes a tenth of a whole answer."""
    if len(values) > SHORT:
        return pl.Series(name, values)
    return _short_column(name, values.tobytes(), values.dtype)


@lru_cache(maxsize=256)
def _short_column(name: str, content: bytes, dtype: np.dtype) -> pl.Series:
    return pl.Series(name, np.frombuffer(content, dtype))


def _flat(ranking: Ranking) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The asker's row, the answer, the score and the rank of everything in a ranking."""
    given = ranking.answers != NONE
    rows, places = given.nonzero()
    return rows, ranking.answers[given], ranking.scores[given], places + 1


def _spread(names: pl.Series, rows: np.ndarray) -> pl.Series:
    return names.new_from_index(0, len(rows)) if len(names) == 1 else names[rows]
