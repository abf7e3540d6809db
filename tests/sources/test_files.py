import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import zipfile
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import openpyxl
import polars as pl
import pytest

from nextwave import limits, read_events

A, B = "2024-03-13 10:00:00", "2024-03-14 11:00:00"
CLEAN = f"user_id,item_id,timestamp\nann,007,{A}\nbob,7,{B}\n"
RECORDS = [{"user": "ann", "item": "007", "ts": A}, {"user": "bob", "item": 7, "ts": B}]
FORMS = {
    "clean": CLEAN,
    **{f"separator {s!r}": CLEAN.replace(",", s) for s in (";", "\t", "|", "::", ", ", " ; ")},
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "titles": f"Report, March\nUser,ann\nExported,2024-04-01\n\n{CLEAN}",
    "group names": f"Who,What,\n{CLEAN}",
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "commented header": "# " + CLEAN,
    "header repeated": CLEAN.replace("bob", "user_id,item_id,timestamp\nbob"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on data": CLEAN.replace("00\n", "00,\n"),
    "no header": f"ann,007,{A}\nbob,7,{B}\n",
    "no header, time first": f"{A},ann,007\n{B},bob,7\n",
    "no header, ratings": "ann\t007\t4.5\t1710324000\nbob\t7\t3\t1710414000\n",
    "spaces": " ann   007 1710324000 \n bob     7 1710414000\n",
    "quotes after spaces": f'user, item, time\n"ann", "007", "{A}"\n"bob", "7", "{B}"\n',
    "two-line cell": f'user,note,item,time\nann,"a,\n""b""",007,{A}\nbob,,7,{B}\n',
    "inch marks": f'user,size,item,time\nann,5" disk,007,{A}\nbob,3" disk,7,{B}\n',
    "bare quotes in tabs": f'user\tnote\titem\ttime\nann\t"so\t007\t{A}\nbob\t"a" b\t7\t{B}\n',
    "odd names": f"user,^.*$,*,,,item,time\nann,1,1,1,1,007,{A}\nbob,1,1,1,1,7,{B}\n",
    "date and time apart": "user,item,Date,Time\nann,007,3/13/2024,10:00\nbob,7,3/14/2024,11:00\n",
    "JSON": json.dumps(RECORDS),
    "JSON, indented": json.dumps(RECORDS, indent=2),
    "JSON in an envelope": json.dumps({"count": 2, "events": RECORDS}),
    "JSON columns": json.dumps({"user": ["ann", "bob"], "item": ["007", 7], "ts": [A, B]}),
    "JSON rows": json.dumps([list(record.values()) for record in RECORDS]),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
    "JSON Lines, commented": "# March\n\n// by ann\n" + "\n".join(map(json.dumps, RECORDS)),
    "JSON Lines, uneven": "\n".join(
        json.dumps(r | {"x": x}) for r, x in zip(RECORDS, ([1], {"a": 1}))
    ),
    "JSON Lines, nested": "\n".join(json.dumps(r | {"user": {"id": r["user"]}}) for r in RECORDS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events_and_no_warning(form, saved, two_events, caplog):
    assert read_events(saved(FORMS[form], "log.txt")).rows() == two_events
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize("orient", ["columns", "records", "split", "index", "table", "values"])
def test_json_from_pandas_is_read_in_each_layout(orient, saved, two_events):
    frame = pl.read_csv(CLEAN.encode(), infer_schema=False).to_pandas()
    assert read_events(saved(frame.to_json(orient=orient))).rows() == two_events


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("log.csv", data)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_packed_files_are_read_whole_or_refused(pack, saved, refusal, two_events):
    packed = pack(CLEAN.encode())
    assert read_events(saved(packed)).rows() == two_events
    assert "damaged" in refusal(saved(packed[:-12]))


def test_open_files_are_read_and_left_open(saved, two_events):
    with saved(CLEAN).open("rb") as binary:
        for stream in (binary, io.StringIO(CLEAN), io.BytesIO(CLEAN.encode())):
            assert read_events(stream).rows() == two_events
            assert not stream.closed


def test_standard_input_is_read_alike_under_any_zone_and_without_heavy_imports():
    code = (
        "import sys; from nextwave.sources import read_events\n"
        "print(read_events('-')['timestamp'][0])\n"
        "print({'pandas', 'pyarrow', 'sqlalchemy', 'numba'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", code],
        input=gzip.compress(CLEAN.encode()),
        env=os.environ | {"TZ": "Asia/Tokyo"},
        capture_output=True,
    )
    assert run.stdout.decode().splitlines() == [f"{A}+00:00", "set()"]


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16", "utf-16-le"])
def test_other_encodings_are_asked_for_and_never_guessed(encoding, saved, refusal):
    path = saved(CLEAN.replace("ann", "利用者").encode(encoding))
    assert "--encoding" in refusal(path)
    assert read_events(path, encoding=encoding)["user_id"][0] == "利用者"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("user_id,item_id,timestamp\n", "header but no rows"),
        ("[]", "is empty"),
        (CLEAN + f"cy,a,b,{A}\n", "Row 4 has 4 cells"),
        (CLEAN + f'cy,"a,{A}\ndi,b,{B}\n', "Row 4 has a quote"),
        (CLEAN.replace(",", "~"), "--separator"),
        (f"user,item,time\n,a,{A}\n", "only 1 row with no user"),
        ('{"user": 1}\n{"user": 2}\n{"user": \n', "Line 3"),
        ('# March\n{"user": 1}\n{"user": 2}\n{"user": \n', "Line 4"),
        ("[" * 100_000, "nested"),
        (b"PAR1 and no more", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 and no more", "workbook cannot be read"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_broken_file_is_refused_with_its_cause(content, cause, saved, refusal):
    assert cause in refusal(saved(content))


@pytest.mark.parametrize("separator", ["~", "~|~", "§"])
def test_any_separator_can_be_given(separator, saved, two_events):
    path = saved(CLEAN.replace(",", separator))
    assert read_events(path, separator=separator).rows() == two_events


def test_a_row_may_reach_the_limit_but_not_pass_it(saved, refusal):
    start = "a,b,1,"
    longest = "user,item,time,note\n" + start + "x" * (limits.ROW_BYTES - len(start))
    assert read_events(saved(longest + "\n")).rows() == [("a", "b", 1)]
    assert "Row 2 is longer than the limit" in refusal(saved(longest + "x\n"))


def test_an_endless_row_is_refused_without_being_read(refusal):
    class Endless(io.RawIOBase):
        given = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            self.given += len(buffer)
            assert self.given < 2 * limits.ROW_BYTES
            buffer[:] = b"x" * len(buffer)
            return len(buffer)

    assert "longer than the limit" in refusal(io.BufferedReader(Endless()))


def test_a_json_document_on_one_line_is_not_a_long_row(saved):
    assert len(read_events(saved(json.dumps(RECORDS * 20_000)))) == 40_000


def test_a_folder_or_glob_is_one_log(saved, tmp_path, two_events):
    events = read_events(saved(CLEAN))
    saved("", "parts [1]/_SUCCESS")
    for number, kind in enumerate(["view", "buy"]):
        events[number].write_parquet(saved("", f"parts [1]/kind={kind.upper()}/0.parquet"))
        events[number].write_csv(saved("", f"text/{number}.csv"))
    assert sorted(read_events(tmp_path / "parts [1]").rows()) == two_events
    assert read_events(tmp_path / "parts [1]", where="kind=buy").rows() == two_events[1:]
    assert read_events(f"{tmp_path}/text/*.csv").rows() == two_events


def test_parts_may_keep_their_times_in_different_types(tmp_path):
    local = datetime(2024, 3, 13, 19)
    instant = local.replace(tzinfo=ZoneInfo("Asia/Tokyo"))
    for number, each in enumerate([instant, int(instant.timestamp()), local]):
        pl.DataFrame({"user": [1], "item": 1, "time": each}).write_parquet(
            tmp_path / f"{number}.pq"
        )
    assert read_events(tmp_path, timezone="Asia/Tokyo")["timestamp"].to_list() == [instant] * 3


def test_a_fault_in_a_folder_is_named_by_its_file_and_row(saved, refusal):
    saved(CLEAN, "1.csv")
    assert "2.csv, row 3: the time 'soon'" in refusal(
        saved(CLEAN.replace(B, "soon"), "2.csv").parent
    )


def test_a_folder_of_unlike_tables_is_refused(saved, refusal):
    saved("item,title\na,b\n", "items.csv")
    assert "Name one file" in refusal(saved(CLEAN).parent)


def test_a_missing_file_is_named(tmp_path, refusal):
    assert "nothing.csv" in refusal(tmp_path / "nothing.csv")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_from_the_sheet_that_holds_the_log(tmp_path, two_events):
    log = [["March"], [], ["User", "Item", "Date", "Time"]]
    log += [["ann", "007", date(2024, 3, 13), time(10)], ["bob", 7, "2024-03-14", "11:00"]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read", "me"]], Log=log)
    assert read_events(path).rows() == two_events


def test_two_sheets_of_events_are_asked_about(tmp_path, refusal):
    log = [["User", "Item", "Time"], ["NA", 1, datetime(2024, 3, 1)]]
    path = workbook(tmp_path / "a.xlsx", March=log, April=[[], *log, ["b", 2, "soon"]])
    assert "--sheet" in refusal(path)
    assert "'March', 'April'" in refusal(path, sheet="May")
    assert "Row 4" in refusal(path, sheet="April")
    assert read_events(path, sheet="March").row(0)[:2] == ("NA", "1")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_open_text_file_is_already_decoded(encoding):
    stream = io.StringIO("user,item,time\n日,x,1\n")
    assert read_events(stream, encoding=encoding).rows() == [("日", "x", 1)]


def test_only_a_database_takes_a_query(saved, refusal, two_events):
    for source in (saved(CLEAN), two_events):
        assert "needs a database" in refusal(source, query="SELECT * FROM log WHERE paid")
