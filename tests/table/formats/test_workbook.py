import datetime as dt
import zipfile

import openpyxl
import pytest

from backcheck.errors import InputError
from backcheck.table.formats import workbook_archive


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, rows in sheets.items():
            sheet = made.create_sheet(name)
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return book


def test_cells_keep_their_types_and_rows_their_numbers(book, read):
    rows = [
        (1, 1.5e-12, "02134", dt.date(2026, 1, 2), dt.time(9, 30), "NA"),
        (2, 0.25, "10001", dt.date(2026, 1, 3), dt.time(17, 0), "None"),
    ]
    sheet = [[], [None, "Sales"], [], [None, *"abcdef"], [None, *rows[0]], [], [None, *rows[1]]]
    found = read(book(sales=sheet))
    assert (found.frame.columns, found.frame.rows(), found.lines) == (list("abcdef"), rows, [5, 7])


def test_stray_text_costs_the_numbers_no_digits(book, read):
    found = read(book(sales=[["n"], *[[1.23456789012e-7]] * 9, ["twelve"]]))
    assert (found.values["n"][0], found.frame["n"][-1]) == (1.23456789012e-7, "twelve")


def test_an_error_cell_is_a_blank_with_a_notice(book, read):
    found = read(book(sales=[["k", "n"], ["a", 1], ["b", "#DIV/0!"]]))
    assert found.frame["n"].to_list() == [1, None]
    assert "error" in found.said


def test_the_largest_sheet_is_read_unless_one_is_named(book, read):
    path = book(notes=[["about"], ["this"]], empty=[], sales=[["a", "b"], [1, 2], [3, 4]])
    found = read(path)
    assert found.frame.columns == ["a", "b"]
    assert "'sales', was read; the sheet option can pick 'notes'" in found.said
    assert read(path, sheet="notes").frame.columns == ["about"]
    with pytest.raises(InputError, match="no sheet 'sale'; it has 'notes', 'empty', 'sales'"):
        read(path, sheet="sale")
    with pytest.raises(InputError, match="it is empty"):
        read(path, sheet="empty")


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out(tmp_path, read):
    made = openpyxl.Workbook()
    made.active["A1"], made.active["XFD1048576"] = "a", 1
    made.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read(tmp_path / "far.xlsx")


def test_the_unpacked_size_is_limited(book, read, monkeypatch):
    monkeypatch.setattr(workbook_archive, "MAX_WORKBOOK_BYTES", 2**20)
    path = book(sales=[["a"], [1]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2**20)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(path)
