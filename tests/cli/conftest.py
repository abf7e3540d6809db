"""The command line in this process, run in a folder that holds a small log."""

import io
import subprocess
import sys
from dataclasses import dataclass

import polars as pl
import pytest

import nextwave
from nextwave.cli import main
from nextwave.simulation import demo


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return pl.read_csv(io.StringIO(self.out), infer_schema=False)

    def refused(self, *words):
        message = self.err[self.err.index("Error: ") :]
        assert self.status != 0
        assert not self.out
        assert len(message.splitlines()) <= 2
        assert all(word in message for word in words), message


@pytest.fixture(scope="session")
def small():
    events, tags, items = demo()
    return events.tail(1500), tags, items


@pytest.fixture(scope="session")
def model(small):
    return nextwave.Recommender().fit(small[0])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, small):
    for name, rows in zip(("events", "tags", "items"), small):
        rows.write_csv(tmp_path / f"{name}.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    return tmp_path


@pytest.fixture
def saved(model):
    model.save("shop.nextwave")
    return "shop.nextwave"


@pytest.fixture
def run(capsys, monkeypatch):
    """`run("recommend events.csv --user", id)`: the first argument is split at spaces."""

    monkeypatch.setenv("TTY_COMPATIBLE", "0")  # tables without colour

    def run(line, *more, terminal=False):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        return Result(main([*line.split(), *map(str, more)]), *capsys.readouterr())

    return run


@pytest.fixture
def run_without():
    """Like `run`, in a new process that cannot import a package."""

    def run(package, line):
        code = f"import sys, nextwave.cli as cli; sys.modules[{package!r}] = None; exit(cli.main())"
        command = [sys.executable, "-c", code, *line.split()]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
        return Result(ended.returncode, ended.stdout, ended.stderr)

    return run


@pytest.fixture
def write_log(folder):
    """A log in which "ann" adopts the items in order, and "bob" only the first."""

    def write(items, name="odd.parquet"):
        users, adopted = ["ann"] * len(items) + ["bob"], [*items, items[0]]
        log = pl.DataFrame({"user_id": users, "item_id": adopted, "timestamp": range(len(users))})
        log.write_parquet(folder / name)
        return name

    return write
