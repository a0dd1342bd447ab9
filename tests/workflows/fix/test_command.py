"""Whole runs of `backcheck fix`: what it writes, what it will not write over, and what it says."""

import csv
import gzip
import os
import re
import stat
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow.parquet as pq
import pytest

import backcheck as bc
from backcheck.cli.mending import contrasted
from backcheck.workflows.fix import job
from backcheck.workflows.fix.log import default_log, write_log

TOWNS = ["Oslo", "Bergen", "Tromsø"]
ROWS = [(f"A{row:03}", TOWNS[row % 3], "+1 day", row % 7) for row in range(120)]
SLIPPED = [*ROWS[:30], ("A030", "oslo", "+1 day", 2), *ROWS[31:]]
HEADER = "row,column,old,new,why\n"


def awkward(rows):
    lines = ["Deliveries", "", "id;town;;town", *('{};"{}";{};{}'.format(*row) for row in rows)]
    return "\r\n".join(lines).encode("utf-8-sig")


def frame(rows):
    return pl.DataFrame(rows, ["id", "town", "wait", "n"], orient="row")


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def table(run):
    Path("a.csv").write_bytes(awkward(SLIPPED))
    return "a.csv"


def test_only_the_mended_cell_differs_and_then_there_is_nothing_to_mend(run, table):
    Path(table).chmod(0o600)
    assert "1 cell changed" in run("fix", table, "--out", "b.csv").stdout
    assert Path("b.csv").read_bytes() == awkward(ROWS)
    assert Path("b.log.csv").read_text().startswith(HEADER + "30,town,oslo,Oslo,")
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in files()} == {0o600}
    Path("b.csv").rename("c.csv")
    said = run("fix", "c.csv", "--out", "b.csv").stdout
    assert said == "c.csv: nothing to mend\n\nWrote b.csv and b.log.csv\n"
    assert (Path("b.csv").read_bytes(), Path("b.log.csv").read_text()) == (awkward(ROWS), HEADER)


def test_standard_input_to_standard_output(run):
    done = run("fix", "-", "--out", "-", stdin=gzip.compress(awkward(SLIPPED)))
    assert (done.stdout_bytes, files()) == (awkward(ROWS), {})


def test_each_other_format_of_its_own(run):
    frame(SLIPPED).write_ndjson("a.jsonl")
    pq.write_table(frame(SLIPPED).to_arrow().replace_schema_metadata({"by": "us"}), "a.parquet")
    frame(SLIPPED).write_excel("a.xlsx")
    for suffix in ("jsonl", "parquet", "xlsx"):
        run("fix", f"a.{suffix}", "--out", f"b.{suffix}", "--log", "log.csv")
        assert pl.read_csv("log.csv")["row", "old", "new"].rows() == [(30, "oslo", "Oslo")]
    assert Path("b.jsonl").read_text() == frame(ROWS).write_ndjson()
    assert pl.read_parquet("b.parquet").equals(frame(ROWS))
    assert pq.read_schema("b.parquet").metadata == {b"by": b"us"}
    assert list(openpyxl.load_workbook("b.xlsx").active.values)[1:] == ROWS


def test_another_format_is_written_anew(run, table):
    run("fix", table, "--out", "b.tsv")
    assert Path("b.tsv").read_text().splitlines()[31] == "A030\tOslo\t'+1 day\t2"


def test_what_cannot_be_copied_in_its_own_format_says_so(run, refused):
    Path("a.arff").write_text("@relation r\n@attribute n numeric\n@data\n1\n2\n")
    assert "cannot be copied in its own format" in refused("fix", "a.arff", "--out", "b.arff")
    Path("parts").mkdir()
    for part in "12":
        frame(ROWS).write_csv(f"parts/{part}.csv")
    assert "cannot tell what format" in refused("fix", "parts/1.csv", "--out", "b.json")
    assert "written anew" in run("fix", "parts", "--out", "b.csv").stderr


def test_the_table_that_is_handed_back_agrees_with_the_copy(tmp_path):
    frame(ROWS).write_ndjson(path := tmp_path / "a.jsonl")
    said = {"row": 1, "column": "n", "was": "1", "verdict": "wrong", "value": ["1.5"]}
    fixed = bc.fix(path, verdicts=pl.DataFrame(said), out=tmp_path / "b.jsonl")
    assert fixed.table["n"][:3].to_list() == [0, 1.5, 2]
    assert (tmp_path / "b.jsonl").read_text() == path.read_text().replace(":1}", ":1.5}", 1)


