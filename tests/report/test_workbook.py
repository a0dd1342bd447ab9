"""The marked workbook, read back by another library."""

from datetime import datetime

import openpyxl
import polars as pl
import pytest

import backcheck as bc
from backcheck.table.write import sheets


def test_suspect_cells_are_coloured_and_carry_their_reason(run, orders):
    run("scan", orders, "--report", "marked.xlsx", "--cells", "cells.csv")
    cells, book = pl.read_csv("cells.csv"), openpyxl.load_workbook("marked.xlsx")
    sheet, listing = book.worksheets
    names = [cell.value for cell in sheet[1]]
    marked = {
        (cell.row - 2, names[cell.column - 1]): cell.comment.text
        for row in sheet.iter_rows(min_row=2)
        for cell in row
        if cell.fill.fill_type
    }
    assert marked.keys() == set(cells["row", "column"].rows())
    assert all(
        reason in marked[row, name] for row, name, reason in cells["row", "column", "reason"].rows()
    )
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:M1201")
    _, *findings = listing.values
    families = cells["cause"].str.replace(r"(misspelt|not a number): .*", "$1")
    assert {line[3]: line[1] for line in findings} == dict(families.value_counts().rows())
    assert {line[6] for line in findings} <= set(cells["cause"])
    assert all(line[4] in sheet.cell(line[5], len(names)).value for line in findings)


def test_cells_are_typed_only_where_nothing_is_lost(tmp_path):
    usual = {"price": "1.234,50", "zip": "01067", "day": "31.01.2026 09:30", "note": "plain"}
    odd = [
        {"price": "0,1234567890123456789", "day": "2026-01-31T09:30:00+02:00", "note": "=1+1"},
        {"price": "007", "day": "01.02.1850", "note": "<r>x</r>"},
        {"price": "5 kg", "day": "2026-01-31 09:30:00.25", "note": "http://example.com"},
    ]
    rows = [usual] * 200 + [usual | one for one in odd]
    pl.DataFrame(rows).write_csv(tmp_path / "table.csv", separator=";")
    bc.scan(tmp_path / "table.csv", report=tmp_path / "marked.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "marked.xlsx").active
    _, first, *others = (line[:4] for line in sheet.values)
    assert first == (1234.5, "01067", datetime(2026, 1, 31, 9, 30), "plain")
    assert sheet["A2"].number_format == "#,##0.00"
    assert others[-3:] == [tuple(row.values()) for row in rows[-3:]]
    assert not any(cell.data_type == "f" or cell.hyperlink for row in sheet for cell in row)


def test_a_table_that_no_sheet_holds_is_refused(orders, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "_SHEET_ROWS", 1000)
    with pytest.raises(bc.InputError, match=r"write the report as \.html"):
        bc.scan(orders, report=tmp_path / "marked.xlsx", out=tmp_path / "rows.csv")
    assert list(tmp_path.iterdir()) == []
