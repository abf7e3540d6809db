import errno
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("recommend missing.csv", ["missing.csv", "Check the path"]),
        ("recommend", ["SOURCE", "nextwave recommend --help"]),
        ("recomend events.csv", ["recommend"]),
        ("recommend missing.csv -k 0", ["-k must be"]),
        ("recommend missing.csv --max-age soon", ["--max-age 'soon'", "7d"]),
        ("trending missing.csv --horizon soon", ["--horizon 'soon'"]),
        ("recommend missing.csv --chains item", ["--chains", "paper"]),
        ("recommend shop.nextwave --at noon", ["--at 'noon'"]),
        ("recommend shop.nextwave --only-from no.txt", ["no.txt", "Check the path"]),
        ("recommend shop.nextwave --method flow", ["--method", "nextwave fit"]),
        ("audience shop.nextwave --horizon 1d", ["--horizon", "saved model"]),
        ("leaders events.csv --horizon 1d", ["--horizon", "does not depend"]),
        ("next-items events.csv --horizon 1d", ["--horizon", "does not depend"]),
        ("leaders shop.nextwave --where a=1 --sheet b", ["--sheet, --where"]),
        ("inspect shop.nextwave --timezone UTC", ["--timezone"]),
        ("recommend shop.nextwave --user a --item b", ["--user", "guest"]),
        ("recommend events.csv --title-column a", ["without --items"]),
        ("recommend events.csv --tags missing.csv", ["--tags", "missing.csv"]),
        ("recommend events.csv --dask local", ["-o FOLDER"]),
        ("fit events.csv -o m --dask local --method paper", ["--method", "--dask"]),
        ("fit shop.nextwave -o m", ["saved model"]),
        ("serve shop.nextwave", ["saved model"]),
        ("serve --sheet a", ["--sheet"]),
        ("update shop.nextwave", ["nothing to add"]),
        ("forget shop.nextwave", ["--user or --item"]),
        ("evaluate events.csv --paper --cut 0.5", ["--cut", "--paper"]),
        ("demo --port 0", ["--serve"]),
    ],
)
def test_a_mistake_names_its_cause_and_cure(run, saved, line, words):
    run(line).refused(*words)


def test_a_truncated_model_is_called_damaged(run, saved):
    Path(saved).write_bytes(Path(saved).read_bytes()[:5000])
    run(f"recommend {saved}").refused("damaged")


@pytest.mark.parametrize(
    ("missing", "line", "extra"),
    [
        ("sqlalchemy", "inspect sqlite:///log.db", "sql"),
        ("uvicorn", "serve --port 0", "server"),
        ("dask", "fit log -o model --dask local", "dask"),
    ],
)
def test_a_missing_extra_is_named(run_without, missing, line, extra):
    ended = run_without(missing, line)
    ended.refused(f"[{extra}]")
    assert "Traceback" not in ended.err


def test_a_full_disk_is_named(run, saved, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    run(f"recommend {saved} -o top.csv").refused("No space left", "Free some")