def test_a_log_that_cannot_be_written_leaves_the_earlier_pair(refused, table, monkeypatch):
    def fill_the_disk(log, path, _):
        path.write_text(HEADER)
        raise OSError(28, "No space left on device")

    Path("b.csv").write_text("earlier")
    Path("b.log.csv").write_text(HEADER + "1,a,b,c,d\n")
    monkeypatch.setattr(job, "write_log", fill_the_disk)
    before = files()
    assert "No space left" in refused("fix", table, "--out", "b.csv")
    assert (files(), len(list(Path().iterdir()))) == (before, 3)


@pytest.mark.parametrize("theirs", ["", "when,who\n", HEADER + "my notes\n"])
def test_the_default_log_replaces_no_other_file(refused, table, theirs):
    Path("b.log.csv").write_text(theirs)
    assert "give --log" in refused("fix", table, "--out", "b.csv")
    assert (Path("b.log.csv").read_text(), Path("b.csv").exists()) == (theirs, False)


def test_nor_the_log_of_a_copy_in_another_format(table):
    for name in ("b.csv", "b.log.csv"):
        Path(name).write_text(HEADER)
    assert default_log(Path("b.csv")) == Path("b.log.csv")
    with pytest.warns(bc.BackcheckWarning, match="may be the log of b.csv"):
        assert default_log(Path("b.xlsx")) == Path("b.xlsx.log.csv")
    for name in ("b.xlsx", "b.xlsx.log.csv"):
        Path(name).write_text(HEADER)
        os.utime(name, (2e9, 2e9))
    assert default_log(Path("b.csv")) == Path("b.log.csv")
    assert default_log(Path("b.xlsx")) == Path("b.xlsx.log.csv")


def test_the_log_runs_nothing_and_gives_every_text_back(tmp_path):
    texts = ["=1", "'=1", "''+a", "'-5", "-5", "'tis", " @a", "\tx", "'", "plain"]
    log = pl.DataFrame({"row": 0, "column": texts, "old": texts, "new": texts, "why": "drawn"})
    write_log(log, tmp_path / "log.csv", verbatim=False)
    with (tmp_path / "log.csv").open() as file:
        written = [line["old"] for line in csv.DictReader(file)]
    assert [text for text in written if text.lstrip(" ")[0] in "=+-@\t"] == ["-5"]
    assert [re.sub(r"^'(?='*(\s*[=+\-@]|[\t\r]))", "", text) for text in written] == texts


def test_a_diff_writes_nothing_and_the_end_says_what_waits(run):
    rows = [*SLIPPED, ("A120", "Oslo\u200b", "+1 day", 3), ("A121", "Bergen", "+1 day", "#REF!")]
    rows += [("A122", "Bregen", "+1 day", 1)]
    Path("a.csv").write_bytes(awkward(rows))
    before, said = files(), run("fix", "a.csv", "--diff").stdout.splitlines()
    assert said[:4] == [
        "a.csv: 2 cells would change",
        "  line  column  old           new",
        '    34  town    "oslo"        "Oslo"',
        '   124  town    "Oslo\\u200b"  "Oslo"',
    ]
    ending = " ".join(said[4:])
    assert "1 suggestion waits" in ending
    assert "`--diff --suggested`" in ending
    assert "1 error has no replacement" in ending
    said = run("fix", "a.csv", "--diff", "--suggested").stdout
    assert re.search(r'126 +town +"Bregen" +"Bergen"', said)
    assert "suggestion" not in said
    assert files() == before


def test_it_takes_a_copy_or_a_diff(refused, table):
    assert "--out FILE" in refused("fix", table)
    assert "cannot write" in refused("fix", table, "--out", ".")
    assert "writes nothing" in refused("fix", table, "--diff", "--out", "b.csv")


def test_a_long_cell_is_shown_where_it_differs():
    old, new = contrasted("a" * 500 + " \x1b" + "b" * 500, "a" * 500 + "b" * 500)
    assert (old, new) == (f'"…{"a" * 24} \\x1b{"b" * 24}…"', f'"…{"a" * 24}{"b" * 24}…"')
