"""A workbook keeps all that it has, as openpyxl sees it and as the bytes of its parts show."""

import datetime as dt
import re
import zipfile
from random import Random

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import backcheck as bc

NAMES = ["id", "item", "price", "day", "at", "ok"]
DRAWS = {
    "item": lambda random: "t" + "".join(random.choices("ab <&>\"'é😀\n\t=", k=4)) + "t",
    "price": lambda random: random.choice([random.randint(-9, 9), random.randrange(1, 99, 2) / 8]),
    "day": lambda random: dt.datetime(2026, 1, 1) + dt.timedelta(random.randrange(99)),
    "at": lambda random: dt.time(random.randrange(1, 24), random.randrange(60)),
    "ok": lambda random: random.random() < 0.5,
}
SHAPES = {"price": "0.00", "day": "dd/mm/yyyy", "at": "hh:mm"}
SHEET = "xl/worksheets/sheet1.xml"


def text(value):
    if isinstance(value, dt.datetime):
        return str(value.date())
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, change):
    before = parts(path)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in before.items():
            archive.writestr(name, change(data) if name == SHEET else data)


def sheet_of(path):
    return openpyxl.load_workbook(path)["Sales & tax"]


def write(path, rows, more=None, top=0, left=0, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("Sales & tax")
        looks = {name: book.add_format({"num_format": shape}) for name, shape in SHAPES.items()}
        sheet.write_row(top, left, NAMES)
        for line, row in enumerate(rows, top + 1):
            for place, name in enumerate(NAMES, left):
                if row[name] is not None:
                    sheet.write(line, place, row[name], looks.get(name))
        book.add_worksheet("Notes").write(0, 0, "by hand")
        if more:
            more(book, sheet)


def write_with_openpyxl(path, rows, top, left, from_1904):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904 if from_1904 else book.epoch
    book.active.title = "Sales & tax"
    for line, row in enumerate([dict(zip(NAMES, NAMES, strict=True)), *rows], top + 1):
        for place, name in enumerate(NAMES, left + 1):
            book.active.cell(line, place, row[name]).number_format = SHAPES.get(name, "General")
    book.save(path)


def drawn_rows(random, count=12):
    rows = [{"id": row} | {n: draw(random) for n, draw in DRAWS.items()} for row in range(count)]
    return rows[:3] + [row | {random.choice([*DRAWS]): None} for row in rows[3:]]


def with_prefixes(data):
    return re.sub(rb"<(/?)(?=[a-z])", rb"<\1x:", data).replace(b"xmlns=", b"xmlns:x=")


def test_any_changes_to_any_sheet(seeds, copied, undone, tmp_path):
    path, out = tmp_path / "a.xlsx", tmp_path / "b.xlsx"
    for seed in seeds:
        random = Random(seed)
        rows, top, left = drawn_rows(random), random.randrange(3), random.randrange(3)
        from_1904 = random.random() < 0.3
        if seed % 3:
            write(path, rows, None, top, left, date_1904=from_1904, constant_memory=seed % 3 == 1)
        else:
            write_with_openpyxl(path, rows, top, left, from_1904)
        rewritten(
            path, random.choice([bytes, with_prefixes, lambda d: d.replace(b"><c", b">\n <c")])
        )
        cells = {(random.randrange(12), name): DRAWS[name](random) for name in [*DRAWS] * 2}
        cells[random.randrange(3, 12), random.choice([*DRAWS])] = None
        gone = random.sample(range(12), random.choice([0, 0, 1, 2]))
        changes = [(*cell, text(new)) for cell, new in cells.items()]
        log, unmade = copied(path, out, changes + [(row, None, None) for row in gone])
        assert not unmade, seed

        def read(file, top=top, left=left):
            own = sheet_of(file).iter_rows(top + 2, None, left + 1, left + 6)
            return [dict(zip(NAMES, row, strict=True)) for row in own]

        def texts(found):
            return [{name: text(cell.value) for name, cell in row.items()} for row in found]

        before, after = read(path), read(out)
        assert undone(texts(after), log) == texts(before), seed
        for (row, name), new in cells.items():
            rows[row][name] = new
        kept = [row for row in range(12) if row not in gone]
        assert [{n: c.value for n, c in r.items()} for r in after] == [rows[r] for r in kept], seed
        for row, now in zip(kept, after, strict=True):
            assert all(now[n]._style == c._style for n, c in before[row].items() if c.has_style)
        old, new = parts(path), parts(out)
        assert list(old) == list(new)
        assert {name for name in old if old[name] != new[name]} <= {SHEET, "xl/sharedStrings.xml"}
        if count := re.search(rb' count="(\d+)', new.get("xl/sharedStrings.xml", b"")):
            assert int(count[1]) == new[SHEET].count(b't="s"') + 1


def test_formulas_charts_and_the_rest_are_kept(copied, tmp_path):
    def more(book, sheet):
        sheet.write_formula("C3", "=C2*0", None, 0)
        sheet.write_array_formula("C4:C5", "{=A2:A3+1}", None, 1)
        sheet.write_rich_string("B6", "a ", book.add_format({"bold": True}), "bold word")
        sheet.merge_range("B7:B8", "both")
        sheet.write_comment("B2", "checked")
        sheet.conditional_format("C2:C13", {"type": "data_bar"})
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "='Sales & tax'!$C$2:$C$13"})
        sheet.insert_chart("H2", chart)

    write(path := tmp_path / "a.xlsx", drawn_rows(Random(0)), more)
    barred = [(1, "price"), (2, "price"), (3, "price"), (4, "item"), (5, "item"), (6, "item")]
    changes = [(0, "item", "=1+1"), (9, None, None), (9, "price", "77")]
    log, left = copied(path, out := tmp_path / "b.xlsx", changes + [(*c, "5") for c in barred])
    assert [(row, name, new) for row, name, _, new in log] == [changes[0], changes[2]]
    assert list(left) == [*barred, (9, None)]
    cell = sheet_of(out)["B2"]
    assert (cell.value, cell.data_type, cell.comment.text) == ("=1+1", "s", "checked")
    old, new = parts(path), parts(out)
    assert {name for name in old if old[name] != new[name]} == {SHEET, "xl/sharedStrings.xml"}
    edited = re.compile(rb'<c r="(B2|C11)".*?</c>')
    assert edited.sub(b"", new[SHEET]) == edited.sub(b"", old[SHEET])


