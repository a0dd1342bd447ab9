"""Each check finds its fault, says what is true of the table, and does so however it is run."""

import re
import runpy
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS
from backcheck.engines import base
from backcheck.evidence.protocols import RowCheck, TableCheck
from backcheck.parts import tag_of

# The other checks need tables of their own, which are in mishaps.py and test_history.py.
LEDGER = runpy.run_path(str(Path(__file__).with_name("ledger.py")))
KINDS = [*LEDGER["FAULTS"], "shifted", "repeated_row", "symbol"]
TABLE_KINDS = [tag_of(check) for check in CHECKS if issubclass(check, TableCheck)]
N = r"([\d,]+)"


@pytest.fixture(scope="module")
def path(ledger, tmp_path_factory):
    path = tmp_path_factory.mktemp("ledger") / "ledger.csv"
    ledger.spoilt().write_csv(path)
    return path


@pytest.fixture(scope="module")
def table(path):
    return pd.read_csv(path, dtype=str)


@pytest.fixture(scope="module")
def found(path):
    return bc.scan(path)


def test_each_check_is_of_one_kind_and_has_an_example():
    for check in [*CHECKS, *BATCH_CHECKS]:
        assert issubclass(check, RowCheck) != issubclass(check, TableCheck)
        assert re.search(r"\n\n +\S", check.__doc__)


def test_each_fault_is_found_by_its_check_and_nothing_else_is_an_error(ledger, found):
    errors = set(found.cells.filter(severity="error").select("row", "column", "kind").rows())
    planted = {(row, column, kind) for kind, (row, column, _) in ledger.FAULTS.items()}
    planted |= {(row, "latitude", "off_constant") for row in range(101, 109)}
    planted |= {(row, "street", "damaged") for row in range(201, 250)}
    planted |= {(ledger.SHIFTED_ROW, None, "shifted"), (ledger.REPEATED_ROW, None, "repeated_row")}
    planted |= {(ledger.SYMBOL_ROW, "street", "symbol")}
    assert {one for one in planted if one[2] not in ledger.ODD} <= errors <= planted
    assert planted <= set(found.cells.select("row", "column", "kind").rows())
    assert found.findings["severity"].is_sorted()


def test_the_clean_table_has_no_error(ledger):
    assert bc.scan(ledger.clean()).cells.filter(severity="error").is_empty()


def test_every_fix_gives_what_was_meant(found):
    fixes = set(found.cells.drop_nulls("fix").select("value", "fix").rows())
    entities = {(text, text.replace("&amp;", "&")) for text, _ in fixes if "&amp;" in text}
    assert len(entities) > 40
    assert found.cells.filter(value="telehpone")["suggestion"].to_list() == ["telephone"]
    assert fixes - entities == {
        ("ONLINE", "online"),
        ("7 Orchard Close ", "7 Orchard Close"),
        ("12 Caf\u00c3\u00a9 Road", "12 Caf\u00e9 Road"),
    }


def counts(pattern, reason):
    return [int(part.replace(",", "")) for part in re.search(pattern, reason).groups()]


def numbers(cells):
    return pd.to_numeric(cells, errors="coerce")


def stray(table, cells, reason):
    assert counts(f"{N} of {N} rows have one", reason) == [numbers(cells).count(), len(table)]


def variant(table, cells, reason):
    assert counts(f"{N} of {N} rows have online", reason) == [
        (cells.str.lower() == "online").sum(),
        len(table),
    ]


