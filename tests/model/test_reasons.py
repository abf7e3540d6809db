"""Every figure in a reason is what plain Polars finds in the log."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from nextwave import NextwaveError, Recommender
from nextwave.simulation import demo

TIME = pl.col("timestamp")
START, PAST = datetime(2025, 3, 1, tzinfo=UTC), datetime(2025, 5, 20, 12, tzinfo=UTC)
DAYS = {"second": 1 / 86_400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30}


@pytest.fixture(scope="module")
def site():
    """The demo log with repeats, and with a second tag that each item gets on some day."""
    events, tags, items = demo()
    repeats = events.head(3000).with_columns(TIME + timedelta(days=9))
    dated = items.select(
        "item_id",
        tag=pl.col("title").str.split(" ").list.last(),
        timestamp=START + pl.duration(days=pl.int_range(pl.len()) % 120),
    )
    return pl.concat([events, repeats]), pl.concat([tags, dated], how="diagonal"), items


@pytest.fixture(scope="module")
def fitted(site):
    return Recommender().fit(*site)


def length(words):
    amount, unit = re.fullmatch(r"([\d,]* ?)([a-z]+?)s?", words).groups()
    amount = int(amount.replace(",", "") or 1)
    return amount if unit == "step" else timedelta(days=amount * DAYS[unit])


class Audit:
    """Asks for reasons, and checks each against the events."""

    def __init__(self, model, events, tags=None, items=None, at=None):
        self.model, self.at, self.forms = model, at, set()
        self.users = events["user_id"].unique().cast(pl.String).to_list()
        self.log = events.group_by("user_id", "item_id").agg(TIME.min()).sort("timestamp")
        self.tags, self.titles = tags, {} if items is None else dict(items.rows())
        if at is not None:
            self.log = self.log.filter(at > TIME)
            self.tags = None if tags is None else tags.filter(TIME.is_null() | (at > TIME))

    def lists(self, users=12):
        some = self.log["user_id"].unique(maintain_order=True).gather_every(17).head(users)
        picks = self.model.recommend(some, 3, at=self.at)
        return pl.concat(self.check(*pair) for pair in picks.select("user_id", "item_id").rows())

    def check(self, user, item):
        reasons = self.model.explain(user, item, at=self.at)
        assert reasons["weight"].sum() == pytest.approx(1)
        assert reasons["weight"].min() > 0
        assert reasons["weight"].is_sorted(descending=True)
        assert not reasons["reason"].str.contains_any(self.users).any()
        adopters = self.log.filter(item_id=item)
        history = self.log.filter(pl.col("item_id") != item, user_id=user)
        for row in reasons.iter_rows(named=True):
            assert row["count"] > 0
            assert row["via"] is None or row["via"] in history["item_id"]
            assert (row["delay"] is not None) == (" went from " in row["reason"])
            words = re.sub(r"(?<=\d),(?=\d)", "", row["reason"]).replace("1 person", "1 people")
            getattr(self, row["signal"])(row, words, user, adopters, history)
        return reasons

    def name(self, item):
        return f"“{self.titles.get(item, item)}”"

    def chain(self, row, words, user, adopters, history):
        both = adopters.join(self.log.filter(item_id=row["via"]), "user_id")
        if row["delay"] is None:
            self.forms.add("both")
            assert words == f"{len(both)} people adopted both {self.name(row['via'])} and this"
            assert row["count"] == len(both)
            return
        self.forms.add("went")
        onward = both.filter(pl.col("timestamp_right") < TIME)
        delays = (onward["timestamp"] - onward["timestamp_right"]).sort()
        assert (row["count"], row["delay"]) == (len(delays), delays[(len(delays) - 1) // 2])
        assert words.startswith(f"{len(delays)} people went from {self.name(row['via'])} to this")
        assert row["delay"] <= length(words.rpartition("within ")[2]) <= 2 * row["delay"]

    def kin(self, row, words, user, adopters, history):
        self.forms.add("kin")
        count, least = map(int, re.findall(r"\d+", words))
        others = adopters.filter(pl.col("user_id") != user)
        shared = self.log.join(others, "user_id", "semi").join(history, "item_id", "semi")
        assert row["count"] == count == (shared.group_by("user_id").len()["len"] >= least).sum()

    def tag(self, row, words, user, adopters, history):
        self.forms.add("tag")
        tagged = self.tags.filter(tag=re.match("tagged “(.*?)”", words)[1])
        alike = history.join(tagged, "item_id", "semi")
        assert adopters["item_id"][0] in tagged["item_id"]
        assert row["via"] in alike["item_id"]
        assert row["count"] == len(alike)
        more = f" and {len(alike) - 1} more" * (len(alike) > 1)
        assert words.endswith(f"like {self.name(row['via'])}{more}")

    def momentum(self, row, words, user, adopters, history):
        if words.endswith("so far"):
            self.forms.add("so far")
            assert (row["count"], words.split()[0]) == (len(adopters), str(len(adopters)))
            return
        period = length(re.search("in the last ([^,]+)", words)[1])
        end, closed = (self.at, "left") if self.at else (self.log["timestamp"].max(), "right")
        count, before = (
            adopters["timestamp"].is_between(stop - period, stop, closed).sum()
            for stop in (end, end - period)
        )
        assert row["count"] == count
        assert words.removeprefix("rising: ").startswith(f"{count} people adopted it")
        self.forms.add("rising" if words.startswith("rising") else "lately")
        if words.startswith("rising"):
            assert count > before
            assert f"up from {before} in" in words


@pytest.mark.parametrize("at", [None, PAST])
def test_reasons_agree_with_the_log_its_tags_and_its_titles(fitted, site, at):
    audit = Audit(fitted, *site, at=at)
    audit.lists(30)
    assert audit.forms >= {"went", "kin", "tag", "rising", "lately"}


def test_reasons_agree_with_the_log_under_a_horizon_and_after_an_update(site):
    events = site[0].sort("timestamp")
    model = Recommender(horizon="7d").fit(events[:-2000]).update(events[-2000:])
    audit = Audit(model, events)
    audit.lists()
    assert audit.forms >= {"went", "kin"}


@pytest.mark.parametrize("at", [None, 2000])
def test_a_log_of_steps_and_baskets_gets_reasons_in_steps(site, at):
    item_ids = pl.col("item_id").rank("dense").cast(pl.Int64)
    events = site[0].with_columns((TIME - START).dt.total_hours(), item_ids)
    audit = Audit(Recommender().fit(events), events, at=at)
    reasons = audit.lists(30)
    assert audit.forms >= {"went", "both"}
    assert (reasons["via"].dtype, reasons["delay"].dtype) == (pl.Int64, pl.Float64)


def test_an_unknown_user_is_told_only_how_the_item_is_doing(fitted, site):
    audit = Audit(fitted, *site)
    for item in audit.log["item_id"].gather([0, 1, 2, -2, -1]):
        assert audit.check("nobody", item)["signal"].to_list() == ["momentum"]
    assert "so far" in audit.forms


def test_an_item_that_the_user_has_is_not_its_own_reason(fitted, site):
    audit = Audit(fitted, *site)
    for user, item, _ in audit.log.tail(400).gather_every(10).rows():
        assert item not in audit.check(user, item)["via"]
    assert audit.forms >= {"went", "kin"}


def test_what_is_forgotten_is_neither_named_nor_counted(fitted, site):
    events, tags, items = site
    named = Audit(fitted, *site).lists()["via"].drop_nulls().unique().to_list()
    users = events["user_id"].unique().sort()[::3].to_list()
    model = Recommender().fit(*site).forget(users, named)
    kept = events.filter(~pl.col("user_id").is_in(users), ~pl.col("item_id").is_in(named))
    audit = Audit(model, kept, tags, items)
    assert audit.lists()["via"].count()
    assert audit.check(users[0], kept["item_id"][-1])["signal"].to_list() == ["momentum"]
    with pytest.raises(NextwaveError, match="Nobody had adopted"):
        model.explain(kept["user_id"][0], named[0])


def test_an_item_has_no_reasons_before_its_first_adoption(fitted):
    with pytest.raises(NextwaveError, match="Nobody had adopted"):
        fitted.explain(fitted.users[0], fitted.items[-1], at=PAST)


def test_a_summary_counts_only_the_tags_given_by_then(fitted, site):
    given = site[1].filter(TIME.is_null() | (TIME < PAST))["tag"].n_unique()
    assert fitted.summary(at=PAST)["tags"] == given < fitted.summary()["tags"]
