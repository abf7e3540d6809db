"""What only a real process shows: imports, pipes, terminals, signals and rivals."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

import nextwave

pty = pytest.importorskip("pty")
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@pytest.fixture
def start():
    started = []

    def start(line, **streams):
        command = [sys.executable, "-m", "nextwave", *line.split()]
        started.append(subprocess.Popen(command, text=True, **PIPES | streams))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def wait_for(process, pattern):
    return next(found for line in process.stderr if (found := re.search(pattern, line)))


@pytest.mark.parametrize("line", ["--help", "recommend --help", "--version"])
def test_help_imports_no_heavy_library(start, monkeypatch, line):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    out, err = start(line).communicate()
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "nextwave" in out
    assert "typer" in imported
    assert not imported & {"polars", "numpy", "numba"}


def test_a_log_comes_in_by_one_pipe_and_answers_leave_by_another(start, model):
    out, err = start("recommend - -k 2").communicate(Path("events.csv").read_text())
    assert out == model.recommend(k=2).write_csv()
    assert "as the user" in err


def test_a_log_on_standard_input_is_not_overwritten(start):
    with Path("events.csv").open() as log:
        assert "input" in start("recommend - -o events.csv", stdin=log).communicate()[1]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_gets_one_line(start, saved, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    process = start(f"recommend {saved} -k 100")
    assert process.stdout.readline().startswith("user_id")
    process.stdout.close()
    assert process.wait() == 141
    assert process.stderr.read().splitlines()[-1].startswith("The pipe closed")


def test_a_terminal_gets_a_table_and_progress(start, model, saved, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    process = start(f"recommend {saved} --user {model.users[0]}", stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    assert process.wait() == 0
    top = model.recommend(model.users[0])["item_id"][0]
    assert all(part in screen.decode() for part in ("Answering", "───", top))


def test_changes_made_at_once_are_all_kept_and_ctrl_c_stops_one(start, model, saved):
    for name in "ab":
        Path(f"{name}.csv").write_text(f"user_id,item_id,timestamp\n{name},x,2025-06-29\n")
    changes = [f"update {saved} a.csv", f"forget {saved} --user {model.users[0]}"]
    with FileLock(f".{saved}.lock"):  # hold them all at the start
        *rivals, stopped = processes = [*map(start, changes), start(f"update {saved} b.csv")]
        for process in processes:
            wait_for(process, "Waiting")
        stopped.send_signal(signal.SIGINT)
        assert stopped.wait() == 130
        # Rich shows a line again if it is interrupted between writing it and noting that it did.
        assert re.fullmatch("(Waiting.*\n)?Interrupted.*\n", stopped.stderr.read())
    assert [process.wait() for process in rivals] == [0, 0]
    assert set(nextwave.load(saved).users) == {"a", *model.users[1:]}


@pytest.mark.parametrize(
    ("line", "kept"),
    [("demo --serve", False), ("serve events.csv --items items.csv --port 0", True)],
)
def test_only_the_demos_database_is_thrown_away(start, folder, monkeypatch, line, kept):
    for name in [name for name in os.environ if name.startswith("NEXTWAVE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("PATH", "")  # so that no browser opens
    process = start(line)
    url = wait_for(process, r"http://127\.0\.0\.1:\d+")[0]
    answer = httpx.get(f"{url}/v1/recommend?user_id=nobody", timeout=120, trust_env=False)
    assert answer.json()["results"][0]["title"]
    assert list(folder.rglob("*.db"))
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    assert bool(list(folder.rglob("*.db"))) == kept


def test_a_console_that_lacks_a_character_gets_its_escape(write_log):
    command = [sys.executable, "-m", "nextwave", "inspect", write_log(["野", "b"])]
    run = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True
    )
    assert (run.returncode, rb"\u91ce" in run.stdout) == (0, True)
