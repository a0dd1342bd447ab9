"""The checks need no detector, and are the same checks wherever they were learned."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import backcheck as bc

ALONE = """
import sys
import polars as pl
from backcheck.checks.learned import Checks
from backcheck.table.schema.schema import Schema
table = pl.read_csv(sys.argv[1], infer_schema=False)
encoded = Schema.infer(table).encode(table)
print(sorted({one.kind for one in Checks.learn(encoded).suspects(encoded)}))
print([name for name in ("numba", "sklearn", "backcheck.detect") if name in sys.modules])
"""
FORKED = """
import os, sys
import backcheck as bc
scan = bc.scan
if not os.fork():
    print(sorted(set(scan(sys.argv[1]).cells["kind"])), flush=True)
    os._exit(0)
os.wait()
"""


def printed(script, ledger, folder):
    ledger.spoilt().write_csv(folder / "ledger.csv")
    command = [sys.executable, "-c", script, folder / "ledger.csv"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_they_import_no_detector_and_no_compiler(ledger, tmp_path):
    kinds, imported = printed(ALONE, ledger, tmp_path)
    assert "outvoted" in kinds
    assert imported == "[]"


def test_a_forked_worker_keeps_the_table_checks(ledger, tmp_path):
    (kinds,) = printed(FORKED, ledger, tmp_path)
    assert "repeated_key" in kinds
    assert "repeated_row" in kinds


def test_names_and_addresses_alone_are_checked_and_mended(random):
    names = ["".join(random.choice(list("bcdfgklmnprst"), 9)).title() for _ in range(200)]
    table = pl.DataFrame({"name": names, "email": [f"{name}@example.org" for name in names]})
    table[3, "email"], table[5, "name"] = "nobody.example.org", "Salt &amp; Pepper"
    found = bc.scan(table)
    assert found.cells["row", "severity"].rows() == [(3, "error"), (5, "error")]
    assert found.rows["flagged"].arg_true().to_list() == [3, 5]
    assert bc.fix(table).log["new"].to_list() == ["Salt & Pepper"]
    with pytest.raises(bc.InputError, match="no column is left"):
        _ = found.detector


@pytest.mark.parametrize("rows", [1, 3])
def test_a_few_rows_are_held_to_their_rules(run, tmp_path, rows):
    lines = ["item,price", "tea,-3", "cake,30", "urn,300"][: rows + 1]
    (tmp_path / "few.csv").write_text("\n".join([*lines, ""]))
    (tmp_path / "rules.toml").write_text('[rules]\npositive = "price > 0"\n')
    outputs = "--cells", "cells.csv", "--report", "few.html", "--out", "rows.csv"
    run("scan", "few.csv", "--rules", "rules.toml", "--fail-on", "error", *outputs, status=1)
    assert pl.read_csv("cells.csv")["row", "kind", "probability"].rows() == [(0, "rule", 1.0)]


@pytest.mark.parametrize(
    ("column", "slips"),
    [
        ("grams", ["512000"]),
        ("grams", [f"{grams / 1000}" for grams in range(410, 690, 20)]),
        ("latitude", [f"{22.1 + 3.3 * at:.4f}" for at in range(9)]),
        ("street", [*(f"{at} Mill &amp; Co" for at in range(40)), "3 Miller`s Row"]),
    ],
    ids=["one slip of scale", "another unit", "off a constant", "a symbol"],
)
def test_a_clean_reference_finds_what_the_table_itself_does(ledger, column, slips):
    table = ledger.clean(seed=1)
    table = table.with_columns(table[column].scatter(np.arange(len(slips)), slips))
    alone, against = (
        bc.scan(table, reference=one).cells.filter(severity="error")["row", "column"].rows()
        for one in (None, ledger.clean())
    )
    assert set(alone) <= set(against) == {(row, column) for row in range(len(slips))}


def test_a_second_sign_does_not_demote_an_error(random):
    costs, profit = random.integers(100, 5000, 100), random.integers(200, 900, 100)
    revenue = costs + profit + np.where(np.arange(100) >= 88, 55, 0)  # so the sum is only odd
    revenue[0] = -99
    alone = bc.scan(pl.DataFrame({"revenue": revenue, "costs": costs})).cells
    both = bc.scan(pl.DataFrame({"revenue": revenue, "costs": costs, "profit": profit})).cells
    (before,), (after,) = (one.filter(row=0, column="revenue").to_dicts() for one in (alone, both))
    assert before["severity"] == after["severity"] == "error"
    assert after["probability"] >= before["probability"]


@pytest.mark.parametrize(
    ("column", "slips"), [("channel", ["telehpone", "telephnoe"]), ("km", ["two", "three"])]
)
def test_accepting_one_value_hides_no_other(ledger, column, slips):
    table = ledger.clean()
    table[0, column] = slips[0]
    (cause,) = bc.scan(table).cells.filter(severity="error")["cause"]
    table[1, column] = slips[1]
    assert bc.scan(table, accepted=[cause]).cells.filter(severity="error")["row"].to_list() == [1]
    whole = bc.scan(table, accepted=[family := cause.removesuffix(f": {slips[0]}")])
    assert whole.accepted.rows() == [(family, 2)]
