from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from backcheck.report.page import render


def page_of(summary):
    return render("scan.html", summary)


def test_the_page_opens_with_what_was_found(scan_view):
    page = page_of(scan_view(rows=30, flagged=12))
    assert "<h1>12 of 30 rows stand out</h1>" in page
    assert "40% of the table, with 12 causes" in page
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
