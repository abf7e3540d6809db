import polars as pl
import pytest

from nextwave import Recommender

EVENTS = [
    *[("ann", "a", 0), ("bob", "a", 1), ("cat", "a", 4), ("ann", "b", 2), ("bob", "b", 5)],
    *[("dan", "b", 5), ("ann", "c", 6), ("cat", "c", 8), ("bob", "d", 7), ("ann", "a", 9)],
]
SETTINGS = [("user", 4), ("item", 4), ("both", 4), ("both", None)]
SCORES = {
    ("ann", "d"): (0, 0.398256, 0.398256, 0.772309),
    ("bob", "c"): (0.191903, 0.312037, 0.503941, 1.187258),
    ("cat", "b"): (0.742059, 0.155066, 0.897125, 1.897033),
    ("cat", "d"): (0.447698, 0.102437, 0.550135, 1.111553),
    ("dan", "a"): (0.081403, 0, 0.081403, 0.143399),
    ("dan", "c"): (0.081403, 0.151879, 0.233282, 0.482643),
    ("dan", "d"): (0, 0.295819, 0.295819, 0.660756),
}
SIMILAR = pl.DataFrame({"item_id": ["a", "c", "b"], "tag": ["x", "x", "y"]})


def rounded(table, *keys):
    return {tuple(key): round(score, 6) for *key, score in table.select(*keys, "score").rows()}


@pytest.mark.parametrize("question", ["recommend", "audience"])
@pytest.mark.parametrize("column", range(4))
def test_scores_match_to_six_decimals(question, column):
    chains, horizon = SETTINGS[column]
    model = Recommender("paper", horizon, chains=chains).fit(EVENTS)
    expected = {pair: scores[column] for pair, scores in SCORES.items()}
    assert rounded(getattr(model, question)(), "user_id", "item_id") == expected


def test_next_items_are_the_jumps_of_the_item_chain():
    assert rounded(Recommender("paper").fit(EVENTS).next_items(), "item_id", "next_item_id") == {
        ("a", "b"): 0.573631,
        ("a", "c"): 0.314816,
        ("a", "d"): 0.111553,
        ("b", "c"): 0.339244,
        ("b", "d"): 0.660756,
    }


def test_similar_tags_double_a_jump():
    jumps = Recommender("paper").fit(EVENTS, SIMILAR).next_items("a")
    assert rounded(jumps, "next_item_id") == {("b",): 0.436283, ("c",): 0.478874, ("d",): 0.084843}
    model = Recommender("paper", 4, chains="item").fit(EVENTS, SIMILAR)
    assert rounded(model.recommend("bob"), "item_id") == {("c",): 0.373693}


def test_trending_sums_the_user_chain_over_those_who_have_not_adopted():
    scores = dict(Recommender("paper", 4).fit(EVENTS).trending().select("item_id", "score").rows())
    expected = {"a": 0.081403, "b": 0.742059, "c": 0.191903 + 0.081403, "d": 0.447698}
    assert scores == pytest.approx(expected, abs=1e-6)
