"""A check is one file and one line in the list. These add the manual's, and a table check."""

import importlib
import json
import re
import runpy
import sys
from pathlib import Path

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.checks import catalogue
from backcheck.engines import base
from backcheck.engines.dask import connecting
from backcheck.table import formats

MANUAL = Path(__file__).parents[2] / "docs" / "architecture.md"
(ROW_CHECK,) = re.findall(r"^```python\n(.*?)^```", MANUAL.read_text("utf-8"), re.S | re.M)
TABLE_CHECK = """
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part

class Gap(Part, tag="gap", frozen=True):
    @classmethod
    def learn(cls, table):
        return cls()

    def summarise(self, table, places):
        texts = (table.written(row, "order_id") for row in range(len(table)))
        return [(places.first_row + row, int(text[1:7])) for row, text in enumerate(texts)]

    def merge(self, summaries):
        return [pair for summary in summaries for pair in summary]

    def conclude(self, summary):
        after = [row for (_, last), (row, own) in zip(summary, summary[1:]) if own != last + 1]
        reason = "an order is missing above"
        yield Suspects(after, "order_id", "order_id follows a gap", reason, {"is_gap": True})
        yield Suspects(None, None, "orders are missing", f"{len(after)} orders are missing")
"""
CAUSES = {"order_id is shouted": 2, "order_id follows a gap": 2, "orders are missing": 1}


@pytest.fixture
def table(clean_orders, tmp_path, monkeypatch):
    """With both checks in the list, and faults for them in a column that the detector ignores."""
    (tmp_path / "shouted.py").write_text(ROW_CHECK)
    (tmp_path / "gap.py").write_text(TABLE_CHECK)
    monkeypatch.syspath_prepend(tmp_path)
    added = [importlib.import_module("shouted").Shouted, importlib.import_module("gap").Gap]
    orders = pl.read_csv(clean_orders, infer_schema=False)
    orders = orders.filter(~pl.col("order_id").is_in(["A100100", "A100900"]))
    for row in (7, 1100):
        orders[row, "order_id"] += "!"
    orders.write_csv(tmp_path / "orders.csv")
    before = list(catalogue.CHECKS)
    catalogue.CHECKS[:] = [*catalogue.READING_CHECKS, *added]
    yield tmp_path / "orders.csv"
    catalogue.CHECKS[:] = before
    del sys.modules["shouted"], sys.modules["gap"]


def added_cells(cells):
    return (
        cells.filter(pl.col("kind").is_in(["shouted", "gap"]))
        .select("row", "value", "suggestion")
        .rows()
    )


EXPECTED = [
    (None, None, None),
    (7, "A100008!", "A100008"),
    (99, "A100101", None),
    (898, "A100901", None),
    (1100, "A101103!", "A101103"),
]


def test_its_cells_reach_python_the_terminal_json_the_file_and_the_page(run, table, tmp_path):
    found = bc.scan(table)
    assert added_cells(found.cells) == EXPECTED
    assert found.rows["flagged"][[7, 99, 898, 1100]].all()
    printed = run(
        "scan", table, "--cells", "cells.csv", "--report", "page.html", columns=200
    ).stdout
    in_json = json.loads(run("scan", table, "--json").stdout)["findings"]
    assert CAUSES.items() <= {one["cause"]: one["count"] for one in in_json}.items()
    assert added_cells(pl.read_csv("cells.csv")) == EXPECTED
    for shown in (printed, (tmp_path / "page.html").read_text("utf-8")):
        assert all(cause in shown for cause in CAUSES)
        assert "line 101 (A100101)" in shown
        assert "the whole table" in shown


def test_a_row_check_feeds_the_score_and_a_table_check_does_not(table):
    found = bc.scan(table)
    assert sorted(found.rows["rank"][[7, 1100]]) == [1, 2]
    assert found.detector.predict(table)[[7, 99, 1100]].tolist() == [-1, 1, -1]
    catalogue.CHECKS.pop()
    assert_frame_equal(bc.scan(table).rows["score", "rank"], found.rows["score", "rank"])


def test_its_causes_can_be_accepted(table):
    found = bc.scan(table, accepted=list(CAUSES))
    assert (dict(found.accepted.rows()), added_cells(found.cells)) == (CAUSES, [])


def test_a_saved_model_keeps_them(run, table):
    run("fit", table, "--out", "model.bck")
    run("predict", "model.bck", table, "--cells", "cells.csv")
    assert added_cells(pl.read_csv("cells.csv")) == EXPECTED
    row = pl.read_csv(table, infer_schema=False).row(7, named=True)
    assert bc.load("model.bck").explain(row)["cause"].item() == "order_id is shouted"
    catalogue.CHECKS.pop()
    with pytest.raises(bc.InputError, match="unknown check, 'gap'"):
        bc.load("model.bck")


def test_batches_and_dask_give_the_same_cells(run, table, monkeypatch):
    whole = bc.scan(table)
    monkeypatch.setattr(base, "BATCH_ROWS", 99)
    monkeypatch.setattr(formats.base, "BLOCK_BYTES", 2000)
    run("fit", table, "--out", "model.bck")
    with connecting.local_cluster() as cluster, Client(cluster, set_as_default=False):
        address = cluster.scheduler_address
        others = [bc.scan(table), bc.scan(table, scheduler=address)]
        run("predict", "model.bck", table, "--cells", "cells.csv", "--scheduler", address)
    assert added_cells(pl.read_csv("cells.csv")) == EXPECTED
    for found in others:
        assert_frame_equal(found.cells, whole.cells)
        assert found.to_dict() == whole.to_dict()


def test_the_manual_s_page_is_made_from_the_docstrings():
    script = runpy.run_path(str(Path(__file__).with_name("manual_page.py")))
    assert script["PAGE"].read_text("utf-8") == script["page"]()
