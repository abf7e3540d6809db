"""Traces against a plain reference: a dict from each (user, item) to its earliest step."""

from itertools import groupby, pairwise, product
from statistics import median_low

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextwave import NextwaveError, limits
from nextwave.columns import ITEM, ITEMS, TIME, USER, USERS
from nextwave.events.clock import EVER, SECOND
from nextwave.traces import growing
from nextwave.traces.log import Log
from nextwave.traces.passages import passages
from nextwave.traces.rows import trace_of

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
# So few values that ties, repeats and late events are the rule.
STEPS = st.integers(0, 12)
EVENTS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 8), STEPS), max_size=40)
BATCHES = st.lists(EVENTS, min_size=1, max_size=4)


def frame(events):
    return pl.DataFrame(events, dict.fromkeys((USER, ITEM, TIME), pl.Int64), orient="row")


def grown(batches):
    log = Log.of(frame(batches[0]))
    for batch in batches[1:]:
        log.add(frame(batch))
    return log


def firsts(batches, before=EVER):
    events = sorted((event for batch in batches for event in batch), reverse=True)
    return {(user, item): step for user, item, step in events if step < before}


def arrays(log):
    users, items, *timeline = log.packed()
    return [
        array.tolist()
        for array in (*users, *items, *timeline, *(i.all().to_numpy() for i in log.ids))
    ]


@seeded
@given(BATCHES, STEPS | st.just(99))
def test_after_any_updates_each_trace_holds_the_adoptions_before_a_moment(batches, at):
    log, expected = grown(batches), firsts(batches, at)
    assert len(log) == len(firsts(batches))
    adoptions = log.frame(log.adoptions(at * SECOND)).rows()
    assert sorted(adoptions) == sorted((*pair, step) for pair, step in expected.items())
    for side in (USERS, ITEMS):
        rows, lengths = log.views[side].askers, log.lengths(side, at * SECOND)
        for code, id_ in enumerate(log.ids[side].all()):
            own = sorted((step, p[1 - side]) for p, step in expected.items() if p[side] == id_)
            entries = trace_of(rows, code, at * SECOND)
            steps, others = entries["time"] // SECOND, log.ids[1 - side].decode(entries["other"])
            assert steps.tolist() == [step for step, _ in own]
            assert sorted(zip(steps, others)) == own
            assert lengths[code] == len(own)


@seeded
@given(BATCHES)
def test_after_any_updates_the_timeline_holds_each_adoption_once(batches):
    log = grown(batches)
    _, _, times, users, items = log.packed()
    listed = zip(log.ids[USERS].decode(users), log.ids[ITEMS].decode(items), times // SECOND)
    assert times.tolist() == sorted(times)
    assert sorted(listed) == sorted((*pair, step) for pair, step in firsts(batches).items())


@seeded
@given(EVENTS)
def test_events_that_arrive_in_order_give_the_very_arrays_of_a_fit(events):
    ordered = sorted(events, key=lambda event: event[2])
    instants = [list(tied) for _, tied in groupby(ordered, lambda event: event[2])]
    assert arrays(grown([[], *instants])) == arrays(grown([events]))


@seeded
@given(EVENTS, STEPS)
def test_a_tick_counts_the_earlier_adoptions(events, at):
    log = grown([events])
    assert log.moment(at * SECOND).tick == len(firsts([events], at))
    for rows in log.packed()[:2]:
        for time, _, tick in rows.entries.tolist():
            assert tick == len(firsts([events], time // SECOND))


@seeded
@given(BATCHES)
def test_a_batch_sent_again_changes_nothing(batches):
    once, twice = grown(batches), grown(batches + batches)
    assert (arrays(twice), twice.version) == (arrays(once), once.version)


@seeded
@given(BATCHES, STEPS | st.just(99))
def test_passages_count_those_who_took_the_second_strictly_later(batches, at):
    log, steps = grown(batches), firsts(batches, at)
    users, items = (ids.all().to_list() for ids in log.ids)
    pairs = list(product(items, repeat=2))
    codes = (log.ids[ITEMS].find([pair[end] for pair in pairs]) for end in (0, 1))
    for (one, other), count, delay in zip(pairs, *passages(log.views[USERS], *codes, at * SECOND)):
        both = [user for user in users if (user, one) in steps and (user, other) in steps]
        delays = [d for user in both if (d := steps[user, other] - steps[user, one]) > 0]
        assert count == len(delays)
        assert delay == median_low(delays) * SECOND if delays else np.isnan(delay)


def test_a_very_late_event_reaches_both_its_traces():
    log = grown([[(step % 50, step, step) for step in range(2 * growing.MAX_SHIFT)], [(7, 9, 8)]])
    user, item = log.ids[USERS].find([7])[0], log.ids[ITEMS].find([9])[0]
    assert trace_of(log.views[USERS].askers, user, 9 * SECOND)["other"].tolist()[1:] == [item]
    assert trace_of(log.views[ITEMS].askers, item, 9 * SECOND)["other"].tolist() == [user]


def test_the_order_inside_a_tie_does_not_follow_ids():
    log = grown([[(0, item, 1) for item in range(1000)]])
    order = trace_of(log.views[USERS].askers, 0, EVER)["other"]
    assert 400 < sum(one < other for one, other in pairwise(order)) < 600


@pytest.mark.parametrize("size", [20, 500, 20_000])
@pytest.mark.parametrize("strays", [[], [0], [10**8], [0, 1, 10**8, 2 * 10**8]])
def test_stray_dates_move_neither_the_start_nor_now(size, strays):
    steps = (10**7 + np.random.default_rng(0).integers(0, 10**5, size)).tolist()
    log = grown([[(0, item, step) for item, step in enumerate(steps + strays)]])
    assert (log.start, log.moment().now) == (min(steps) * SECOND, max(steps) * SECOND)
    assert log.moment().tick == size + len(strays)


def test_activity_that_resumes_after_a_pause_is_no_stray():
    steps = [*range(1000), *range(10**6, 10**6 + 50)]
    assert grown([[(0, step, step) for step in steps]]).moment().now == steps[-1] * SECOND


@pytest.mark.parametrize("late", [[10**7] * 90, range(10**6, 10**7, 10**5)])
def test_a_placeholder_date_or_a_trickle_is_stray_however_often_it_comes(late):
    steps = [*range(5000), *late]
    log = grown([[(0, item, step) for item, step in enumerate(steps)]])
    assert log.moment().now == 4999 * SECOND


def test_live_events_after_an_old_log_move_now_and_leave_the_usual_period():
    log = grown([[(0, step, step) for step in range(5000)]])
    period = log.usual_period(log.moment())
    log.add(frame([(user, 0, 10**6 + user) for user in range(1, 30)]))
    assert log.moment().now == (10**6 + 29) * SECOND
    assert log.usual_period(log.moment()) == period


def test_a_log_past_the_limit_is_refused_and_left_as_it_was(monkeypatch):
    monkeypatch.setattr(limits, "ADOPTIONS", 2)
    before = arrays(log := grown([[(0, 0, 0), (1, 1, 1)]]))
    with pytest.raises(NextwaveError, match="at most 2 events"):
        log.add(frame([(2, 2, 2)]))
    assert arrays(log) == before
