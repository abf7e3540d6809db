import json
import os
from datetime import timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from nextwave.cli import output

AWKWARD = ["=1+1", "{=A1}", "007", "[bold]x[/]", "https://a.example/b?c#d", "<r><t>x</t></r>"]
AWKWARD += ["日本語🙂", 'a,"b"', ":smile:", "NA"]


def test_a_pipe_gets_ids_exactly_as_they_are(run, write_log):
    items = [*AWKWARD, "a\x1b[2Jb", "two\nlines"]
    rows = run(f"recommend {write_log(['first', *items])} --user bob -k 20").rows
    assert sorted(rows["item_id"]) == sorted(items)


def test_in_a_workbook_text_stays_text(run, write_log):
    run(f"recommend {write_log(['first', *AWKWARD])} --user bob -o top.xlsx")
    cells = openpyxl.load_workbook("top.xlsx").active["B"][1:]
    assert sorted(cell.value for cell in cells) == sorted(AWKWARD)
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_in_a_terminal_text_stays_text(run, write_log):
    log = write_log(["first", *AWKWARD, "a\x1b[2Jb", "c\x9bd", "e\u202ef"])
    pl.DataFrame({"item_id": ["007"], "title": ["[red]\x1b]0;x\x07"]}).write_parquet("t.parquet")
    result = run(
        f"recommend {log} --items t.parquet -k 20 --user bob --user", "\x1bc", terminal=True
    )
    assert all(text in result.out for text in [*AWKWARD, r"a\x1b[2Jb", r"[red]\x1b]0;x\x07"])
    assert not set("\x1b\x07\x9b\u202e") & set(result.out + result.err)


def test_large_integers_keep_every_digit(run, write_log):
    ask, big = f"recommend {write_log([2**53, 2**53 + 1])} --user bob", str(2**53 + 1)
    for suffix in output.WRITERS:
        run(f"{ask} -o top{suffix}")
    assert json.loads(Path("top.jsonl").read_text())["item_id"] == big
    assert openpyxl.load_workbook("top.xlsx").active["B2"].value == big
    assert pl.read_parquet("top.parquet")["item_id"].to_list() == [int(big)]
    assert f"\t{big}\t" in Path("top.tsv").read_text()
    assert big in run(ask, terminal=True).out


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.csv", pl.read_csv), ("a.jsonl", pl.read_ndjson), ("[a].XLSX", openpyxl.load_workbook)],
)
def test_delays_are_written_in_seconds(name, read):
    slices = [pl.DataFrame({"delay": [timedelta(seconds=s)]}) for s in (90.5, 2)]
    output.write(slices, Path(name))
    found = read(name)
    rows = found.rows() if isinstance(found, pl.DataFrame) else list(found.active.values)[1:]
    assert rows == [(90.5,), (2,)]


def test_more_rows_than_a_sheet_holds_are_refused(run, saved, monkeypatch):
    monkeypatch.setattr(output, "EXCEL_ROWS", 100)
    run(f"recommend {saved} -o top.xlsx").refused("100 rows", ".parquet")
    assert not Path("top.xlsx").exists()


@pytest.mark.parametrize("suffix", output.WRITERS)
def test_a_failure_midway_leaves_the_earlier_file(folder, suffix):
    def slices():
        yield pl.DataFrame({"a": [1]})
        raise KeyboardInterrupt

    (path := folder / f"top{suffix}").write_text("earlier")
    before = set(folder.iterdir())
    with pytest.raises(KeyboardInterrupt):
        output.write(slices(), path)
    assert path.read_text() == "earlier"
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize(
    "line",
    [
        "recommend events.csv -o ./events.csv",
        "recommend events.csv -o link.csv",
        "recommend ev*.csv -o events.csv",
        "recommend . -o events.csv",
        "recommend missing.csv --items events.csv -o events.csv",
        "recommend missing.csv --only-from events.csv -o events.csv",
        "recommend missing.csv --history events.csv -o events.csv",
        "evaluate events.csv -o events.csv",
        "fit events.csv -o events.csv",
    ],
)
def test_no_input_is_overwritten(run, line):
    before = Path("events.csv").read_bytes()
    os.symlink("events.csv", "link.csv")  # noqa: PTH211
    run(line).refused("input")
    assert Path("events.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("path", "words"), [("top.doc", ".xlsx"), ("no/top.csv", "does not exist"), ("d.csv", "folder")]
)
def test_the_output_is_checked_before_the_log_is_read(run, path, words):
    Path("d.csv").mkdir()
    run(f"recommend missing.csv -o {path}").refused(words)