@pytest.mark.parametrize("settings", [b"", b'<calcPr calcId="191029"/>'])
def test_saved_results_are_calculated_again(run, tmp_path, settings):
    rows = [row | {"item": "tea"} for row in drawn_rows(Random(0), 200)]
    rows[5]["item"] = "tea "
    write("a.xlsx", rows, lambda _, sheet: sheet.write_formula("C2", "=A2*1", None, 0))
    before = parts("a.xlsx")
    with zipfile.ZipFile("a.xlsx", "w") as archive:
        for name, data in before.items():
            archive.writestr(name, re.sub(rb"<calcPr[^>]*>", settings, data))
    assert "keep their saved results" in run("fix", "a.xlsx", "--out", "b.xlsx").stderr
    assert b'fullCalcOnLoad="true"/></workbook>' in parts("b.xlsx")["xl/workbook.xml"]
    assert "never calculated" not in run("scan", "b.xlsx").output


def test_one_text_among_numbers_becomes_a_number_and_leaves_the_others_alone(copied, tmp_path):
    rows = drawn_rows(Random(1))
    rows[1] |= {"price": "twelve", "day": "soon"}
    rows[2] |= {"price": "n/a "}
    write(path := tmp_path / "a.xlsx", rows)
    changes = [(1, "price", "12"), (1, "day", "2026-03-04"), (2, "price", "n/a")]
    copied(path, out := tmp_path / "b.xlsx", changes)
    rows[1] |= {"price": 12, "day": dt.datetime(2026, 3, 4)}
    rows[2] |= {"price": "n/a"}
    assert list(sheet_of(out).values)[1:] == [tuple(row.values()) for row in rows]


