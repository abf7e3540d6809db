"""The compiled method against the equations, written as plainly as possible."""

import numpy as np
import pytest
from scipy.linalg import expm

from nextwave import Recommender


def adoption_times(events):
    users, items, _ = np.max(events, axis=0) + 1
    times = np.full((users, items), np.nan)
    for user, item, time in events:
        times[user, item] = np.fmin(times[user, item], time)
    return times


def shares(times, horizon, weights=1):
    """L / Δt, or P, for the chain with a state for each row and a trace for each column."""
    size = len(times)
    rates, jumps = np.zeros(size), np.zeros((size, size))
    for state in range(size):
        delays = np.where(times > times[state], times - times[state], np.inf)
        shortest = delays.min(axis=0)
        if np.isfinite(shortest).any():
            rates[state] = 1 / shortest[np.isfinite(shortest)].mean()
            jumps[state] = np.exp(-rates[state] * delays).sum(axis=1)
    jumps *= weights
    jumps /= jumps.sum(axis=1, keepdims=True).clip(1e-300)
    if horizon is None:
        return jumps
    generator, zeros = rates[:, None] * (jumps - np.eye(size)), np.zeros((size, 2 * size))
    return expm(np.block([[generator * horizon, np.eye(size)], [zeros]]))[:size, size:]


def scores(events, horizon, weights=1):
    times = adoption_times(events)
    adopted = np.isfinite(times)
    return shares(times, horizon).T @ adopted + adopted @ shares(times.T, horizon, weights)


def matrix(table, shape, rows="user_id", columns="item_id"):
    found = np.zeros(shape)
    found[table[rows].to_numpy(), table[columns].to_numpy()] = table["score"].to_numpy()
    return found


@pytest.mark.parametrize("horizon", [None, 3, 20_000, 10**7])
@pytest.mark.parametrize("seed", range(5))
def test_every_question_matches_the_equations(random_events, seed, horizon):
    events = random_events(seed)
    model, expected = Recommender("paper", horizon).fit(events), scores(events, horizon)
    for question in (model.recommend, model.audience):
        found = matrix(question(k=20, seen=True), expected.shape)
        assert found == pytest.approx(expected, abs=1e-7)
    times = adoption_times(events)
    links = shares(times.T, horizon) * (1 - np.eye(times.shape[1]))
    found = matrix(model.next_items(k=20), links.shape, "item_id", "next_item_id")
    assert found == pytest.approx(links, abs=1e-7)
    found = matrix(model.previous_items(k=20), links.shape, "previous_item_id", "item_id")
    assert found == pytest.approx(links, abs=1e-7)
    spread = (shares(times, horizon).T @ np.isfinite(times) * np.isnan(times)).sum(axis=0)
    trending = model.trending()
    assert trending["score"].to_numpy() == pytest.approx(spread[trending["item_id"]], abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_tags_weigh_jumps_by_their_jaccard_similarity(random_events, seed):
    events, tagged = random_events(seed), np.random.default_rng(seed).random((15, 6)) < 0.3
    tags = [(int(item), f"tag {tag}") for item, tag in np.argwhere(tagged)]
    both, either = (
        (join(tagged[:, None], tagged)).sum(axis=2) for join in (np.minimum, np.maximum)
    )
    expected = scores(events, 500, np.where(both / either.clip(1) >= 1 / 3, 5, 1))
    model = Recommender("paper", 500, tag_weight=5, tag_similarity=1 / 3).fit(events, tags)
    found = matrix(model.recommend(k=20, seen=True), expected.shape)
    assert found == pytest.approx(expected, abs=1e-7)


def test_a_long_course_taken_in_order_is_exact_too():
    """Its generator is far from normal, which defeats contour methods."""
    events = [(0, lesson, lesson) for lesson in range(200)] + [(1, 0, 500)]
    expected = scores(events, 80)
    found = Recommender("paper", 80).fit(events).recommend(k=200, seen=True)
    assert matrix(found, expected.shape) == pytest.approx(expected, abs=1e-7)


def test_the_likeliest_jumps_of_a_known_chain_are_recovered():
    rng, size, events = np.random.default_rng(0), 30, []
    likeliest = (np.arange(size) + 7) % size
    holding = rng.uniform(50, 200, size)
    for user in range(600):
        state, time = rng.integers(size), 0.0
        for _ in range(6):
            events.append((user, int(state), round(time)))
            time += rng.exponential(holding[state])
            state = likeliest[state] if rng.random() < 0.5 else rng.integers(size)
    best = Recommender("paper").fit(events).next_items(k=1).sort("item_id")
    assert best["next_item_id"].to_list() == likeliest.tolist()
