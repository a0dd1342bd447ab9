"""A page is never written over a table, and ends with commands that run."""

import shlex
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")


def test_no_result_writes_its_page_over_its_table(orders, tmp_path):
    table = pd.read_csv(orders).head(300)[["country", "currency", "total", "channel"]]
    table.to_csv(path := tmp_path / "few.csv", index=False)
    guard = bc.BackgroundCheck().fit(table.drop(columns="channel"), table["channel"])
    before = path.read_bytes()
    for result in (
        bc.drift(guard, path),
        bc.new_classes(guard, path),
        bc.evaluate(path, "channel", folds=2),
    ):
        with pytest.raises(bc.InputError, match="also an input"):
            result.to_html(path)
    assert path.read_bytes() == before


def test_the_page_s_command_reads_a_database_as_the_scan_did(run, orders):
    with sqlite3.connect("shop.db") as shop:
        for name in ("orders", "others"):
            pd.read_csv(orders).to_sql(name, shop, index=False)
    found = bc.scan("shop.db", from_table="orders", ignore=["total"])
    assert (
        "1 cell changed"
        in run(*shlex.split(found._summary.command)[1:], "--out", "fixed.csv").stdout
    )
    assert "Germany" in Path("fixed.log.csv").read_text()
