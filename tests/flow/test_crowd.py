import numpy as np
import pytest

from nextwave import read_events
from nextwave.columns import ITEMS, USERS
from nextwave.events.clock import SECOND
from nextwave.flow.crowd import LONGEST_PAUSE, crowd
from nextwave.flow.plan import Scales
from nextwave.kernels import kernel
from nextwave.lanes import store
from nextwave.traces.log import Log
from nextwave.traces.rows import trace_of

EVENTS = [("ann", "a", 1), ("ann", "b", 2), ("ann", "x", 10), ("ann", "c", 11), ("bob", "x", 12)]
LATER = [("ann", "d", 20), ("bob", "d", 21), ("cy", "x", 22)]
# Adoptions before, plus one; those since; the pause in usual delays; twice the age over the size.
ANN, BOB = (3, 2, 8 / 2, 2 * 2 / 16), (1, 1, LONGEST_PAUSE, 1e-4)


@kernel
def described(others, entries, limit, moment, scales, out):
    store(out, 0, 0, crowd(others, entries, limit, moment, scales))


@pytest.mark.parametrize(("limit", "adopters"), [(1, [BOB]), (8, [ANN, BOB])])
def test_an_item_is_described_by_its_newest_adopters_as_of_the_moment(limit, adopters):
    log, found = Log.of(read_events(EVENTS + LATER)), np.zeros((1, 4), np.float32)
    view, moment = log.views[USERS], log.moment(20 * SECOND)
    entries = trace_of(view.answers, log.ids[ITEMS].find(["x"])[0], moment.before)
    described(view.askers, entries, limit, moment, Scales(16.0, 2.0 * SECOND, 1.0), found)
    assert 4 * found[0] == pytest.approx(np.log2(adopters).mean(0), abs=0.09)
