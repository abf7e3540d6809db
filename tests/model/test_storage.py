import json
import os
import pickle
import signal
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from nextwave import NextwaveError, load
from nextwave.model.storage import FORMAT

# Past this limit on a file's size, a write fails as on a full disk, or the signal ends the process.
SAVE_WITHOUT_ROOM = """
import resource, signal, sys, nextwave

model = nextwave.load("model").forget("u1")
print("saving", flush=True)
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
model.save("model")
"""


@pytest.fixture
def path(model, tmp_path):
    model.recommend(), model.audience()  # so that the file holds all that can be learned
    model.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, arrays, **changes):
    with safe_open(path, "numpy") as file:
        about = json.loads(file.metadata()["nextwave"])
    save_file(arrays, path.with_name("other"), {"nextwave": json.dumps(about | changes)})
    return path.with_name("other")


@pytest.mark.parametrize(("mapped", "horizon"), [(False, None), (True, "2d")])
def test_a_loaded_model_answers_and_goes_on_as_the_saved_one(
    fit, events, tags, answers, tmp_path, mapped, horizon
):
    items = {"item_id": ["i1", "i3"], "title": ["One", "Three"], "available": [True, False]}
    model = fit(events[:-100], tags, items, horizon=horizon).update(events[-100:-50])
    model.save(path := tmp_path / "model")
    content, loaded = path.read_bytes(), load(path, mapped=mapped)
    assert loaded.settings == model.settings
    assert answers(loaded, tag="low") == answers(model, tag="low")
    assert answers(loaded.update(events[-50:])) == answers(model.update(events[-50:]))
    assert path.read_bytes() == content


def test_an_empty_model_can_be_saved(fit, tmp_path):
    fit([]).save(tmp_path / "model")
    assert load(tmp_path / "model").update([("ann", "a", 1)]).items.to_list() == ["a"]


@pytest.mark.parametrize(("action", "status"), [("SIG_IGN", 1), ("SIG_DFL", -signal.SIGXFSZ)])
def test_a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_file(path, python, action, status):
    content, run = path.read_bytes(), python(SAVE_WITHOUT_ROOM, action)
    assert (run.stdout, run.returncode) == ("saving\n", status), run.stderr
    assert ("OSError: Could not write model" in run.stderr) == (status == 1)
    assert path.read_bytes() == content


def test_an_interrupted_save_leaves_the_earlier_file_and_no_draft(model, path, monkeypatch):
    content = path.read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        model.forget("u1").save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


@pytest.mark.parametrize("mapped", [False, True])
def test_a_truncated_file_is_refused(path, mapped):
    size = path.stat().st_size
    for kept in (size - 1, size // 2, 100, 8, 0):
        os.truncate(path, kept)
        with pytest.raises(NextwaveError, match=r"is damaged|is not a nextwave model"):
            load(path, mapped=mapped)


def test_a_foreign_file_is_refused_and_never_run(tmp_path):
    class Pickled:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "pickle").write_bytes(pickle.dumps(Pickled()))
    (tmp_path / "log").write_text("user,item,time\nann,a,1\n")
    save_file({"weights": np.ones(3)}, tmp_path / "tensors")
    for foreign in (tmp_path, *tmp_path.iterdir()):
        with pytest.raises(NextwaveError, match="is not a nextwave model"):
            load(foreign)
    with pytest.raises(NextwaveError, match="does not exist"):
        load(tmp_path / "ran")


def test_a_newer_file_asks_for_an_upgrade(path):
    with pytest.raises(NextwaveError, match=r"newer nextwave\. Upgrade"):
        load(rewrite(path, load_file(path), format=FORMAT + 1))


def test_a_file_with_any_array_cut_short_or_an_index_out_of_range_is_refused(path):
    arrays = load_file(path)
    faults = [{name: array[:-1].copy()} for name, array in arrays.items() if len(array)]
    indices = "users.entries", "items.entries", "users.lengths", "timeline.items"
    faults += [{name: np.full_like(arrays[name], bad)} for name in indices for bad in (-1, 10**6)]
    for fault in faults:
        with pytest.raises(NextwaveError, match="is damaged"):
            load(rewrite(path, arrays | fault))
