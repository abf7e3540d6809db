"""The service under wrk, beside an empty route of the same server.

    python benchmarks/service.py LOG [--seconds 8] [--db URL]

The log needs dates. The server is a process of its own on loopback, with a new SQLite file unless
--db names an empty database. The empty route is /healthz, which passes the same guard and metrics.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil

import nextwave

SERVE = """
import sys, nextwave.server
nextwave.server.serve(
    *sys.argv[2:], db=sys.argv[1], host="127.0.0.1", port=0,
    on_ready=lambda url: print(url, flush=True),
)
"""
REPORT = """
function done(summary, latency)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, failed)
end
function lines(path)
  local all = {}
  for line in io.lines(path) do all[#all + 1] = line end
  return all
end
"""
ASK = """
function init(args) paths = lines(args[1]); math.randomseed(os.time()) end
function request() return wrk.format("GET", paths[math.random(#paths)]) end
"""
WRITE = """
function init(args)
  users, items, size, start, sent = lines(args[1]), lines(args[2]), args[3] + 0, args[4] + 0, 0
  math.randomseed(start)
end
function request()
  local rows = {}
  for row = 1, size do
    sent = sent + 1
    local time = os.date("!%Y-%m-%dT%H:%M:%S", start + math.floor(sent / 1000))
    rows[row] = string.format('{"user_id":%s,"item_id":%s,"timestamp":"%s.%03d"}',
      users[math.random(#users)], items[math.random(#items)], time, sent % 1000)
  end
  local headers = {["Content-Type"] = "application/json"}
  return wrk.format("POST", "/v1/events", headers, "[" .. table.concat(rows, ",") .. "]")
end
"""
USERS = 200_000  # are sampled from the log
RECENT = 10_000  # events, whose items the new events adopt


@contextmanager
def server(label, *arguments):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NEXTWAVE_")}
    start = time.perf_counter()
    command = [sys.executable, "-c", SERVE, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            if not (url := process.stdout.readline().strip()):
                sys.exit("The server did not start.")
            print(f"{label}: {time.perf_counter() - start:.1f} s")
            yield url, psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def arriving(url, events, rate):
    """Post single events at a steady rate, and say what rate was reached."""
    stop, start, sent = threading.Event(), time.perf_counter(), 0

    def post():
        nonlocal sent
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            while not stop.wait(max(0, start + sent / rate - time.perf_counter())):
                client.post("/v1/events", json=[next(events)]).raise_for_status()
                sent += 1

    (thread := threading.Thread(target=post)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    print(f"({sent / (time.perf_counter() - start):.0f} single events a second arrived)")


def main(folder, options):
    log = nextwave.read_events(options.log).sort("timestamp")
    users = log["user_id"].unique().sort().shuffle(0).head(USERS).cast(str).to_list()
    items = log["item_id"].tail(RECENT).cast(str).to_list()
    end, db = log["timestamp"].max(), options.db or str(folder / "service.db")
    print(f"{len(log):,} events; {len(users):,} users asked; {options.connections} connections")
    del log

    def file(name, lines):
        (folder / name).write_text("\n".join(lines))
        return folder / name

    def measure(label, script, *arguments, size=1):
        command = ["wrk", "-t1", f"-c{options.connections}", f"-d{options.seconds}s", "--timeout"]
        command += ["60s", "-s", file("script.lua", [REPORT, script]), url, "--", *arguments]
        output = subprocess.check_output(map(str, command), text=True)
        rate, p99, failed = map(float, output.splitlines()[-1].split())
        memory = process.memory_info().rss / 2**20
        print(f"{label:<32}{rate * size:>10,.0f}{p99:>10.1f}{failed:>8.0f}{memory:>8.0f}")
        return rate

    def compare(label):
        empty = measure(f"empty route, {label}", ASK, file("empty", ["/healthz"]))
        return empty, measure(f"recommend, {label}", ASK, asked)

    asked = file("asked", [f"/v1/recommend?user_id={quote(user, '')}&k=10" for user in users])
    ids = file("users", map(json.dumps, users)), file("items", map(json.dumps, items))
    choose = random.Random(0).choice
    times = ((end + timedelta(milliseconds=n)).isoformat() for n in itertools.count())
    events = ({"user_id": choose(users), "item_id": choose(items), "timestamp": t} for t in times)

    with server("first start, with the import", db, options.log):
        pass
    with server("restart", db) as (url, process):
        print(f"{'':<32}{'a second':>10}{'p99 ms':>10}{'failed':>8}{'MiB':>8}")
        empty, quiet = compare("quiet")
        with arriving(url, events, options.rate):
            busy_empty, busy = compare("events arriving")
        for round_ in range(options.rounds):
            measure(f"recommend, memory round {round_ + 1}", ASK, asked)
        for hours, size in enumerate((1, 1000), 1):
            start = int(min(end.timestamp() + 3600 * hours, time.time()))
            measure(f"events, {size:,} to a request", WRITE, *ids, size, start, size=size)
        print(f"recommend over the empty route: {quiet / empty:.2f} quiet; with events arriving,")
        print(f"{busy / busy_empty:.2f} of that route then and {busy / empty:.2f} of it when quiet")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log")
    parser.add_argument("--db", help="an empty database, which is left full")
    parser.add_argument("--seconds", type=int, default=8, help="of each measurement")
    parser.add_argument("--connections", type=int, default=16)
    parser.add_argument("--rate", type=float, default=50, help="events a second that arrive")
    parser.add_argument("--rounds", type=int, default=3, help="of questions, to watch memory")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args())
