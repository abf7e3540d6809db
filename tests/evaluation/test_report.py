import re

import polars as pl
import pytest

from nextwave import evaluate
from nextwave.evaluation import html_report, verdict


@pytest.fixture
def table(courses):
    return evaluate(courses, methods="paper", cut=0.7)


@pytest.mark.parametrize(
    ("gains", "words"),
    [
        ((0.3, 0.1, 0.5), ("paper beats", "+30%", "+10% to +50%")),
        ((0.1, -0.1, 0.3), ("paper cannot be told from",)),
        ((-0.3, -0.5, -0.1), ("paper trails", "-30%")),
        ((4.0, 1.0, None), ("paper beats", "+100% to no bound")),
        ((None, None, None), ("No baseline had a hit",)),
    ],
)
def test_the_verdict_claims_no_more_than_the_interval_allows(table, gains, words):
    changed = table.with_columns(**dict(zip(("gain", "gain_low", "gain_high"), map(pl.lit, gains))))
    assert all(word in verdict(changed) for word in words)
    assert verdict(changed) in html_report(changed)


def test_the_verdict_is_about_the_method_however_the_table_is_sorted(table):
    assert verdict(table.reverse()) == verdict(table)


def test_the_report_holds_every_figure_and_refers_to_nothing_outside(table):
    page = html_report(table)
    for low, high, recall in table.select("ndcg_low", "ndcg_high", "recall").rows():
        assert f"{low:.3f} – {high:.3f}" in page
        assert f"{recall:.2%}" in page
    assert not re.search(r"src=|href=|url\(|@import|<script", page)


def test_a_title_stays_text(table):
    page = html_report(table, "</title><script>alert(1)</script>")
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 2


def test_a_notebook_draws_the_whole_table_and_lists_a_part(table):
    assert verdict(table) in table._repr_html_()
    for part in (table.select("method", "ndcg"), table.clear(), table.cast(pl.String)):
        assert 'class="dataframe"' in part._repr_html_()
