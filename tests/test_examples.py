"""The scripts in examples/ do their jobs on the simulated log."""

import re
import runpy
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from nextwave.simulation import demo

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="module")
def site():
    return demo()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a script and gives its output. Tables among its arguments become files."""

    def script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name])
        for number, argument in enumerate(arguments):
            if isinstance(table := argument, pl.DataFrame):
                table.write_csv(argument := tmp_path / f"{number}.csv")
            sys.argv.append(str(argument))
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    return script


def test_the_mailing_offers_recent_customers_what_is_new_to_them_and_in_stock(run, site, tmp_path):
    orders = site.events.filter(pl.col("user_id") < "c")
    products = site.items.with_columns(available=~pl.col("item_id").str.starts_with("gardening"))
    run("mailing.py", orders, products, tmp_path / "mailing.csv")
    mailing, time = pl.read_csv(tmp_path / "mailing.csv"), pl.col("timestamp")
    recent = orders.filter(time >= time.max() - timedelta(days=30))["user_id"].unique().sort()
    assert mailing["user_id"].to_list() == [user for user in recent for _ in range(3)]
    assert mailing.join(orders, ["user_id", "item_id"]).is_empty()
    assert mailing.join(products, ["item_id", "title"])["available"].sum() == len(mailing)
    assert mailing.filter(rank=1)["reason"].count() == len(recent)


def test_the_feed_starts_with_what_is_rising_and_follows_each_click(run, site, start_server):
    server = start_server(site.events, items=site.items)
    lines = run("news_feed.py", server.url).splitlines()
    assert lines[::4] == ["Rising now:", "For you:", "For you:"]
    titles = [line.partition(". ")[2] for line in lines if line.startswith(" ")]
    assert set(titles) <= set(site.items["title"])
    assert titles[0] not in titles[3:]
    assert titles[3] not in titles[6:]


def test_the_trend_setters_of_a_tag_picked_its_items_early(run, site):
    report = run("trend_setters.py", site.events, site.tags, "baking")
    picks = re.findall(r"best pick: (\w+)-\d+, after (\d+) and before (\d+)", report)
    assert len(picks) == 5
    assert all(topic == "baking" and int(before) < int(after) for topic, before, after in picks)
    assert run("trend_setters.py", site.events, site.tags) != report
