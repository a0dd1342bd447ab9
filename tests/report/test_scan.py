import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.report import docket
from backcheck.report.next_steps import next_steps


def page_of(summary):
    return summary._page()


def test_the_page_opens_with_what_was_found(scan_view):
    page = page_of(scan_view(rows=30, flagged=12))
    assert "<h1>12 of 30 rows stand out</h1>" in page
    assert "40% of the table, with 12 findings" in page
    assert "usually 2.5 to 6" in page
    assert "in 1 of 412 rows" in page


def test_a_clean_table_says_so_and_still_shows_its_oddest_rows(scan_view):
    view = scan_view(flagged=0)
    for html in (page_of(view), view._repr_html_()):
        assert "Nothing stands out in 30 rows" in html
        assert "Not flagged." in html


@pytest.mark.parametrize("columns", [16, 2000])
def test_the_page_stays_under_five_megabytes(scan_view, columns):
    view = scan_view('"' * 500, rows=600, columns=columns, flagged=600, notices=['"' * 500] * 999)
    assert len(page_of(view).encode()) < 5_000_000


def test_a_wide_table_shows_the_column_at_fault_first(scan_view):
    assert scan_view(columns=100).review.columns[:2] == ["99x", "0x"]


def test_a_column_name_is_not_a_pattern(scan_view):
    cells = pl.DataFrame([pl.Series(name, [name] * 30) for name in ["^a.*$", "*", "ab"]])
    assert scan_view(written=cells).review.rows[0]["cells"] == cells.row(0, named=True)


def test_markup_and_control_characters_stay_text(scan_view):
    view = scan_view("<b id=x>\u202e")
    for html in (page_of(view), view._repr_html_()):
        assert "<b id=x>" not in html
        assert "&lt;b id=x&gt;\\u202e" in html


def test_a_notebook_gets_no_script_and_no_page_wide_style(scan_view):
    fragment = scan_view()._repr_html_()
    assert "<script" not in fragment
    assert "body {" not in fragment


@pytest.mark.parametrize("threshold", [-np.inf, 1.0, np.inf])
@pytest.mark.parametrize("scores", [[1.0] * 30, [np.inf] + [1.0] * 29])
def test_degenerate_scores_are_drawn_with_real_numbers(scan_view, scores, threshold):
    page = page_of(replace(scan_view(), scores=np.array(scores), threshold=threshold))
    assert "<title>30 rows" in page or "<title>29 rows" in page
    assert "nan%" not in page
    assert "inf%" not in page


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


def test_an_ignored_column_is_not_on_the_page(members_page):
    page = members_page.with_suffix(".html").read_text(encoding="utf-8")
    assert "hush" not in page
    assert "secret" not in [name for name, *_ in data_of(page)["columns"]]
    assert "<button>secret" not in page


@pytest.mark.parametrize("limit", ["MOST_VALUES", "MOST_CELLS"])
def test_what_the_page_cannot_hold_is_still_counted(members, monkeypatch, limit):
    monkeypatch.setattr(docket, limit, 4)
    cells = bc.scan(members)._summary.cells.with_columns(topic="family")
    families = cells["family"].unique(maintain_order=True).to_list()
    none = cells.clear().with_columns(kind=pl.lit(""))
    held = docket.Docket.of(cells, none, families[1:], [], [], 1)
    values = [one for own in held.values.values() for one in own]
    assert 0 < sum(len(one.cells) for one in values) < len(cells) / 2
    counts = [(len(one.cells) + one.more, one.fix is not None) for one in values]
    omitted = held.omitted.values()
    assert sum(n for n, _ in counts) + sum(one.cells for one in omitted) == len(cells)
    fixes = sum(n for n, has_fix in counts if has_fix) + sum(one.fixes for one in omitted)
    assert fixes == cells["fix"].count()


@pytest.mark.parametrize(
    ("table", "file", "out"),
    [
        ("in/my orders.xlsx", "", "'my orders.fixed.xlsx'"),
        ("nights/", "nights/1.parquet", "nights.fixed.parquet"),
        ("data/*.jsonl.gz", "", "table.fixed.jsonl.gz"),
        ("shop.sqlite", "", "shop.fixed.csv"),
    ],
)
def test_the_command_names_a_copy_in_the_tables_own_format(table, file, out):
    assert next_steps("backcheck fix it", table, file).fix.endswith(f" --out {out}")


def test_a_text_that_a_verdict_changes_is_held_however_many_others_wait(monkeypatch):
    monkeypatch.setattr(docket, "MOST_VALUES", 6)
    notes = [f"R&amp;D {at} note" if at % 5 == 0 else f"note {at}" for at in range(200)]
    table = pl.DataFrame({"note": notes, "film": ["Tom &amp; Jerry", "Up"] * 100})
    said = {"cause": "film holds an HTML entity", "was": "Tom &amp; Jerry", "verdict": "wrong"}
    found = bc.scan(table, verdicts=[said | {"value": "Tom"}])
    (value,) = found._summary.docket.values[said["cause"]]
    assert (value.text, len(value.cells) + value.more) == (said["was"], 100)


def test_the_page_knows_the_offer_that_a_verdict_replaced():
    table = pl.DataFrame({"city": ["Birmingam", *["Birmingham", "Edinburgh"] * 200]})
    said = {"row": 0, "column": "city", "was": "Birmingam", "verdict": "wrong"}
    found = bc.scan(table, verdicts=[said | {"value": "BIRMINGAM"}])
    (value,) = found._summary.docket.values["city is misspelt"]
    assert (value.fix, value.suggestion) == (None, "Birmingham")
