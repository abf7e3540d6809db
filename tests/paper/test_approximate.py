import numpy as np
import polars as pl
import pytest

from nextwave import Recommender, read_events
from nextwave.columns import ITEMS, USERS
from nextwave.events.clock import EVER
from nextwave.paper import method
from nextwave.paper.chain import EXACT, Detail, Likeness, chain_of
from nextwave.paper.snapshot import Snapshot
from nextwave.traces.log import Log


def item_chain(events, detail):
    traces = Snapshot(Log.of(read_events(events)), EVER, None).traces
    return chain_of(traces[ITEMS], traces[USERS], Likeness.none(len(traces[ITEMS].spans)), detail)


@pytest.mark.parametrize("horizon", [None, 10**4, 10**6])
@pytest.mark.parametrize("question", ["recommend", "audience"])
def test_nine_of_the_exact_top_ten_are_kept(random_events, approximately, question, horizon):
    events = random_events(0, users=200, items=200, events=2000)
    exact = getattr(Recommender("paper", horizon).fit(events), question)()
    approximately(ROUGH_WIDTH=16)
    rough = getattr(Recommender("paper", horizon).fit(events), question)()
    assert len(exact.join(rough, on=["user_id", "item_id"])) >= 0.9 * len(exact)


def test_a_walk_caught_between_two_fast_states_keeps_its_mass(approximately):
    approximately()
    events = [(0, "a", 0), (0, "b", 1), (1, "b", 5), (1, "a", 6), (2, "c", 0), (2, "a", 10)]
    after = Recommender("paper", 10**4).fit(events).next_items("c")
    assert after["score"].to_list() == pytest.approx([0.4995, 0.4995], abs=1e-3)


@pytest.mark.parametrize("horizon", [None, 10**6])
def test_pooled_trending_stays_near_the_exact_scores(
    random_events, approximately, monkeypatch, horizon
):
    events = random_events(1, users=600, items=500, events=1500)
    exact = Recommender("paper", horizon).fit(events).trending(500).sort("item_id")
    approximately()
    monkeypatch.setattr(method, "UNPOOLED", 20)
    rough = Recommender("paper", horizon).fit(events).trending(500).sort("item_id")
    assert (exact["score"] - rough["score"]).abs().sum() < 0.05 * exact["score"].sum()


def test_a_huge_trace_keeps_its_shape_with_short_rows():
    """Two baskets of 50,000: every item of the first leads to every item of the second."""
    items = np.arange(100_000)
    events = pl.DataFrame({"user_id": 0, "item_id": items, "timestamp": items // 50_000})
    jumps = item_chain(events, Detail(reach=32, width=16)).jumps
    assert np.diff(jumps.indptr).max() <= 17
    assert jumps.sum(axis=1) == pytest.approx(1.0 * (items < 50_000))
    assert jumps.indices.min() >= 50_000


def test_sampled_jumps_go_as_far_on_average_as_the_exact_ones():
    events = [(0, item, item) for item in range(1000)]
    events += [
        (1 + item, own, t) for item in range(1000) for own, t in ((item, 2000), (1000, 2300))
    ]
    lengths = []
    for detail in (EXACT, Detail(reach=8, width=8)):
        jumps = item_chain(events, detail).jumps[:500, :1000].tocoo()
        lengths.append(np.average(jumps.col - jumps.row, weights=jumps.data))
    assert lengths[0] > 100
    assert lengths[1] == pytest.approx(lengths[0], rel=0.05)
