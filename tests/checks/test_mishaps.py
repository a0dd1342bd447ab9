"""The mistakes that spreadsheets, exports and tired hands make, and what only looks like them."""

import runpy
from functools import cache
from pathlib import Path
from zipfile import ZipFile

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


def test_a_spelling_that_does_not_dominate_is_never_put_in_unasked():
    titles = ["Journal of dairy science"] * 9 + ["Journal of Dairy Science"] * 2
    table = pl.DataFrame({"journal": [*titles, *["Nature", "Science", "The Lancet"] * 60]})
    cells = bc.scan(table).cells.filter(kind="spelling")
    assert set(cells["severity", "fix", "suggestion"].rows()) == {("error", None, titles[0])}


def test_a_slip_in_gathered_text_is_odd_at_most():
    towns = ["Leeds ", *["Leeds", "York", "Derby"] * 60]
    kept = pl.DataFrame(dict.fromkeys(["town", "office", "depot"], towns))
    asked = kept.rename(lambda name: f"Which {name} is nearest?")
    found = [bc.scan(one).cells.filter(row=0)["severity"].to_list() for one in (kept, asked)]
    assert found == [["error"] * 3, ["odd"] * 3]


def test_a_model_keeps_no_name_that_stands_once(tmp_path):
    names = [f"Zed Quux{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"] * 2
    names += [f"Person {at}" for at in range(2000)] + ["Ann Onceonly", "ANN ONCEONLY"]
    table = pl.DataFrame({"name": names, "size": [len(name) for name in names]})
    bc.save(bc.Detector().fit(table), tmp_path / "model.bck")
    manifest = ZipFile(tmp_path / "model.bck").read("manifest.json").decode()
    assert "Zed Quuxa" in manifest
    assert "Onceonly" not in manifest


@pytest.mark.parametrize(
    "columns",
    [
        {"cumulative_rain": [*range(0, 840, 7), *(at * at for at in range(120))]},
        {"from": ["Depot"] * 239 + ["Shop"], "to": ["Shop"] * 239 + ["Depot"]},
        {"days_overdue": [0] * 100 + list(range(1, 13)) + [0] * 128},
        {"titre": ["ND", "TNTC", "6.37E+07"] * 80},
        {"to_port": [*range(1, 59_250, 250), 65_535, 65_535, 65_535]},
        {"p99_lat_ms": [*range(20, 80)] * 4 + [120, 131]},
        {"state": ["CA", "IN", "PA", "MA", "CO", "DE", "Canada", "India"] * 30},
        {"amount": [*range(-1100, -863), 1000, 1010, 950]},
        {"shop": ["Tokyo", "Osaka"] * 120 + ["ホテルへチェックイン"]},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_resets_reversals_and_other_meanings_of_a_header_are_no_errors(errors_in, columns):
    assert errors_in(columns)["reason"].to_list() == []
