from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nextwave
from nextwave.cli import answering

AT = datetime(2025, 6, 24, 12, tzinfo=UTC)


@pytest.mark.parametrize("source", ["events.csv", "shop.nextwave"])
@pytest.mark.parametrize("command", ["recommend", "audience", "next-items", "trending", "leaders"])
def test_each_question_gives_the_librarys_answer(run, model, saved, source, command):
    assert run(f"{command} {source} -k 3 -o answer.parquet").status == 0
    expected = getattr(model, command.replace("-", "_"))(k=3)
    assert len(expected)
    assert_frame_equal(pl.read_parquet("answer.parquet"), expected)


def test_explain_gives_the_librarys_reasons(run, model, saved):
    user, item = model.recommend(model.users[0], 1).row(0)[:2]
    reasons = run(f"explain {saved} --user {user} --item {item}").rows["reason"]
    assert len(reasons)
    assert reasons.equals(model.explain(user, item)["reason"])


@pytest.mark.parametrize("at", [None, AT])
def test_slices_add_up_to_the_answer_for_everyone(run, model, saved, monkeypatch, at):
    monkeypatch.setattr(answering, "SLICE_ROWS", 100)
    when = ["--at", at.isoformat()] if at else []
    expected = model.recommend(k=2, at=at)
    run(f"recommend {saved} -k 2 -o all.parquet", *when)
    assert_frame_equal(pl.read_parquet("all.parquet"), expected)
    assert run(f"recommend {saved} -k 2", *when).out == expected.write_csv()


def test_before_the_first_event_there_is_a_header_alone(run, saved):
    assert run(f"recommend {saved} --at 2001-01-01").out == "user_id,item_id,score,rank,fallback\n"


def test_a_time_with_no_zone_is_on_the_logs_wall_clock(run, model):
    rows = run("recommend events.csv --timezone Asia/Tokyo --at 2025-06-24T21:00 -k 1").rows
    assert rows["item_id"].equals(model.recommend(k=1, at=AT)["item_id"])


def test_a_guests_history_may_be_typed_or_in_a_file(run, model, saved):
    first, second = model.items[:2]
    Path("history.txt").write_bytes(f"\ufeff{first}\r\n\r\n {second} \r\n".encode())
    expected = model.recommend_for([first, second]).write_csv()
    assert run(f"recommend {saved} --item {first} --item {second}").out == expected
    assert run(f"recommend {saved} --history history.txt").out == expected


def test_filters_reach_the_model(run, model, saved):
    user = model.users[0]
    a, b, c, d = model.recommend(user, 4)["item_id"]
    Path("stock.txt").write_text(f"{a}\n{b}\n{c}\n")
    Path("none.txt").write_text("")
    ask = f"recommend {saved} --user {user}"
    offered = run(f"{ask} --only-from stock.txt --only {d} --exclude {b}").rows["item_id"]
    assert set(offered) == {a, c, d}
    assert not {a, b, c} & set(run(f"{ask} --exclude-from stock.txt").rows["item_id"])
    assert run(f"{ask} --only-from none.txt").rows.is_empty()
    assert run(f"{ask} --max-age 1d").out == model.recommend(user, max_age="1d").write_csv()
    own = model.adoptions(user)["item_id"][0]
    assert run(f"{ask} --seen --only {own}").rows["item_id"].to_list() == [own]


def test_a_saved_model_takes_titles_and_tags(run, saved):
    rows = run(f"trending {saved} --tags tags.csv --tag music --items items.csv -k 3").rows
    assert rows["item_id"].str.starts_with("music").to_list() == [True] * 3
    assert rows["title"].null_count() == 0


def test_trending_takes_a_horizon_on_a_saved_model(run, model, saved):
    rows = run(f"trending {saved} --horizon 6h --by growth").out
    assert rows == model.trending(10, "6h", by="growth").write_csv()
    assert "ahead" in run(f"trending {saved}").err


def test_the_papers_settings_reach_the_model(run, small):
    line = "recommend events.csv --method paper --chains item --horizon 1d --tags tags.csv"
    paper = nextwave.Recommender("paper", "1d", chains="item", topic="music").fit(*small[:2])
    assert run(f"{line} --topic music -k 2").out == paper.recommend(k=2).write_csv()


def test_an_unknown_user_is_named_and_gets_a_fallback(run, model, saved):
    result = run(f"recommend {saved} --user nobody --user {model.users[0]} -k 1")
    assert result.rows["fallback"][0] == "true"
    assert result.err == "The user 'nobody' has no events.\n"


def test_reading_options_reach_the_reader(run):
    lines = ["a;b;c;stars", "é;x;01/02/2024;5", "é;y;02/02/2024;5", "o;x;03/02/2024;4"]
    lines += ["o;y;04/02/2024;1", "o;z;soon;5"]
    Path("log.txt").write_text("\n".join(lines), "latin-1")
    columns = "--user-column a --item-column b --time-column c --time-format %d/%m/%Y"
    rest = "--encoding latin-1 --separator ; --where stars>=4 --skip-bad-times"
    result = run(f"recommend log.txt {columns} {rest}")
    assert result.rows.select("user_id", "item_id").rows() == [("o", "y")]
    assert "'a' as the user" in result.err


def test_columns_of_titles_can_be_named(run, write_log):
    Path("names.csv").write_text("item_id,de,en\ny,Kanne,Teapot\n")
    result = run(f"recommend {write_log(['x', 'y'])} --items names.csv --title-column en")
    assert result.rows["title"].to_list() == ["Teapot"]


def test_a_terminal_gets_a_few_users_and_is_told_so(run, model, saved):
    result = run(f"recommend {saved}", terminal=True)
    assert model.users[0] in result.out
    assert len(result.out.splitlines()) < 50
    assert f"4 of {len(model.users)} users" in result.err


def test_a_cluster_gives_the_same_answers(run, small, model):
    Path("parts").mkdir()
    small[0].write_parquet("parts/0.parquet")
    assert run("recommend parts --dask local -k 2 -o top").status == 0
    assert_frame_equal(pl.read_parquet("top"), model.recommend(k=2))


@pytest.mark.parametrize("command", ["recommend", "trending", "explain"])
def test_a_saved_model_takes_a_zone_for_the_moment(run, model, saved, command):
    user, item = model.recommend(model.users[0], 1, at=AT).row(0)[:2]
    line = f"{command} {saved}" + f" --user {user} --item {item}" * (command == "explain")
    local = run(f"{line} --timezone Asia/Tokyo --at 2025-06-24T21:00").rows
    assert len(local)
    assert_frame_equal(local, run(f"{line} --at 2025-06-24T12:00").rows)