def test_durations_stay_durations(copied, tmp_path):
    book, spans = openpyxl.Workbook(), [dt.timedelta(hours=hours) for hours in (30, 2, 5, 40)]
    for row in [("id", "took"), *enumerate(spans)]:
        book.active.append(row)
    book.active["B3"].number_format = book.active["B4"].number_format = "h:mm"
    book.save(path := tmp_path / "a.xlsx")
    changes = [(0, "took", "90000"), (1, "took", "3600"), (2, None, None)]
    copied(path, out := tmp_path / "b.xlsx", changes)
    found = [cell.value for cell in openpyxl.load_workbook(out).active["B"][1:]]
    assert found == [dt.timedelta(hours=25), dt.time(1), spans[3]]


def test_ranges_follow_the_rows_when_one_is_dropped(copied, tmp_path):
    def as_a_table(_, sheet):
        sheet.add_table("A1:F13", {"columns": [{"header": name} for name in NAMES]})

    def filtered(_, sheet):
        sheet.autofilter("A1:F13")
        sheet.print_area("A1:F13")
        sheet.set_row(8, 33)

    path, out = tmp_path / "a.xlsx", tmp_path / "b.xlsx"
    write(path, drawn_rows(Random(0)), as_a_table)
    copied(path, out, [(4, None, None), (11, None, None)])
    (table,) = sheet_of(out).tables.values()
    assert (table.ref, table.autoFilter.ref, sheet_of(out).dimensions) == ("A1:F11",) * 3
    write(path, drawn_rows(Random(0)), filtered)
    copied(path, out, [(4, None, None)])
    sheet = sheet_of(out)
    assert (sheet.auto_filter.ref, sheet.print_area[-10:]) == ("A1:F12", "$A$1:$F$12")
    assert sheet.row_dimensions[8].height == 33


@pytest.mark.parametrize(
    "more",
    [
        lambda book, _: book.worksheets()[1].write_formula("B1", "='Sales & tax'!C9"),
        lambda book, _: book.worksheets()[1].write_url("B1", "internal:'Sales & tax'!C9"),
        lambda book, _: book.define_name("best", "='Sales & tax'!$C$9"),
        lambda _, sheet: sheet.write_comment("B9", "checked"),
        lambda _, sheet: sheet.data_validation("C9", {"validate": "any", "input_title": "Price"}),
        lambda _, sheet: sheet.merge_range("B5:B7", "three"),
    ],
)
def test_a_row_stays_if_something_may_refer_to_rows(copied, tmp_path, more):
    write(path := tmp_path / "a.xlsx", drawn_rows(Random(0)), more)
    log, left = copied(path, out := tmp_path / "b.xlsx", [(4, None, None)])
    assert (log, list(left), out.read_bytes()) == ([], [(4, None)], path.read_bytes())


@pytest.mark.parametrize("new", ["a\x01b", "_x0041_", "x" * 32_768])
def test_text_that_a_sheet_cannot_hold_is_left(copied, tmp_path, new):
    write(path := tmp_path / "a.xlsx", drawn_rows(Random(0)))
    log, left = copied(path, tmp_path / "b.xlsx", [(0, "item", new)])
    assert (log, list(left.values())) == ([], ["a sheet cannot hold the new text"])


def test_cells_with_no_addresses(copied, tmp_path):
    write_with_openpyxl(path := tmp_path / "a.xlsx", rows := drawn_rows(Random(0), 3), 0, 0, False)
    rewritten(path, lambda data: re.sub(rb' r="\w+"', b"", data))
    copied(path, out := tmp_path / "b.xlsx", [(0, None, None), (2, "item", "tea")])
    assert [row[1] for row in sheet_of(out).values] == ["item", rows[1]["item"], "tea"]


def test_another_format_says_what_it_leaves_behind(tmp_path):
    write(path := tmp_path / "a.xlsx", drawn_rows(Random(0)))
    with pytest.warns(bc.BackcheckWarning) as notices:
        bc.fix(path, out=tmp_path / "b.csv")
    assert any("no formulas, formats or other sheets" in str(one.message) for one in notices)
