"""The explorer in Chromium against the real server. One module, so that they start only once."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from playwright.sync_api import expect

from nextwave.simulation import demo

pytestmark = pytest.mark.browser

AT = "2025-06-01T00:00:00Z"
MOMENT = datetime(2025, 6, 1, tzinfo=UTC)
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "https://example.org/a/b?c=1&at=2#d%20+e",
    "\"'></a><script>alert(1)</script>",
    "日本語 🌊 \u202eevil",
    "__proto__",
    "w" * 2000,
]


def ask(server, question, **values):
    answer = server.get(f"/v1/{question}", params=values).raise_for_status().json()
    return answer.get("results", answer)


def column(rows, name):
    assert rows
    return [row[name] for row in rows]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.fixture(scope="module")
def events():
    return demo().events


@pytest.fixture(scope="module")
def user(events):
    """Someone with plenty of adoptions on both sides of the replay's moment."""
    early = pl.col("timestamp") < MOMENT
    sides = events.group_by("user_id").agg(fewer=pl.min_horizontal(early.sum(), (~early).sum()))
    return sides.sort("fewer", "user_id")["user_id"][-1]


@pytest.fixture(scope="module")
def item(server):
    return ask(server, "trending", k=1, at=AT)[0]


@pytest.fixture(scope="module")
def hostile(browser, start_module_server):
    """A server whose log counts steps, and whose users, items and titles are all hostile."""
    rows = [
        (user, item, 10 * place + turn)
        for turn, user in enumerate(HOSTILE)
        for place, item in enumerate(HOSTILE[: len(HOSTILE) - turn])
    ]
    log = pl.DataFrame(rows, ["user_id", "item_id", "timestamp"], orient="row")
    titles = pl.DataFrame({"item_id": HOSTILE, "title": [f"<b>{id_}</b>" for id_ in HOSTILE]})
    return start_module_server(log, items=titles)


def test_the_overview_shows_activity_forecasts_and_trend_setters(explorer, server, events):
    explorer.open(server)
    trends = ask(server, "trending", k=8)
    expect(explorer.page.locator("dd").first).to_have_text(f"{len(events):,}")
    expect(explorer.card("Activity").locator("canvas")).to_be_visible()
    assert explorer.names("About to spread") == column(trends, "title")
    assert explorer.card("About to spread").locator("canvas").count() == len(trends)
    intervals = explorer.card("About to spread").locator(".figure .detail").all_text_contents()
    assert intervals == [f"{row['low']:,.0f}–{row['high']:,.0f}" for row in trends]
    assert explorer.names("Trend-setters") == column(ask(server, "leaders", k=10), "user_id")


def test_the_order_of_trends_is_part_of_the_address(explorer, server):
    explorer.open(server)
    explorer.page.get_by_role("link", name="Fastest growth").click()
    explorer.page.reload()
    explorer.drawn()
    fastest = ask(server, "trending", k=8, by="growth")
    assert explorer.names("About to spread") == column(fastest, "title")


def test_an_item_shows_its_curve_its_flow_and_its_audience(explorer, server, item, events):
    id_ = item["item_id"]
    explorer.open(server, "item", id=id_)
    assert explorer.page.title() == f"{item['title']} · nextwave"
    curve = explorer.card("Adoption curve and forecast")
    expect(curve).to_contain_text("80% interval")
    times, past, _, _, high, low = curve.locator("time-plot").evaluate("plot => plot.data")
    total, [forecast] = len(events.filter(item_id=id_)), ask(server, "trending", only=id_)
    assert past[-2] == total
    assert [low[-1], high[-1]] == [total + forecast["low"], total + forecast["high"]]
    assert times[-1] - times[-2] == pytest.approx(ask(server, "summary")["horizon"])
    for label, question in (("Adopted before", "previous-items"), ("Adopted after", "next-items")):
        side = explorer.page.get_by_role("group", name=label)
        titles = column(ask(server, question, item_id=id_, k=6), "title")
        assert sorted(side.get_by_role("link").all_text_contents()) == sorted(titles)
        assert side.locator("path").count() == len(titles)
        expect(side).to_contain_text(re.compile(r"\d+ \w+ (earlier|later)"))
    audience = ask(server, "audience", item_id=id_)
    assert explorer.names("Likely to adopt it next") == column(audience, "user_id")


