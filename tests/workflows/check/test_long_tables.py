"""The quick ways that a long table takes find what the plain ones do."""

import runpy
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines import base, local
from backcheck.evidence.protocols import Screens
from backcheck.links import tally

LIMITS = {"MANY_ROWS": 20, "_MANY": 3, "_VERY_MANY": 3, "_FEW_TEXTS": 3, "_FEW_PAIRS": 0}
LIMITS |= {"_COMPARED_AT_ONCE": 16, "_LISTED_ROWS": 20, "_UNMERGED": 50}


@pytest.fixture
def as_if_long(monkeypatch):
    def lower(batch_rows):
        monkeypatch.setattr(base, "BATCH_ROWS", batch_rows)
        ours = [one for name, one in sys.modules.items() if name.startswith("backcheck.")]
        for name, limit in LIMITS.items():
            homes = [one for one in ours if name in vars(one)]
            assert homes, name
            for home in homes:
                monkeypatch.setattr(home, name, limit)

    return lower


@pytest.fixture(scope="module", params=["ledger", "mishaps"])
def table(request, tmp_path_factory, write_orders):
    path = tmp_path_factory.mktemp("long") / "table.csv"
    if request.param == "ledger":
        maker = runpy.run_path(str(Path(__file__).parents[2] / "checks" / "ledger.py"))
        maker["spoilt"]().write_csv(path)
    else:
        write_orders(path, rows=1500, mishaps=True)
    return path, bc.check(path).cells


@pytest.mark.parametrize(("threads", "room"), [(1, 0), (2, local.KEPT_BYTES)])
def test_check_finds_the_same(table, as_if_long, monkeypatch, threads, room):
    path, plain = table
    as_if_long(397)
    monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
    monkeypatch.setattr(local, "KEPT_BYTES", room)
    assert plain["kind"].n_unique() > 6
    assert_frame_equal(bc.check(path).cells, plain)


def test_a_scan_finds_the_same(table, as_if_long):
    plain = bc.scan(table[0])
    as_if_long(701)
    quick = bc.scan(table[0])
    assert_frame_equal(quick.cells, plain.cells)
    assert_frame_equal(quick.rows, plain.rows, check_exact=True)


def test_no_report_is_stronger_than_its_lead(table):
    fitted = bc.Detector().fit(frame := pl.read_csv(table[0], infer_schema=False)).fitted_
    encoded, reports = fitted.schema.encode(frame), 0
    for check in (one for one in fitted.checks.of_rows if isinstance(one, Screens)):
        leads = {}
        for one in check.leads(encoded):
            for at, row in enumerate(one.rows):
                own = {n: m[at] if np.ndim(m) else m for n, m in one.measures.items()}
                leads.setdefault((row, one.column), []).append((one.sort, one.is_notable, own))
        for one in check.find(encoded):
            own, reports = leads[one.rows[0], one.column], reports + 1
            assert not one.is_notable or any(is_notable for _, is_notable, _ in own)
            assert any(
                sort == one.sort
                and most.keys() == one.measures.keys()
                and all(most[name] >= one.measures[name] - 1e-9 for name in most)
                for sort, _, most in own
            )
    assert reports > 1


@pytest.mark.parametrize("parts", [1, 7])
def test_values_are_counted_exactly_and_measurements_by_a_sample(parts, monkeypatch):
    monkeypatch.setattr(tally, "_UNMERGED", 100)
    monkeypatch.setattr(tally, "_MOST_MEASURES", 1000)
    codes = np.random.default_rng(0).integers(2**62, 2**62 + 8000, 14_000)
    distinct, counts = np.unique(codes, return_counts=True)
    exact, measured = tally._Counter(False), tally._Counter(True)
    for at, own in enumerate(np.split(codes, parts)):
        part = (
            tally.Codes(*np.unique(own, return_counts=True)) if at % 2 else tally.Codes(own, None)
        )
        exact.add(part)
        measured.add(part)
    whole, some = exact.values(None, 0), measured.values(None, 0)
    assert (whole.codes.tolist(), whole.counts.tolist()) == (distinct.tolist(), counts.tolist())
    assert some.counts.tolist() == counts[distinct.searchsorted(some.codes)].tolist()
    assert (some.filled, some.is_complete) == (len(codes), False)
    assert some.distinct == pytest.approx(len(distinct), rel=0.1)
    assert 500 < len(some.codes) <= 1000
