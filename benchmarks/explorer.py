"""The seconds until each view of the explorer is fully drawn, from an empty browser cache.

    python benchmarks/explorer.py LOG

It shows the busiest item and user, at the end of the log and in a replay. Needs chromium on PATH.
"""

import argparse
import multiprocessing
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

import nextwave
from nextwave.server import serve

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
REPLAY = 0.8  # the share of the log that lies before the replay's moment
PATIENCE = 300_000  # milliseconds
DRAWN = "() => !document.querySelector('[aria-busy=true]')"


def run_server(log, folder, pipe):
    for name in [name for name in os.environ if name.startswith("NEXTWAVE_")]:
        del os.environ[name]
    serve(log, db=str(Path(folder, "events.db")), port=0, on_ready=pipe.send)


def addresses(events):
    item, user = (events[name].mode().min() for name in ("item_id", "user_id"))
    at = events["timestamp"].sort()[int(REPLAY * len(events))]
    views = {"": {}, "item": {"id": item}, "user": {"id": user}, "search": {"q": str(item)[:3]}}
    for view, values in views.items():
        name = view or "overview"
        yield name, f"/#/{view}?{urlencode(values)}"
        yield f"{name}, replay", f"/#/{view}?{urlencode(values | {'at': at})}"


def seconds_to_draw(browser, url):
    with browser.new_context() as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(url)
        page.wait_for_function(DRAWN, timeout=PATIENCE)  # polled at each frame
        seconds = time.perf_counter() - start
        if errors := page.get_by_role("alert").all_text_contents():
            sys.exit(f"{url} failed: {errors[0]}")
        return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("No chromium on PATH.")
    views = dict(addresses(nextwave.read_events(options.log)))
    spawn = multiprocessing.get_context("spawn")
    ready, pipe = spawn.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = spawn.Process(target=run_server, args=(options.log, folder, pipe))
        server.start()
        pipe.close()  # so that a server that fails to start ends the wait
        try:
            url = ready.recv()
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
            print(f"{'view':<18}{'first':>8}{'median':>8}")
            for name, address in views.items():
                runs = [seconds_to_draw(browser, url + address) for _ in range(options.repeats)]
                print(f"{name:<18}{runs[0]:8.2f}{statistics.median(runs):8.2f}", flush=True)
        finally:
            server.terminate()
            server.join()


if __name__ == "__main__":
    main()
