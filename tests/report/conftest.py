import shutil

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from backcheck.checks.suspects import findings
from backcheck.report.review import Offered
from backcheck.report.scan import ScanSummary

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def scan_view():
    """Makes the plain tables of a scan in which every piece of the user's text is `text`."""

    def make(text="x", rows=30, columns=3, flagged=12, **changes):
        names = [f"{at}{text}" for at in range(columns)]
        scores = np.linspace(20, 1, rows)
        oddest = pl.DataFrame({"row": range(rows), "score": scores}).with_columns(
            pl.lit(text).alias(name) for name in ["reason", "expected", "value", "where", "id"]
        )
        even = pl.col("row") % 2 == 0
        entries = oddest.with_columns(
            rank=pl.col("row") + 1,
            line=pl.col("row") + 2,
            file=pl.col("row").cast(pl.String) + text,
            flagged=pl.col("row") < flagged,
            listed=pl.col("row") < flagged,
            leads=True,
            column=pl.lit(names[-1]),
            cause=pl.col("row").cast(pl.String) + text,
            severity=pl.lit("odd"),
            kind=pl.when(even).then(pl.lit("high")).otherwise(pl.lit("rare")),
            fix=pl.when(pl.col("row") == 3).then(pl.lit(text)),
            suggestion=pl.when(pl.col("row") == 5).then(pl.lit(text)),
            fingerprint=pl.format("r{}-000000", pl.col("row").cast(pl.String).str.zfill(16)),
            confirmed=False,
            usual=pl.when(pl.col("row") == 3).then(pl.lit(text)),
            number=pl.when(even).then(900.0),
            low=pl.when(even).then(2.5),
            high=pl.when(even).then(6.0),
            trace=pl.lit(None, pl.String),
            peers=412,
            matches=pl.when(even).then(404).otherwise(1),
        )
        described = {"column": names, "kind": "category", "note": text, "blanks": 0, "distinct": 1}
        tables = {
            "entries": entries,
            "written": pl.DataFrame({name: [text] * rows for name in names}),
            "findings": findings(entries.filter("listed").with_columns(count=1)),
            "accepted": pl.DataFrame(schema={"cause": pl.String, "count": pl.Int64}),
            "columns": pl.DataFrame(described),
        }
        figures = {"rows": rows, "flagged": flagged, "threshold": scores[min(flagged, rows - 1)]}
        source = {"name": text, "unit": "line", "files": 2, "notices": [text], "basis": text}
        offered = Offered(entries["row", "line", "file"], (tables | changes)["written"])
        source |= {
            "offer": lambda n: Offered(*(one.tail(n) for one in offered)),
            "values": lambda _: {},
            "cells": entries.filter("listed"),
            "verdicts": [],
            "lost": [],
            "contents": "0",
            "command": text,
        }
        return ScanSummary(**source | {"scores": scores, "errors": 0} | tables | figures | changes)

    return make


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, folder):
    """Opens a page. The test fails on any message, dialog, or request but for the page itself."""
    faults = []
    context = browser.new_context()

    def open_page(name, width=1200):
        address = (folder / f"{name}.html").as_uri()
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("console", "pageerror"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url == address or faults.append(sent.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert faults == []
