import numpy as np
import polars as pl
import pytest

from nextwave import Recommender, evaluate
from nextwave.columns import ITEMS, USERS
from nextwave.events.catalogue import Catalogue
from nextwave.events.clock import SECOND
from nextwave.flow import learning
from nextwave.flow.answering import Askers
from nextwave.flow.desk import Desks
from nextwave.flow.lessons import questions
from nextwave.flow.method import NOBODY, Flow
from nextwave.simulation import demo
from nextwave.traces.log import Log
from nextwave.traces.ranking import EVERYTHING, Ask, Ranking


def tagged_log(events):
    """Each event also gives its item a tag, at that time."""
    log = Log.of(events)
    tags = events.select("item_id", "timestamp", tag=(pl.col("user_id") % 30).cast(pl.String))
    log.describe(Catalogue().with_tags(tags, log.clock))
    return log


@pytest.mark.parametrize("horizon", [None, 10 * SECOND])
@pytest.mark.parametrize("side", [USERS, ITEMS])
def test_nothing_at_or_after_a_moment_reaches_a_signal(random_events, side, horizon):
    events = random_events(0, times=200)
    whole, past = (
        Flow(log, horizon, len(log))
        for log in (tagged_log(events), tagged_log(events.filter(pl.col("timestamp") < 120)))
    )
    whole.learn([side])
    past.learned = whole.learned

    def signals(flow, asker):
        ask, codes = Ask(flow.log.moment(120 * SECOND), 5, EVERYTHING, False), np.int32([asker])
        askers = Askers(codes, flow.log.views[side].askers, codes)
        sheet = flow.ask(side, askers, ask, NOBODY, Ranking.empty(1, 5))
        return sheet.signals[np.flatnonzero(sheet.candidates >= 0)].tolist()

    for asker in range(0, 60, 7):
        assert signals(whole, asker) == signals(past, asker) != []


@pytest.mark.parametrize("horizon", [None, 10 * SECOND])
def test_a_lesson_holds_the_signals_of_a_log_that_ends_at_its_moment(random_events, horizon):
    events = random_events(1, times=200)
    flow = Flow(log := tagged_log(events), horizon, len(log))
    flow.learn([USERS])
    scene = flow.scene(flow.plan(USERS))
    asked = questions(scene.traces, len(log), horizon, scene.plan.reach.questions)
    lessons, _ = learning.lessons_for(scene, len(log), horizon, Desks())
    useful = np.flatnonzero((lessons.worth > 0).any(1))
    for row in useful[:: len(useful) // 5]:
        time, codes = int(asked.moments[row]), asked.askers[row : row + 1]
        then = tagged_log(events.filter(pl.col("timestamp") * SECOND < time))
        (past := Flow(then, horizon, len(then))).learned = flow.learned
        askers = Askers(codes, then.views[USERS].askers, codes)
        ask = Ask(then.moment(time), 5, EVERYTHING, False)
        known = past.ask(USERS, askers, ask, NOBODY, Ranking.empty(1, 5)).signals.tolist()
        assert all(
            taught in known for taught in lessons.signals[row, lessons.worth[row] >= 0].tolist()
        )


def test_the_blend_learns_a_habit_that_its_starting_weights_do_not_know(monkeypatch):
    """Everyone takes the item that has gone longest without an adopter."""
    users = np.random.default_rng(0).integers(0, 1500, 6000)
    events = [(int(user), step % 100, step) for step, user in enumerate(users)]

    def share_offered_an_idle_item():
        return (Recommender().fit(events).recommend(k=1)["item_id"] < 25).mean()

    learned = share_offered_an_idle_item()
    monkeypatch.setattr(learning, "FEWEST_LESSONS", 10**9)
    assert learned > 0.8 > 0.5 > share_offered_an_idle_item()


def test_it_beats_both_baselines_on_the_simulated_site():
    assert evaluate(demo().events, methods="flow")["gain_low"][0] > 0.3


def test_tags_help_where_the_traces_are_too_thin_to_show_a_taste():
    random = np.random.default_rng(0)
    users = random.integers(0, 1500, 4500)
    items = users % 20 + 20 * random.integers(0, 150, len(users))
    events = {"user_id": users, "item_id": items, "timestamp": np.arange(len(users))}
    tags = {"item_id": range(3000), "tag": [f"topic {item % 20}" for item in range(3000)]}

    def share_on_topic(model):
        rows = model.recommend()
        return (rows["item_id"] % 20 == rows["user_id"] % 20).mean()

    without, given = (share_on_topic(Recommender().fit(events, each)) for each in (None, tags))
    assert given > without + 0.05
