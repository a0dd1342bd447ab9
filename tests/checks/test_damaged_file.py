"""Damage is an error that names its line, and what a writer does on purpose is none."""

import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import backcheck as bc
from backcheck.engines import base as engines
from backcheck.table.formats import base

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.errors.BackcheckWarning")

ROWS = [f"{['Oslo', 'Bern', 'Lima'][at % 3]},{at % 17},{['a', 'b'][at % 2]}\n" for at in range(200)]


@pytest.fixture
def damage(tmp_path):
    """Scans these lines under a header, and gives the row, cause and reason of any damage."""

    def damage(lines, name="table.csv", **options):
        (tmp_path / name).write_text("city,n,grade\n" * (name != "table.jsonl") + "".join(lines))
        return damage_in(bc.scan(tmp_path / name, **options))

    return damage


def damage_in(found):
    cells = found.cells.filter(kind="damaged_file")
    assert set(cells["severity"]) <= {"error"}
    return sorted(cells["row", "cause", "reason"].rows())


def with_row(line, at=150):
    return [*ROWS[:at], line, *ROWS[at:]]


@pytest.mark.parametrize(
    ("line", "cause", "reason"),
    [
        ("Oslo,1\n", "a row has too few cells", "line 152 has 2 cells, where the table has 3"),
        ("Os,lo,1,a\n", "a row has too many cells", "line 152 has 4 cells, where the table has 3"),
        ("Oslo,,1,\n", "a row has too many cells", "line 152 has 4 cells, where the table has 3"),
        ('"Oslo,1,a\n', "a quote is never closed", "line 152 opens a quote that is never closed"),
        (
            "#REF!,1,a\n",
            "city holds a spreadsheet's error",
            "city is #REF! at line 152: its formula has failed",
        ),
    ],
)
def test_a_broken_row_is_an_error(line, cause, reason, damage):
    assert damage(with_row(line)) == [(150, cause, reason)]


@pytest.mark.parametrize("end", ["Os", "Oslo,1", 'Oslo,1,"a'])
def test_a_last_row_may_be_cut_short(end, damage):
    ((row, cause, reason),) = damage([*ROWS, end])
    assert (row, cause) == (200, "the last row is cut short")
    assert reason.startswith("the file ends in the middle of line 202")


def test_json_lines_may_be_cut_short_too(damage):
    lines = [json.dumps({"n": at % 17, "m": at % 5}) + "\n" for at in range(50)]
    found = damage([*lines, '{"n": 1, "m"'], "table.jsonl")
    assert found == [(50, "the last row is cut short", "the file ends in the middle of line 51")]


def without_ends(every):
    return [line if at % every else line[:-3] + "\n" for at, line in enumerate(ROWS)]


@pytest.mark.parametrize(
    "lines",
    [
        without_ends(10),
        [line[:-3] + "\n" if at % 10 else line for at, line in enumerate(ROWS)],
        [*without_ends(10), "Oslo,1"],
        [line[:-1] + ",\n" for line in ROWS],
        [*ROWS, "Oslo,1,a"],
        [*ROWS, "\n", "Source: tills, 2026"],
        with_row("# the second shift\n"),
        with_row("Oslo,#N/A,a\n"),
        with_row('"Big" Jim,1,a\n'),
    ],
)
def test_what_is_written_on_purpose_is_no_damage(lines, damage):
    assert damage(lines) == []


def test_many_short_rows_are_damage_where_others_write_their_empty_ends(damage):
    lines = [*without_ends(10), *["Oslo,1,\n"] * 20]
    assert [row for row, *_ in damage(lines)] == list(range(0, 200, 10))


@pytest.mark.parametrize(("cut", "rows"), [(2, 20), (5, 40)])
def test_many_rows_that_are_broken_in_two_are_damage(cut, rows, damage):
    lines = [line if at % 10 else line[:cut] + "\n" + line[cut:] for at, line in enumerate(ROWS)]
    assert len(damage(lines)) == rows


def test_a_workbook_full_of_errors_fails_the_gate(run, tmp_path):
    sheet = (made := openpyxl.Workbook()).active
    for row in [["n", "rate"], *([at % 17, "#DIV/0!" if at % 3 else at / 7] for at in range(60))]:
        sheet.append(row)
    made.save(path := tmp_path / "book.xlsx")
    run("scan", path, "--fail-on", "error", status=1)
    found = bc.scan(path)
    assert [row for row, *_ in damage_in(found)] == [at for at in range(60) if at % 3]
    assert found.cells.filter(kind="damaged_file")["value"].unique().to_list() == ["#DIV/0!"]
    assert found.columns["kind"].to_list() == ["number", "number"]
    assert damage_in(bc.scan(path, ignore=["rate"])) == []


def test_batches_files_and_dask_agree(tmp_path, monkeypatch):
    from distributed import Client

    for name, lines in [("a", without_ends(10)), ("b", [*with_row("Oslo,1\n"), "Li"])]:
        (tmp_path / f"{name}.csv").write_text("city,n,grade\n" + "".join(lines))
    whole = damage_in(bc.scan(tmp_path))
    assert [(row, reason[:22]) for row, _, reason in whole] == [
        (350, "line 152 of b.csv has "),
        (401, "the file ends in the m"),
    ]
    monkeypatch.setattr(base, "BLOCK_BYTES", 256)
    monkeypatch.setattr(base, "BLOCKS_PER_PIECE", 3)
    monkeypatch.setattr(engines, "BATCH_ROWS", 37)
    assert damage_in(bc.scan(tmp_path)) == whole
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert damage_in(bc.scan(tmp_path, scheduler=client.scheduler.address)) == whole


def test_a_model_of_the_first_release_sees_damage(run, tmp_path):
    model = Path(__file__).parents[1] / "store/saved/format-1/detector.bck"
    names = bc.load(model).feature_names_in_
    (tmp_path / "t.csv").write_text(",".join(names) + "\n" + "1," * (len(names) - 1) + "1\n1,1")
    run("predict", model, "t.csv", "--cells", "cells.csv", "--fail-on", "error", status=1)
    assert "the last row is cut short" in pl.read_csv("cells.csv")["cause"]