def test_a_user_shows_history_reasons_and_followers(explorer, server, user):
    explorer.open(server, "user", id=user)
    history = column(ask(server, "adoptions", user_id=user), "title")
    assert explorer.names("History") == history[::-1]
    line = explorer.card("Time line").locator(".u-over")
    line.hover(position={"x": line.bounding_box()["width"] - 2, "y": 50})
    expect(line.locator(".tip")).to_contain_text(history[-1])
    answers = ask(server, "recommend", user_id=user)
    assert explorer.names("Recommended next") == column(answers, "title")
    reason = ask(server, "explain", user_id=user, item_id=answers[0]["item_id"])[0]["reason"]
    expect(explorer.page.locator(".reasons").first).to_contain_text(reason)
    sides = ("Follows", "following", "leader_id"), ("Followed by", "followers", "follower_id")
    for label, question, name in sides:
        shown = explorer.page.get_by_role("group", name=label).get_by_role("link")
        others = column(ask(server, question, user_id=user, k=6), name)
        assert sorted(shown.all_text_contents()) == sorted(others)


def test_a_replay_sets_recommendations_beside_what_really_came_next(explorer, server, user, events):
    explorer.open(server, "user", id=user, at=AT)
    expect(explorer.page.locator("#time output")).to_have_text("Replay")
    expect(explorer.page.get_by_text("a replay and not a test")).to_be_visible()
    own = events.filter(user_id=user).join(demo().items, "item_id").sort("timestamp")
    after = own.filter(pl.col("timestamp") >= MOMENT)
    later = after.filter(pl.col("timestamp").rank("min") <= 10)["title"].to_list()
    predicted = column(ask(server, "recommend", user_id=user, at=AT), "title")
    assert len(explorer.names("History")) == (own["timestamp"] < MOMENT).sum()
    assert explorer.names("Really adopted next") == later
    assert explorer.names("Recommended next") == predicted
    hits = explorer.page.locator("li:has(.hit) a").all_text_contents()
    assert hits
    assert set(hits) == set(predicted) & set(later)


def test_a_replay_sets_forecasts_beside_real_gains_across_views(explorer, server, item, events):
    until = MOMENT + timedelta(seconds=ask(server, "summary", at=AT)["horizon"])
    times = events.filter(item_id=item["item_id"])["timestamp"]
    gained = times.is_between(MOMENT, until, closed="left").sum()
    explorer.open(server, at=AT)
    expect(explorer.page.locator(".figure.real b").first).to_have_text(f"+{gained}")
    explorer.page.get_by_role("link", name=item["title"]).click()
    explorer.drawn(item["title"])
    expect(explorer.page.locator(".lead")).to_contain_text(f"It really gained {gained}.")
    assert len(explorer.names("Who really adopted it next")) == min(10, (times >= MOMENT).sum())


def test_the_time_control_enters_and_leaves_a_replay(explorer, server, events):
    page, adoptions = explorer.page, explorer.page.locator("dd").first
    explorer.open(server)
    page.get_by_label("Moment", exact=True).fill("2025-06-01T00:00")
    expect(adoptions).to_have_text(f"{(events['timestamp'] < MOMENT).sum():,}")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page).to_have_url(re.compile("at=2025-05-31"))
    expect(page.get_by_role("slider")).to_be_focused()
    page.get_by_role("button", name="Back to latest").click()
    expect(adoptions).to_have_text(f"{len(events):,}")
    expect(page.locator("#time output")).to_have_text("Latest")


def test_replays_outside_the_log_are_empty_and_not_broken(explorer, server, item, user):
    for at in ("2020-01-01T00:00", "2030-01-01"):
        for view, id_ in (("", ""), ("item", item["item_id"]), ("user", user)):
            explorer.open(server, view, id=id_, at=at)
            assert explorer.page.get_by_role("alert").all_text_contents() == []
        expect(explorer.page.locator(".empty").first).to_be_visible()


def test_search_leads_to_an_item_by_keyboard_alone(explorer, server, item):
    page = explorer.page
    explorer.open(server)
    page.keyboard.press("/")
    page.keyboard.type(item["title"].upper())
    page.keyboard.press("Enter")
    explorer.drawn(item["title"].upper())
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("link", name=item["title"])).to_be_focused()
    page.keyboard.press("Enter")
    explorer.drawn(item["title"])
    expect(page.locator("h1")).to_be_focused()
    page.keyboard.press("Tab")
    expect(explorer.card("Likely to adopt it next").get_by_role("link").first).to_be_focused()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value(item["title"].upper())


@pytest.mark.parametrize(
    ("view", "values", "words"),
    [
        ("search", {"q": "zzzz"}, "No id or title holds that text."),
        ("item", {"id": "zzzz"}, "No such item"),
        ("user", {"id": "zzzz"}, "No such user"),
        ("user", {}, "No such page"),
        ("constructor", {}, "No such page"),
        ("", {"at": "yesterday"}, "is not a time"),
    ],
)
def test_an_address_that_leads_nowhere_says_why(explorer, server, view, values, words):
    explorer.open(server, view, **values)
    expect(explorer.page.locator("main")).to_contain_text(words)


