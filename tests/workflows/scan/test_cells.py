"""The table of suspect cells, and what reads it."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc

CELLS = ["row", "column", "value", "severity", "kind", "cause", "reason", "expected", "fix"]
CELLS += ["suggestion", "probability", "fingerprint"]


@pytest.fixture(scope="module")
def clean(clean_orders):
    return pl.read_csv(clean_orders, infer_schema=False)


def spoilt(table, row, **cells):
    table = table.clone()
    for column, value in cells.items():
        table[row, column] = value
    return table


def cells_in(found, row):
    return found.cells.filter(row=row).select("column", "severity").rows()


def test_cells_are_as_written_and_findings_and_rows_agree_with_them(orders):
    found, table = bc.scan(orders), pl.read_csv(orders, infer_schema=False)
    cells = found.cells
    assert cells.columns == CELLS
    assert cells["row"].is_sorted()
    assert not cells.select("row", "column").is_duplicated().any()
    for row, column, value in cells.drop_nulls("column")[:, :3].rows():
        assert table[row, column] == value
    assert dict(found.findings["cause", "count"].rows()) == dict(
        cells["cause"].value_counts().rows()
    )
    assert found.findings["severity"].is_sorted()  # error comes before odd
    first = cells.unique("row", keep="first", maintain_order=True)
    # The cut decides on a row that a row check only doubts.
    is_flagged = found.rows["flagged"].gather(first["row"])
    assert set(first.filter(~is_flagged)["kind", "severity"].rows()) == {("outvoted", "odd")}
    first = first.filter(is_flagged)
    assert found.rows["flagged"].arg_true().to_list() == first["row"].to_list()
    assert found.rows.filter("flagged")["cause"].to_list() == first["cause"].to_list()
    errors = cells.filter(severity="error").select("kind", "fix").rows()
    assert {("date", None), ("stray", None), ("variant", "Germany")} <= set(errors)


@pytest.mark.parametrize(
    "faults",
    [
        {"quantity": "two", "country": "FRANCE"},
        {"placed": "1970-01-01 00:00", "weight_kg": "900.00"},
        {"weight_kg": "900.00", "shipping": "-70.00"},
    ],
    ids=["two errors", "an error and an odd cell", "two odd cells"],
)
def test_a_row_stays_for_its_second_wrong_cell_once_the_first_is_accepted(clean, faults):
    row = clean["country"].index_of("France")
    table = spoilt(clean, row, **faults)
    first, second = bc.scan(table).cells.filter(row=row).to_dicts()
    assert {first["column"], second["column"]} == set(faults)
    later = bc.scan(table, accepted=[first["cause"]])
    assert later.cells.filter(row=row).to_dicts() == [second]
    assert later.rows["flagged", "column", "cause"].row(row) == (
        True,
        second["column"],
        second["cause"],
    )
    assert later.accepted.rows() == [(first["cause"], 1)]
    both = bc.scan(table, accepted=[first["cause"], second["cause"]])
    assert both.rows["flagged", "cause"].row(row) == (False, first["cause"])


@pytest.mark.parametrize(
    "fault", [{"unit_price": "9999.00"}, {"quantity": "many"}, {"placed": "soon"}]
)
def test_one_wrong_cell_is_one_line_though_it_upsets_others(clean, fault):
    assert [column for column, _ in cells_in(bc.scan(spoilt(clean, 5, **fault)), 5)] == list(fault)


def test_errors_are_flagged_however_common_unless_a_cut_is_given(clean):
    words = pl.Series([f"{n % 100}.O5" for n in range(len(clean))])
    wrong = pl.Series(np.arange(len(clean)) % 6 == 0)
    table = clean.with_columns(weight_kg=words.zip_with(wrong, clean["weight_kg"]))
    found = bc.scan(table, kinds={"weight_kg": "number"})
    assert found.rows.filter(wrong)["flagged"].all()
    np.testing.assert_array_equal(found.detector.predict(table) == -1, found.rows["flagged"])
    cut = bc.scan(table, kinds={"weight_kg": "number"}, top=4)
    assert cut.rows["flagged"].sum() == 4
    assert_frame_equal(cut.cells.filter(severity="error"), found.cells.filter(severity="error"))
    assert cut.findings["count"][0] == wrong.sum()


def test_an_error_does_not_break_the_promise_of_a_reference(clean):
    found = bc.scan(spoilt(clean, 5, quantity="two"), reference=clean, unfamiliar_rate=0)
    assert not found.rows["flagged"].any()
    assert found.cells.drop_nulls("row").select("row", "column").rows() == [(5, "quantity")]


def test_a_row_that_is_odd_as_a_whole_names_no_cell():
    table = np.random.default_rng(0).normal(size=(2000, 12))
    table[0] = 2.6 * np.resize([1, -1], 12)
    found = bc.scan(table, top=1)
    assert found.cells.select("row", "column", "value", "kind").rows() == [(0, None, None, "whole")]
    assert found.rows["column"][0] == found.findings["column"][0] is not None


def test_a_cell_is_quoted_from_the_file_though_its_notation_and_names_are_not_the_model_s(tmp_path):
    trusted = pl.DataFrame({"unit price": [f"{10 + n % 70 / 10:.2f}" for n in range(600)]})
    (tmp_path / "later.csv").write_text(
        "Unit_Price;n\n" + "12,50;1\n13,25;1\n11,75;1\n9.999,50;1\n"
    )
    found = bc.scan(tmp_path / "later.csv", reference=trusted)
    assert found.cells.filter(row=3)["value"].to_list() == ["9.999,50"]


def test_cells_come_back_in_the_caller_s_library(orders):
    cells = bc.scan(pd.read_csv(orders, dtype=str)).cells
    assert cells["cause"].tolist() == bc.scan(orders).cells["cause"].to_list()


@pytest.mark.parametrize("name", ["cells.csv", "cells.parquet", "cells.jsonl", "cells.xlsx", "-"])
def test_the_cells_file_and_json_hold_what_python_has(run, orders, tmp_path, name):
    expected, printed = bc.scan(orders).cells, run("scan", orders, "--cells", name).stdout
    read = {
        "csv": pl.read_csv,
        "parquet": pl.read_parquet,
        "jsonl": pl.read_ndjson,
        "xlsx": lambda path: pl.read_excel(path, engine="openpyxl"),
    }
    written = pl.read_csv(io.StringIO(printed)) if name == "-" else read[name[6:]](tmp_path / name)
    assert written.rows() == expected.rows()
    in_json = json.loads(run("scan", orders, "--json").stdout)
    assert_frame_equal(
        pl.DataFrame(in_json["cells"]).select(CELLS), expected, check_row_order=False
    )
    assert in_json["errors"] == len(expected.filter(severity="error"))


def test_with_no_suspect_cell_the_file_is_a_header(run, tmp_path):
    pl.DataFrame({"a": ["x", "y"] * 100}).write_csv("even.csv")
    run("scan", "even.csv", "--cells", "cells.csv", "--fail-on", "odd")
    assert (tmp_path / "cells.csv").read_text() == ",".join(CELLS) + "\n"


def test_fail_on_counts_only_what_is_severe_enough_and_not_accepted(run, orders, tmp_path):
    findings = bc.scan(orders).findings
    run("fit", orders, "--out", "model.bck")
    for command in (["scan"], ["predict", "model.bck"]):
        run(*command, orders, "--fail-on", "error", status=1)
    run("scan", orders, "--top", 0, "--fail-on", "error", status=1)
    run("scan", orders, "--top", 0, "--fail-on-findings")
    (tmp_path / "known.txt").write_text("\n".join(findings.filter(severity="error")["cause"]))
    run("scan", orders, "--accepted", "known.txt", "--fail-on", "error")
    run("scan", orders, "--accepted", "known.txt", "--fail-on", "odd", status=1)


def test_what_cannot_take_the_cells(run, refused, orders, clean_orders):
    run("fit", clean_orders, "--target", "currency", "--out", "guard.bck")
    for arguments, message in [
        (["scan", orders, "--cells", orders], "also an input"),
        (["scan", orders, "--cells", "a.csv", "--out", "a.csv"], "two outputs"),
        (["scan", orders, "--cells", "-", "--out", "-"], "standard output"),
        (["scan", orders, "--cells", "-", "--json"], "standard output"),
        (["scan", orders, "--cells", "cells.pdf"], "what format"),
        (["predict", "guard.bck", orders, "--cells", "cells.csv"], "not a guard"),
        (["predict", "guard.bck", orders, "--fail-on", "error"], "not a guard"),
    ]:
        assert message in refused(*arguments)


def test_the_clean_example_has_no_flagged_row(write_orders, tmp_path):
    write_orders(tmp_path / "clean.csv", clean=True)
    assert not bc.scan(tmp_path / "clean.csv").rows["flagged"].any()


def test_a_workbook_s_rows_are_named_as_its_own_program_numbers_them(clean, tmp_path):
    spoilt(clean, 5, quantity="two").write_excel(tmp_path / "orders.xlsx", position="A3")
    found = bc.scan(tmp_path / "orders.xlsx")
    assert [(one["row"], one["line"]) for one in found.to_dict()["cells"]] == [(5, 9)]
    assert "At row 9" in found._repr_html_()


def test_a_rule_takes_no_replacement_away_from_a_cell(tmp_path):
    products = ["filters", "grinder", "kettle"] * 400
    products[5], products[9] = "Kettle", "filtres"
    table = pl.DataFrame({"product": products, "quantity": [1, 2, 3, 4] * 300})
    rules = tmp_path / "rules.toml"
    rules.write_text("""[rules]\nknown = "product IN ('filters', 'grinder', 'kettle')"\n""")
    cells = bc.scan(table, rules=rules).cells.filter(severity="error").sort("row")
    assert cells["row", "kind", "fix", "suggestion"].rows() == [
        (5, "rule", "kettle", None),
        (9, "rule", None, "filters"),
    ]