def date(table, cells, reason):
    share, rows, *span = re.search(
        rf"(\d+)% of {N} rows with a date are (.+) to (.+)", reason
    ).groups()
    assert (int(share), int(rows)) == (100 * cells.between(*span).sum() // len(cells), len(cells))


def shifted(table, cells, reason):
    column, text = re.fullmatch(
        r"from (\w+) on, the cells sit one column to the left: \1 is (.+)", reason
    ).groups()
    assert (table[column] == text).sum() == 1
    assert (table.iloc[:, table.columns.get_loc(column) + 1] == text).any()


def damaged(table, cells, reason):
    text, fault = re.fullmatch(r'street is "?(.+?)"?, which (.+)', reason).groups()
    assert text in set(cells)
    assert ("&amp;" in text) == (fault == "holds an HTML entity")


def misspelt(table, cells, reason):
    text, rows, count, right = re.search(
        rf"is (\w+); no other of {N} rows has that, and {N} have (\w+)", reason
    ).groups()
    assert [(cells == text).sum(), len(table), (cells == right).sum()] == [1, int(rows), int(count)]


def misshapen(table, cells, reason):
    fitting = cells.str.fullmatch(r"[A-Z]{3}-\d{6}").sum()
    assert counts(rf"(\d+)% of {N} values are shaped like INV-\d{{6}}$", reason) == [
        100 * fitting // len(cells),
        len(cells),
    ]


def invalid(table, cells, reason):
    assert counts(f"not an email address; {N} of {N} values are valid", reason) == [
        cells.str.contains("@").sum(),
        len(cells),
    ]


def spaces(table, cells, reason):
    assert counts(f"at its end; {N} of {N} values have none", reason) == [
        (cells == cells.str.strip()).sum(),
        len(cells),
    ]


def date_layout(table, cells, reason):
    iso = cells.str.fullmatch(r"\d{4}-\d\d-\d\d").sum()
    assert counts(rf"(\d+)% of {N} dates are laid out like 2026-", reason) == [
        100 * iso // len(cells),
        len(cells),
    ]


def unit(table, cells, reason):
    dollars = cells.str.startswith("$").sum()
    assert counts(rf"(\d+)% of {N} numbers are written with \$", reason) == [
        100 * dollars // len(cells),
        len(cells),
    ]


def symbol(table, cells, reason):
    assert counts(rf"{N} of {N} rows has a `", reason) == [
        cells.str.contains("`", regex=False).sum(),
        len(table),
    ]


def others_in_range(table, cells, reason):
    value, count, *span = re.search(
        rf" is ([-\d.]+).*; {N} other values are (?:years from )?(.+) to (.+)", reason
    ).groups()
    assert numbers(cells).between(*map(float, span)).sum() == int(count)
    assert not float(span[0]) <= float(value) <= float(span[1])


def off_constant(table, cells, reason):
    assert counts(f"{N} of {N} values are 35.61667", reason) == [
        (cells == "35.61667").sum(),
        cells.count(),
    ]


def precision(table, cells, reason):
    short = numbers(cells[cells.str.fullmatch(r"\d+\.\d")])
    assert counts(f"{N} of {N} values have at most 1 decimal place", reason) == [
        len(short),
        cells.count(),
    ]
    assert reason.endswith(f"are {short.min():g} to {short.max():g}")


def factor(table, cells, reason):
    ratios = numbers(table["weight_in"]) / numbers(table["weight_out"])
    rows, percent = counts(
        rf"about 2.2 times .+ in at least 90% of {N} rows with both, .+ (\d+)%", reason
    )
    assert rows == ratios.count()
    assert (np.maximum(ratios, 1 / ratios) <= 1 + percent / 100).mean() >= 0.9


def broken_sum(table, cells, reason):
    agree = np.isclose(numbers(table["gross"]), numbers(table["net"]) + numbers(table["tax"]))
    assert counts(rf"but net \+ tax is .+ in {N} of {N} complete rows", reason) == [
        agree.sum(),
        len(table),
    ]


def order(table, cells, reason):
    assert counts(f"before start, .+; in {N} of {N} rows", reason) == [
        (pd.to_datetime(cells, format="mixed") >= table["start"]).sum(),
        len(table),
    ]


def outvoted(table, cells, reason):
    town, votes, size, usual = re.search(
        rf"where town is (\w+), {N} of {N} values are (\w+)", reason
    ).groups()
    peers = cells[table["town"] == town]
    assert [(peers == usual).sum(), peers.count()] == [int(votes), int(size)]


def repeated_row(table, cells, reason):
    (line,) = counts(rf"the row repeats line {N} in every cell", reason)
    assert table.index[table.duplicated(keep="last")].tolist() == [line - 2]


def repeated_key(table, cells, reason):
    line, different, filled = counts(
        rf"that of line {N}, a different row; {N} of {N} values", reason
    )
    assert (cells[line - 2], different, filled) == ("INV-000003", cells.nunique(), cells.count())


RECOMPUTED = dict.fromkeys(["placeholder", "year", "scale"], others_in_range) | {"sum": broken_sum}


@pytest.mark.parametrize("kind", KINDS)
def test_its_sentence_is_true_of_the_table(table, found, kind):
    cells = found.cells.filter(kind=kind)
    assert len(cells)
    for column, reason in cells.select("column", "reason").rows():
        RECOMPUTED.get(kind, globals().get(kind))(table, table.get(column), reason)


def test_batches_and_dask_give_the_same_cells(path, table, found, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 37)
    assert_frame_equal(bc.scan(path).cells, found.cells)
    on_dask = bc.scan(dd.from_pandas(table, npartitions=5)).cells
    assert on_dask.equals(bc.scan(table).cells)
    assert on_dask["cause"].tolist() == found.cells["cause"].to_list()


def test_a_saved_model_finds_them_in_a_file_and_one_row_at_a_time(run, path, found):
    bc.save(found.detector, "model.bck")
    run("predict", "model.bck", path, "--cells", "cells.parquet")
    assert_frame_equal(pl.read_parquet("cells.parquet"), found.cells)
    model, rows = bc.load("model.bck"), pl.read_csv(path, infer_schema=False)
    errors = found.cells.filter(~pl.col("kind").is_in(TABLE_KINDS), severity="error")
    for row, reason in errors.select("row", "reason").rows():
        alone = rows.row(row, named=True)
        assert model.explain(alone)["reason"].item() == reason
        assert model.predict(alone).tolist() == [-1]
        assert -model.score_samples(alone)[0] == found.rows["score"][row]


@pytest.mark.parametrize("seed", [1, 2])
def test_neither_the_order_of_rows_nor_the_seed_changes_an_error(ledger, found, seed):
    order = np.random.default_rng(seed).permutation(600)
    shuffled = bc.scan(ledger.spoilt()[order], seed=seed).cells
    shuffled = shuffled.with_columns(row=order[shuffled["row"]])
    # Which copy comes first does depend on the order.
    kept = ~pl.col("kind").str.starts_with("repeated"), pl.col("severity") == "error"
    same = [cells.filter(*kept).drop("expected", "reason") for cells in (shuffled, found.cells)]
    assert_frame_equal(*same, check_row_order=False)


def test_checks_learned_from_trusted_rows_judge_new_ones(ledger):
    found = bc.scan(ledger.spoilt(), reference=ledger.clean(seed=1))
    assert set(found.cells["kind"]) >= set(KINDS)
    assert set(found.cells.filter(severity="error")["kind"]) >= set(KINDS) - ledger.ODD


def test_a_table_that_another_program_saved_again_has_no_new_errors(ledger, tmp_path):
    table = ledger.clean().with_columns(
        zip=pl.col("town").replace_strict(
            {town: f"0{1000 + at}" for at, town in enumerate(ledger.TOWNS)}
        ),
        paid=(pl.col("channel") == "online").cast(pl.String).str.to_titlecase(),
        opened=pl.col("town").replace_strict(
            {town: f"2001-03-{13 + at}" for at, town in enumerate(ledger.TOWNS)}
        ),
    )
    again = table.with_columns(
        pl.col("start", "end", "opened").str.to_date().dt.strftime("%m/%d/%Y"),
        pl.col("zip").cast(int),
        pl.col("paid").str.to_uppercase(),
        pl.col("fee").str.strip_prefix("$"),
    )
    again.write_csv(tmp_path / "again.csv")
    later, same = (bc.scan(one, reference=table) for one in (tmp_path / "again.csv", table))
    assert later.cells.filter(severity="error")["kind"].to_list() == ["seen_before"]
    assert_frame_equal(later.rows["score", "flagged"], same.rows["score", "flagged"])


def test_a_cause_that_the_detector_gave_a_cell_still_accepts_it(ledger, path):
    row = ledger.FAULTS["scale"][0]
    before = bc.scan(path, accepted=["grams is high"])
    assert before.accepted.rows() == [("grams is high", 1)]
    assert before.cells.filter(row=row).is_empty()
