import datetime as dt
import struct
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt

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


def test_an_error_cell_is_read_as_it_shows_and_no_value_as_a_blank(book, read):
    found = read(book(sales=[["k", "n"], ["a", 1], ["b", "#DIV/0!"], ["c", "#N/A"]]))
    assert found.frame["n"].to_list() == ["1", "#DIV/0!", None]
    assert "line 3: a cell holds a spreadsheet's error" in found.said


def test_errors_and_merges_in_the_old_binary_format(tmp_path, read):
    sheet = (made := xlwt.Workbook()).add_sheet("sales")
    for row, cells in enumerate([["region", "n"], [None, 1], [None, None], ["south", 3]], 2):
        for column, cell in enumerate(cells, 1):
            if cell:
                sheet.write(row, column, cell)
    sheet.write_merge(3, 4, 1, 1, "north")
    sheet.row(4).set_cell_error(2, "#REF!")
    made.save(tmp_path / "book.xls")
    rows = read(tmp_path / "book.xls").frame.rows()
    assert rows == [("north", "1"), ("north", "#REF!"), ("south", "3")]


def test_a_merged_cell_has_its_value_in_every_row(book, read):
    rows = [["Sales"], ["region", "sold", None], [None, "Q1", "Q2"]]
    rows += [["north", 1, 2], [None, 3, 4], [None, None, None], ["south", 5, None]]
    made = openpyxl.load_workbook(path := book(sales=rows))
    for cells in ["A1:C1", "A2:A3", "B2:C2", "A4:A6", "B7:C7"]:
        made.active.merge_cells(cells)
    made.save(path)
    found = read(path)
    assert found.frame.columns == ["region", "sold Q1", "sold Q2"]
    assert found.frame.rows() == [("north", 1, 2), ("north", 3, 4), ("south", 5, 5)]


@pytest.mark.parametrize(
    ("top", "merges", "names"),
    [
        ([["Sales", "k", "n"]], ["A1:A2"], ["Sales", "k", "n"]),
        ([["Sales", "k", "n"]], ["A1:A6"], ["Sales", "k", "n"]),
        ([["Sales", "sold"], [None, "k", "n"]], ["B1:C1"], ["Sales", "sold k", "sold n"]),
        (
            [["Sales", "in"], [None, 2025, 2026]],
            ["A1:A2", "B1:C1"],
            ["Sales", "in 2025", "in 2026"],
        ),
    ],
)
def test_a_header_takes_in_rows_of_names_and_never_data(top, merges, names, book, read):
    rows = [(None, f"k{at}", at) for at in range(8)]
    made = openpyxl.load_workbook(path := book(sales=[*top, *rows]))
    for cells in merges:
        made.active.merge_cells(cells)
    made.save(path)
    found = read(path, header_line=1)
    assert (found.frame.columns, found.frame.rows()) == (names, rows)
    assert ("rows 1 to 2 were joined into the header" in found.said) == (len(top) == 2)


@pytest.mark.parametrize("far", ["Z900", "XFD1048576"])
def test_a_far_cell_does_not_make_its_sheet_the_largest(far, book, read):
    made = openpyxl.load_workbook(path := book(notes=[["about"]], sales=[["a", "b"], [1, 2]]))
    made["notes"][far] = "x"
    made.save(path)
    assert read(path).frame.to_dicts() == [{"a": 1, "b": 2}]


def test_totals_and_notes_under_a_sheet_s_table_are_no_rows(book, read):
    rows = [("a", 1.5), ("b", 2.0), ("c", 3.0)]
    found = read(book(sales=[["k", "n"], *rows, ["Total", 6.5], [], ["Source: tills"]]))
    assert found.frame.rows() == rows
    assert "line 5 holds totals" in found.said
    assert "line 7 holds a note" in found.said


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


def packed(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_each_type_of_cell_is_read_as_what_it_shows(book, read):
    rows = [
        (
            dt.timedelta(hours=27, minutes=5),
            dt.datetime(2026, 1, 2),
            True,
            dt.time(9, 0, 1, 250_000),
        ),
        (dt.timedelta(minutes=-90), dt.datetime(2026, 1, 2, 3, 4, 5, 678_000), False, dt.time()),
    ]
    found = read(book(shifts=[["took", "at", "paid", "from"], *rows]))
    assert found.frame.rows() == rows
    assert found.values["took"].tolist() == [97_500, -5400]


def opendocument(path, *rows, styles=""):
    def row(cells):
        tags = (cell if cell[:1] == "<" else f"<table:table-cell {cell}/>" for cell in cells)
        return f"<table:table-row>{''.join(tags)}</table:table-row>"

    prefixes = ["office", "table", "text", "style", "number", "calcext"]
    spaces = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    table = f'<table:table table:name="shifts">{"".join(map(row, rows))}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content {spaces}>{styles}{table}"
        "</office:document-content>",
    }
    return packed(path, parts)


WORD = 'office:value-type="string" office:string-value="{}"'.format
TIME = 'office:value-type="time" office:time-value="{}"'.format


