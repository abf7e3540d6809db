from pathlib import Path

import pytest

import nextwave

NEW = "user_id,item_id,timestamp\nnewcomer,novelty,2025-06-29T00:00:00Z\n"


def test_fit_saves_a_model_with_its_settings_and_titles(run):
    result = run("fit events.csv -o m --horizon 2d --items items.csv")
    model = nextwave.load("m")
    assert "1,500 adoptions" in result.err
    assert model.settings.horizon.days == 2
    assert "title" in model.recommend("nobody").columns


def test_fit_replaces_a_model_but_no_other_file(run, saved):
    assert run(f"fit events.csv -o {saved}").status == 0
    run("fit events.csv -o tags.csv").refused("not a model")


def test_update_and_forget_change_the_file(run, saved):
    Path("new.csv").write_text(NEW)
    run(f"update {saved} new.csv")
    assert "newcomer" in nextwave.load(saved).users
    run(f"forget {saved} --user newcomer")
    assert "newcomer" not in nextwave.load(saved).users


def test_with_an_output_the_model_stays_as_it_is(run, model, saved):
    before = Path(saved).read_bytes()
    run(f"forget {saved} --item {model.items[0]} -o less")
    assert Path(saved).read_bytes() == before
    assert model.items[0] not in nextwave.load("less").items


def test_with_no_log_the_reading_options_are_for_the_titles(run, model, saved):
    Path("names.csv").write_text(f"a,b,title\nx,{model.items[0]},Teapot\n")
    assert run(f"update {saved} --items names.csv --item-column b").status == 0
    assert nextwave.load(saved).search("Teapot")["id"].to_list() == [model.items[0]]


def test_a_bad_update_leaves_the_model_as_it_was(run, saved):
    Path("new.csv").write_text(NEW + "late,novelty,soon\n")
    before = Path(saved).read_bytes()
    run(f"update {saved} new.csv").refused("soon", "--skip-bad-times.")
    assert Path(saved).read_bytes() == before


def test_forgetting_a_misspelt_id_is_not_silent(run, saved):
    assert "'nobdy' has no events" in run(f"forget {saved} --user nobdy").err


@pytest.mark.parametrize("line", ["update events.csv tags.csv", "forget missing --user a"])
def test_only_a_model_can_be_changed(run, line):
    run(line).refused("not a saved model", "nextwave fit")
