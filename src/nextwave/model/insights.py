"""The questions about a log as a whole."""

from typing import cast

import numpy as np
import polars as pl

from nextwave.columns import ITEMS, USERS
from nextwave.events.clock import Duration
from nextwave.model.answers import best
from nextwave.model.filters import Filters, ask_for, tagged
from nextwave.model.fitted import Fitted
from nextwave.model.settings import check_choice
from nextwave.spread.forecast import forecast
from nextwave.spread.leaders import leadership
lazy from nextwave.paper import Paper


def trending(
    fitted: Fitted, k: int, horizon: Duration | None, by: str, filters: Filters
) -> pl.DataFrame:
    check_choice("by", by, ("adopters", "growth"))
    log = fitted.log
    ask = ask_for(log, ITEMS, k, filters)
    horizon = fitted.settings.horizon if horizon is None else horizon
    period = None if horizon is None else log.clock.duration(horizon)
    if fitted.settings.method == "paper" and by == "adopters":
        scores = cast(Paper, fitted.method).spread(period, ask.moment)
        return best(log, ITEMS, scores, ask, score=scores)
    found = forecast(fitted.flow.log, period or log.usual_period(ask.moment), ask.moment)
    order = found.score if by == "adopters" else found.growth
    return best(log, ITEMS, order, ask, **found._asdict())


def leaders(fitted: Fitted, k: int, filters: Filters) -> pl.DataFrame:
    log, tag = fitted.flow.log, filters.get("tag")
    ask = ask_for(log, USERS, k, filters)
    items = np.arange(len(log.ids[ITEMS])) if tag is None else tagged(log, ITEMS, tag, ask.moment)
    found = leadership(log, np.unique(items).astype(np.int64), ask.moment)
    return best(log, USERS, found.score, ask, **found._asdict())
