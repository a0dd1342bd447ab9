"""A fix changes what it logs and nothing else."""

import csv
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import backcheck as bc

COLUMNS = ["cause", "row", "column", "was", "verdict", "value"]


def undone(table, log):
    """By the manual's description of the log."""
    rows = table.to_dicts()
    for row in log.filter(pl.col("column").is_null())["row"]:
        rows.insert(row, {})
    for row, column, old in log.drop_nulls("column")["row", "column", "old"].rows():
        rows[row][column] = old
    return pl.DataFrame(rows, table.schema)


def read(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_the_command_makes_the_safe_fixes_and_leaves_every_other_cell(run, orders):
    before = orders.read_bytes()
    printed = run("fix", orders, "--out", "fixed.csv").stdout
    old, new, log = read(orders), read("fixed.csv"), read("fixed.log.csv")
    changes = [
        [str(row - 1), old[0][at], cell, new[row][at]]
        for row, cells in enumerate(old)
        for at, cell in enumerate(cells)
        if cell != new[row][at]
    ]
    assert log[0] == ["row", "column", "old", "new", "why"]
    assert [line[:4] for line in log[1:]] == changes
    assert {(line[2], line[3]) for line in changes} == {("germany", "Germany")}
    assert "1 cell changed" in printed
    assert orders.read_bytes() == before


def test_a_clean_table_comes_back_as_it_was(run, clean_orders):
    run("fix", clean_orders, "--out", "fixed.csv", "--log", "log.csv")
    assert Path("fixed.csv").read_bytes() == clean_orders.read_bytes()
    assert len(read("log.csv")) == 1


def test_no_input_is_written_over(refused, orders):
    Path("verdicts.csv").write_text(",".join(COLUMNS))
    assert "also an input" in refused("fix", orders, "--out", orders)
    assert "also an input" in refused(
        "fix", orders, "--out", "a.csv", "--log", "verdicts.csv", "--verdicts", "verdicts.csv"
    )
    assert not Path("a.csv").exists()


TEXTS = st.text("ab =+-@'\",;\t\n\\<&$1.\u00e9\u202e", min_size=1, max_size=8).filter(str.strip)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 59), TEXTS, TEXTS), min_size=1, max_size=8), st.booleans())
def test_the_log_undoes_a_fix_exactly(tmp_path_factory, edits, drops):
    table = pl.DataFrame(
        {"id": [f"A{row:03}" for row in range(60)], "kind": ["apples", "pears"] * 30, "note": "x"}
    )
    table[7, "kind"] = "Apples"
    for row, text, _ in edits:
        table[row, "note"] = text
    table = pl.concat([table[:30], table[[7, 20]], table[30:]])
    verdicts = [(None, row, "note", table[row, "note"], "wrong", value) for row, _, value in edits]
    verdicts += [("the row is repeated", None, None, None, "wrong", None)] * drops
    folder = tmp_path_factory.mktemp("undo")
    files = {"out": folder / "out.csv", "log": folder / "log.csv", "verbatim": True}
    fixed = bc.fix(table, verdicts=pl.DataFrame(verdicts, COLUMNS, orient="row"), **files)
    assert len(fixed.log)
    assert len(fixed.table) == len(table) - 2 * drops
    assert_frame_equal(undone(*fixed), table)
    out, log = (pl.read_csv(files[name], infer_schema=False) for name in ("out", "log"))
    assert_frame_equal(undone(out, log.cast({"row": int})), table)


def test_typed_columns_keep_their_types_or_say_why_not():
    table = pl.DataFrame(
        {
            "n": [1, 2, 3] * 20,
            "x": [0.5, 1.5] * 30,
            "day": [date(2026, 1, 1 + row % 9) for row in range(60)],
            "ok": [True, False] * 30,
            "kind": pl.Series(["a", "b"] * 30, dtype=pl.Categorical),
        }
    )
    right = {"n": "7.0", "x": "2.25", "day": "2026-02-03", "ok": "FALSE", "kind": "c"}
    verdicts = [
        (None, 0, name, str(table[0, name]).lower(), "wrong", value)
        for name, value in right.items()
    ]
    verdicts += [(None, 1, "n", "2", "wrong", "2.5"), (None, 1, "x", "1.50", "wrong", "'")]
    with pytest.warns(bc.BackcheckWarning, match="'2.5' cannot go in it"):
        fixed = bc.fix(table, verdicts=pl.DataFrame(verdicts, COLUMNS, orient="row"))
    assert fixed.table.schema == table.schema
    assert fixed.table.row(0) == (7, 2.25, date(2026, 2, 3), False, "c")
    assert fixed.table.row(1)[:2] == (2, None)
    assert_frame_equal(fixed.table[2:], table[2:])


def test_a_pandas_table_keeps_its_index_and_its_other_columns(orders):
    table = pd.read_csv(orders, parse_dates=["placed"]).astype({"channel": "category"})
    table.index = table.index[::-1] * 2
    before, fixed = table.copy(), bc.fix(table)
    pd.testing.assert_frame_equal(table, before)
    changed = ["country"]
    pd.testing.assert_frame_equal(fixed.table.drop(columns=changed), table.drop(columns=changed))
    assert (
        fixed.table["country"].tolist() == table["country"].replace("germany", "Germany").tolist()
    )
    assert fixed.log["new"].tolist() == ["Germany"]