def test_a_card_loads_fails_and_recovers_by_itself(explorer, server):
    held, card = [], explorer.card("Trend-setters")
    explorer.page.route("**/v1/leaders?*", lambda route: held.append(route), times=1)
    explorer.start(server)
    expect(explorer.card("About to spread").locator("canvas").first).to_be_visible()
    expect(card.get_by_role("status", name="Loading")).to_be_visible()
    held[0].fulfill(status=502, body="<h1>Bad gateway</h1>")
    expect(card.get_by_role("alert")).to_contain_text("status 502")
    card.get_by_role("button", name="Try again").click()
    expect(card.get_by_role("link")).to_have_count(10)


def test_a_slow_view_does_not_replace_the_one_asked_for_after_it(explorer, server, user):
    explorer.open(server, "search", q=user)
    explorer.page.route("**/v1/adoptions?*", lambda route: None)
    with explorer.page.expect_request("**/v1/adoptions?*"):
        explorer.page.get_by_role("link", name=user).click()
    with explorer.page.expect_event("requestfailed"):
        explorer.page.get_by_role("link", name="nextwave").click()
    explorer.drawn("How things spread")


def test_a_new_server_asks_for_its_key_then_for_events_and_is_missed(explorer, start_server):
    server, page = start_server(api_key="writer-secret", read_key="reader-secret"), explorer.page
    explorer.open(server)
    expect(page.get_by_label("API key")).to_be_focused()
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The server refused that key.")
    page.get_by_label("API key").fill("reader-secret")
    page.keyboard.press("Enter")
    explorer.drawn("No events yet")

    event, key = {"user_id": "ann", "item_id": "a"}, {"Authorization": "Bearer writer-secret"}
    server.post("/v1/events", json=[event], headers=key).raise_for_status()
    page.reload()
    explorer.drawn("How things spread")
    assert page.get_by_role("alert").all_text_contents() == []
    assert not any("secret" in url for url in explorer.requests)

    server.stop()
    page.get_by_role("link", name="Fastest growth").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")


@pytest.mark.parametrize("id_", HOSTILE, ids=range(len(HOSTILE)))
def test_hostile_ids_and_titles_stay_text_and_lead_to_their_pages(explorer, hostile, id_):
    page = explorer.page
    page.set_viewport_size({"width": 360, "height": 700})
    for title in (id_, f"<b>{id_}</b>"):
        explorer.open(hostile, "search", q=id_)
        page.locator("a.name").nth(explorer.names("Results").index(title)).click()
        expect(page.locator(".flow .centre")).to_have_text(title)
        explorer.drawn(title)
        assert page.get_by_role("alert").all_text_contents() == []
        assert page.locator("main img, main script, main bdi *").count() == 0
        assert not overflows(page)


def test_a_log_that_counts_steps_is_shown_and_replayed_in_steps(explorer, hostile):
    explorer.open(hostile)
    expect(explorer.page.locator(".heading")).to_contain_text("From step 0 to step 50")
    explorer.page.get_by_label("Moment", exact=True).fill("20")
    explorer.page.keyboard.press("Enter")
    expect(explorer.page.locator("dd").first).to_have_text("11")
    explorer.open(hostile, "user", id=HOSTILE[0], at=20)
    delays = explorer.card("Really adopted next").locator("li .detail").all_text_contents()
    assert delays == [f"after {steps} steps" for steps in (0, 10, 20, 30)]


def test_a_replay_keeps_a_basket_whole(explorer, hostile):
    basket = [{"user_id": "bulk", "item_id": f"part {n}", "timestamp": 30} for n in range(14)]
    later = {"user_id": "bulk", "item_id": "spare", "timestamp": 31}
    hostile.post("/v1/events", json=[*basket, later]).raise_for_status()
    explorer.open(hostile, "user", id="bulk", at=25)
    assert set(explorer.names("Really adopted next")) == set(column(basket, "item_id"))


def test_every_view_fits_a_narrow_screen(explorer, server, item, user):
    explorer.page.set_viewport_size({"width": 320, "height": 640})
    for view, id_ in (("", ""), ("item", item["item_id"]), ("user", user)):
        explorer.open(server, view, id=id_, at=AT)
        assert not overflows(explorer.page)
        assert explorer.page.locator("canvas").first.bounding_box()["width"] > 250


def test_page_and_charts_follow_the_theme(explorer, server):
    explorer.open(server)
    for scheme, text, bars in (
        ("dark", "rgb(232, 234, 240)", "#5669b8"),
        ("light", "rgb(23, 27, 38)", "#8ea2ee"),
    ):
        explorer.page.emulate_media(color_scheme=scheme)
        expect(explorer.page.locator("h1")).to_have_css("color", text)
        chart = explorer.card("Activity").locator("time-plot")
        expect(chart).to_have_js_property("options.series.1.fill", bars)
