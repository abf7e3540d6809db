from collections import Counter

import numpy as np
import pytest

from nextwave import Recommender
from nextwave.columns import USERS
from nextwave.events.clock import SECOND
from nextwave.flow.chain import BY_AGE, BY_DELAY, BY_DISTANCE, BY_LENGTH
from nextwave.flow.plan import Scales
from nextwave.traces.log import Log


@pytest.mark.parametrize("seed", range(3))
def test_a_row_is_the_documented_sum_over_every_later_step(random_events, seed):
    events = random_events(seed, 1000).unique("timestamp", keep="none").sort("timestamp")
    events = events.unique(["user_id", "item_id"], keep="first", maintain_order=True)
    scales, row = Scales.of(Log.of(events).views[USERS], len(events)), Counter()
    for _, trace in events.with_row_index("tick").group_by("user_id"):
        ticks, _, items, times = (column.to_list() for column in trace)
        origin = items.index(0) if 0 in items else len(items)
        for step in range(origin + 1, len(items)):
            parts = (
                BY_AGE[0] * (len(events) - ticks[step]) / scales.ticks,
                BY_DELAY[0] * (times[step] - times[origin]) * SECOND / scales.delay,
                BY_DISTANCE[0] * (step - origin + 1 / 3),
                BY_LENGTH[0] * len(items),
            )
            row[items[step]] += 1 / np.prod(np.add(parts, 1))
    found = Recommender().fit(events).next_items(0, k=100)["next_item_id", "score"]
    shares = {item: weight / row.total() for item, weight in row.items()}
    assert dict(found.rows()) == pytest.approx(shares, rel=1e-4)
