from importlib.metadata import version
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

import nextwave
from nextwave.evaluation import paper_experiment, verdict
from nextwave.simulation import demo


def test_the_version_is_the_packages(run):
    assert run("--version").out == f"nextwave {version('nextwave')}\n"


def test_the_demo_says_that_it_is_simulated_and_shows_the_models_answers(run):
    result, model = run("demo"), nextwave.Recommender().fit(*demo())
    assert "simulated" in result.out
    assert model.trending(1, "1d")["title"][0] in result.out
    assert model.leaders(1)["user_id"][0] in result.out


def test_the_demos_files_read_back_as_the_demo(run):
    assert run("demo -o new/log").status == run("demo -o new/log").status == 0
    assert_frame_equal(nextwave.read_events("new/log/events.csv"), demo().events)


def test_the_demo_overwrites_nobodys_log(run):
    before = Path("events.csv").read_bytes()
    assert run("demo -o .").status == 1
    assert Path("events.csv").read_bytes() == before


def test_inspect_shows_what_is_odd(run, small, saved):
    events = small[0]
    stray = events.head(1).with_columns(
        pl.col("timestamp").dt.replace(year=1999), user_id=pl.lit("x")
    )
    pl.concat([events, events.head(7), stray]).write_csv("odd.csv")
    page = run("inspect odd.csv").out
    assert all(part in page for part in ("1,508", "7 (0.5%) events repeat", "outside: 1999", "█"))
    assert "1,500" in run(f"inspect {saved}").out


def test_evaluate_gives_the_librarys_table_and_verdict(run, small):
    expected = nextwave.evaluate(small[0], question="audience", k=5, cut=0.8, methods="flow")
    line = "evaluate events.csv --question audience -k 5 --cut 0.8 --method flow"
    result = run(line)
    assert result.out == expected.write_csv()
    assert verdict(expected) in result.err
    assert f"{expected['ndcg'][0]:.3f}" in run(line, terminal=True).out


def test_evaluate_writes_a_report(run):
    run("evaluate events.csv --method flow -o report.html")
    assert "<title>Evaluation of events.csv" in Path("report.html").read_text("utf-8")


def test_the_papers_experiment_has_three_rows_and_three_chains(run, small):
    expected = paper_experiment(*small[:2])
    shown = run("evaluate events.csv --tags tags.csv --paper", terminal=True).out
    shares = expected.select("user_chain", "item_chain", "both").to_numpy().ravel()
    assert len(shares) == 9
    assert all(f"{share:.2%}" in shown for share in shares)