def test_times_and_durations_in_opendocument(tmp_path, read):
    styles = (
        '<number:time-style style:name="N1" number:truncate-on-overflow="false"/>'
        '<style:style style:name="hours" style:data-style-name="N1"/>'
    )
    short = TIME("PT00H45M00S") + ' table:style-name="hours"'
    rows = [
        map(WORD, ["from", "took", "break"]),
        [TIME("PT09H30M00S"), TIME("PT20H05M00S"), short],
        [TIME("PT17H00M01.25S"), TIME("PT34H05M00S"), 'table:formula="of:=1+1"'],
    ]
    found = read(opendocument(tmp_path / "book.ods", *rows, styles=styles))
    assert found.frame.rows() == [
        (dt.time(9, 30), dt.timedelta(hours=20, minutes=5), dt.timedelta(minutes=45)),
        (dt.time(17, 0, 1, 250_000), dt.timedelta(hours=34, minutes=5), None),
    ]
    assert "line 3: a formula was never calculated" in found.said


def test_errors_and_merges_in_opendocument(tmp_path, read):
    error = (
        f'<table:table-cell {WORD("")} calcext:value-type="error" '
        'table:number-columns-repeated="2"><text:p>Err:532</text:p></table:table-cell>'
    )
    number = 'office:value-type="float" office:value="1"'
    rows = [
        map(WORD, ["region", "m", "n"]),
        [WORD("north") + ' table:number-rows-spanned="2"', number, number],
        ["<table:covered-table-cell/>", error],
    ]
    found = read(opendocument(tmp_path / "book.ods", *rows))
    assert found.frame.rows() == [("north", "1", "1"), ("north", "Err:532", "Err:532")]


@pytest.mark.parametrize(("saved", "is_told"), [("", True), (0, True), (3, False)])
def test_a_formula_that_was_never_calculated_gets_a_notice(saved, is_told, tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write_column(0, 0, ["n", 1, 2])
        sheet.write_formula(3, 0, "=A2+A3", value=saved)
    assert ("never calculated" in read(tmp_path / "book.xlsx").said) == is_told


def test_a_formula_with_no_saved_value_is_a_blank(book, read):
    found = read(book(sales=[["k", "n"], ["a", 1], ["b", "=B2+1"]]))
    assert (found.frame["n"].to_list(), "never calculated" in found.said) == ([1, None], True)


def test_cells_that_have_only_a_style_take_no_room(book, read):
    made = openpyxl.load_workbook(path := book(sales=[["a", "b"], [1, 2]]))
    made.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    made.save(path)
    assert read(path).frame.rows() == [(1, 2)]


def test_a_binary_workbook_with_a_chart_sheet_errors_and_a_merge(tmp_path, read):
    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    kinds = ["chartsheet", "worksheet"]
    sheets = [record(0x9C, struct.pack("<II", 0, 1) + text(kind) + text(kind)) for kind in kinds]
    cells = [record(6, bytes(8) + text("n")), record(5, bytes(8) + struct.pack("<d", 1.5))]
    cells += [record(3, bytes(8) + b"\x07"), record(11, bytes(8) + b"\x17" + bytes(10))]
    cells += [record(5, bytes(8) + struct.pack("<d", 2.5))]
    cells += [record(5, struct.pack("<I4xd", 1, 7))]
    merge = record(176, struct.pack("<4I", 4, 5, 0, 0))
    rows = [record(0, struct.pack("<I", at) + bytes(13)) + cell for at, cell in enumerate(cells)]
    base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{{0}}" Type="{base}/{{0}}" Target="{{1}}"/>'.format
    root = link("officeDocument", "xl/workbook.bin")
    links = "".join(link(kind, f"{kind}s/sheet1.bin") for kind in kinds)
    parts = {
        "_rels/.rels": f"<Relationships>{root}</Relationships>",
        "xl/_rels/workbook.bin.rels": f"<Relationships>{links}</Relationships>",
        "xl/workbook.bin": b"".join([*sheets, record(0x90), record(0x9D), record(0x84)]),
        "xl/chartsheets/sheet1.bin": record(0x81) + record(0x82),
        "xl/worksheets/sheet1.bin": b"".join(
            [record(0x94, bytes(16)), record(0x91), *rows, record(0x92), merge]
        ),
    }
    found = read(packed(tmp_path / "book.xlsb", parts))
    assert found.frame["n"].to_list() == ["1.5", "#DIV/0!", "#REF!", "2.5", "2.5"]


@pytest.mark.parametrize("changed", [(b"Paris", b"Parys"), (b"<v>1234<", b"<v>1284<")])
def test_a_part_that_fails_its_checksum_is_refused(changed, tmp_path, read):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as made:
        made.add_worksheet().write_row(0, 0, ["Paris", 1234])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    path.write_bytes(packed(path, parts).read_bytes().replace(*changed))
    with pytest.raises(InputError, match="damaged workbook: Bad CRC"):
        read(path)
