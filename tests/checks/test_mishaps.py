"""The mistakes that spreadsheets, exports and tired hands make, and what only looks like them."""

import runpy
from functools import cache
from pathlib import Path

import dask.dataframe as dd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.checks.catalogue import CHECKS, ROW_KINDS
from backcheck.engines import base
from backcheck.evidence.suspects import described
from backcheck.parts import tag_of
from backcheck.regularities import first_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*no detector")

MADE = runpy.run_path(str(Path(__file__).with_name("mishaps.py")))["MISHAPS"]
MISHAPS = {name: make() for name, make in MADE.items()}
OF_TABLES = {one.kind: name for name, one in MISHAPS.items() if one.kind not in ROW_KINDS}
OF_ROWS = {one.kind: name for name, one in MISHAPS.items() if one.kind in ROW_KINDS}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    @cache
    def scan(name):
        path = tmp_path_factory.mktemp(name) / "table.csv"
        MISHAPS[name].table().write_csv(path)
        return path, bc.scan(path)

    return scan


def test_every_check_has_a_table_here_or_a_fault_in_the_ledger(ledger):
    others = {"history", "shifted", "repeated_row", "symbol", *ledger.FAULTS}
    assert {tag_of(check) for check in CHECKS} == others | OF_TABLES.keys() | OF_ROWS.keys()


@pytest.mark.parametrize("name", MISHAPS)
def test_it_is_one_finding_that_says_what_happened_and_how_to_mend_it(scanned, name):
    mishap, cells = MISHAPS[name], scanned(name)[1].cells
    row, column = next(iter(mishap.cells))
    first = cells.filter(pl.col("column").eq_missing(column), row=row, kind=mishap.kind)
    own = cells.filter(cause=first["cause"].item())
    offered = own.select("row", "column", pl.coalesce("fix", "suggestion")).rows()
    assert {(row, column): text for row, column, text in offered} == mishap.cells
    assert mishap.said in own.sort("row")["reason"][0]
    assert set(own["severity"]) == {mishap.severity} or not mishap.severity
    assert set(cells.filter(severity="error")["row", "column"].rows()) <= mishap.cells.keys()


@pytest.mark.parametrize("name", MISHAPS)
def test_what_only_looks_like_it_is_no_error(name):
    cells = bc.scan(MISHAPS[name].table(is_spoilt=False)).cells
    assert cells.filter(severity="error")["reason"].to_list() == []


def test_rows_of_totals_are_odd_where_they_add_up(scanned):
    cells = scanned("total_row")[1].cells.filter(cause="party marks totals among their parts")
    assert sorted(cells["row"]) == [row for row in range(3, 240, 4) if row != 43]
    assert set(cells["severity"]) == {"odd"}


@pytest.mark.parametrize("name", OF_TABLES.values())
def test_a_table_check_finds_the_same_in_batches_and_on_dask(scanned, name, monkeypatch):
    path, found = scanned(name)
    monkeypatch.setattr(base, "BATCH_ROWS", 41)
    assert_frame_equal(bc.scan(path).cells, found.cells)
    table = dd.from_pandas(MISHAPS[name].table().to_pandas(), npartitions=3)
    assert bc.scan(table).cells["cause"].tolist() == found.cells["cause"].to_list()


@pytest.mark.parametrize("name", OF_ROWS.values())
def test_a_saved_row_check_finds_it_in_one_row(scanned, name, tmp_path):
    found, mishap = scanned(name)[1], MISHAPS[name]
    bc.save(found.detector, tmp_path / "model.bck")
    row = min(row for row, _ in mishap.cells)
    checks = (model := bc.load(tmp_path / "model.bck")).fitted_.checks
    alone = model.fitted_.schema.encode(mishap.table()[row])
    assert any(mishap.said in reason for reason in described(checks.suspects(alone))["reason"])


def test_rows_past_the_limit_are_left_alone(scanned, monkeypatch):
    monkeypatch.setattr(first_rows, "MOST_ROWS", 100)
    monkeypatch.setattr(base, "BATCH_ROWS", 41)
    assert bc.scan(scanned("swapped_dates")[0]).cells.filter(kind="sequence")["row"].to_list() == [
        62
    ]
