"""Chromium, and a page that fails its test on any script error or foreign request."""

import os
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from nextwave.simulation import demo

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120_000  # milliseconds; a server's first answers may wait for its kernels to compile


class Explorer:
    """One tab, as a user of the explorer sees it."""

    def __init__(self, page):
        self.page, self.origins, self.requests, self.errors = page, set(), [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", self._heard)

    def _heard(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def start(self, server, view="", **values):
        self.origins.add(f"{server.url}/")
        self.page.goto("about:blank")
        self.page.goto(f"{server.url}/#/{view}?{urlencode(values)}")

    def open(self, server, view="", **values):
        self.start(server, view, **values)
        self.drawn()

    def drawn(self, title=None):
        """Wait until the view, with this title if one is given, has nothing left to load."""
        if title is not None:
            expect(self.page.locator("h1")).to_have_text(title)
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def names(self, title):
        """The items or users that a card links to."""
        return self.card(title).locator("a.name").all_text_contents()


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No chromium on PATH.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def explorer(browser):
    # Far from UTC, so that a time read or shown in the local zone fails a test.
    with browser.new_context(timezone_id="Pacific/Auckland") as context:
        context.set_default_timeout(PATIENCE)
        explorer = Explorer(context.new_page())
        yield explorer
    assert explorer.errors == []
    assert [url for url in explorer.requests if not url.startswith(tuple(explorer.origins))] == []


@pytest.fixture(scope="module")
def server(browser, start_module_server):
    events, tags, items = demo()
    return start_module_server(events, tags=tags, items=items)
