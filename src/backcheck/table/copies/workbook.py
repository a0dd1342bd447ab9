"""Editing one sheet of an .xlsx file by patching its XML, so that all else in the file stays.

The result is read back, and must differ from the original in the edited cells alone.
"""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import IO, Any
from xml.parsers.expat import ExpatError

from xlsxwriter.utility import xl_col_to_name

from backcheck.errors import InputError, first_line, warn
from backcheck.table.copies import sheet_rows
from backcheck.table.copies.edits import Edit, Left, RowEdit, Unfit, not_as_read
from backcheck.table.copies.sheet_cells import cell_xml, is_value, kind_of, read_as, value_for
from backcheck.table.copies.sheet_package import Package
from backcheck.table.copies.sheet_survey import FORMULA, Cell, Grid, Survey
from backcheck.table.copies.values import is_same
from backcheck.table.copies.xml_text import Element, Patch, with_attributes

_STALE = (
    "the copy's formulas keep their saved results from before the fix; it asks to be calculated "
    "on opening, which LibreOffice leaves to Ctrl+Shift+F9"
)


def edit_workbook(
    data: bytes, sheet: str, first_column: int, rows: Sequence[RowEdit], out: IO[bytes]
) -> Left:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            editor = _Editor(Package(archive, sheet), Grid(data, sheet), first_column, rows)
            while (misread := editor.misread(Grid(copy := editor.written(), sheet))) is not None:
                editor.leave(misread, "the sheet would show the new value as another")
            if not (editor.changes_cells or editor.drops_rows):
                out.write(data)
                return editor.left
            if editor.changes_cells and editor.package.has_formulas:
                warn(_STALE)
            if any(name.startswith("_xmlsignatures/") for name in editor.package.names):
                warn("the workbook is signed, and its signature does not hold for the copy")
    except InputError:
        raise
    except (ExpatError, LookupError, ValueError) as error:
        raise InputError(
            f"its parts cannot be edited ({first_line(error)}), so no copy was made; "
            "write the copy in another format"
        ) from None
    out.write(copy)
    return editor.left


class _Editor:
    def __init__(
        self, package: Package, grid: Grid, first_column: int, rows: Sequence[RowEdit]
    ) -> None:
        self.package, self._grid, self._first_column = package, grid, first_column
        self.left: Left = {}
        columns = {first_column + edit.place for row in rows for edit in row.cells}
        self._seen = Survey(package, grid, {row.line for row in rows}, columns)
        self._sheet = self._seen.sheet
        self._gone = [row.line for row in rows if row.dropped is not None and self._can_drop(row)]
        self._new: dict[Cell, tuple[Any, bytes]] = {}  # a value and its XML
        gone = set(self._gone)
        for row in rows:
            for edit in row.cells if row.line not in gone else ():
                cell = row.line, first_column + edit.place
                try:
                    self._new[cell] = self._edited(cell, edit)
                except Unfit as why:
                    self.leave([cell], str(why))

    @property
    def changes_cells(self) -> bool:
        return bool(self._new)

    @property
    def drops_rows(self) -> bool:
        return bool(self._gone)

    def leave(self, cells: Sequence[Cell], why: str) -> None:
        for line, column in cells:
            self._new.pop((line, column), None)
            self.left[line, column - self._first_column] = why

    def written(self) -> bytes:
        package, gone = self.package, self._gone
        book = [*sheet_rows.names_following(package, gone)] if gone else []
        book += [package.recalculating()] if self._new and package.has_formulas else []
        sheet = [*self._cell_patches(), *self._row_patches()]
        changed = {
            package.sheet_part: self._sheet.patched(sheet),
            package.book_part: package.book.patched(book),
            **self._recounted_strings(),
        }
        for part, table in self._seen.tables.items() if gone else ():
            changed[part] = table.patched(sheet_rows.following(table, table.root(), gone))
        package.write(copy := io.BytesIO(), changed)
        return copy.getvalue()

    def misread(self, found: Grid) -> list[Cell] | None:
        """The edited cells that read back as something else. No other cell may."""
        gone, wrong = set(self._gone), []
        lines = range(1, max([len(self._grid.rows), *self._seen.rows]) + 1)
        kept = [line for line in lines if line not in gone]
        if len(found.rows) > len(kept):
            raise ValueError("a row would be added")
        for at, line in enumerate(kept, 1):
            now, was = found.rows[at - 1 : at], self._grid.rows[line - 1 : line]
            if now == was and line not in self._seen.rows:
                continue
            width = max(
                [*map(len, now + was), *(column + 1 for column in self._seen.usual)], default=0
            )
            for column in range(width):
                expected = self._new.get((line, column), [self._grid[line, column]])[0]
                if not is_value(found[at, column], expected):
                    if (line, column) not in self._new:
                        raise ValueError(f"another cell of row {line} would change")
                    wrong.append((line, column))
        return wrong or None

    def _can_drop(self, row: RowEdit) -> bool:
        columns = range(self._first_column, self._first_column + len(row.dropped or ()))
        try:
            if self._why_rows_stay:
                raise Unfit(self._why_rows_stay)
            for (lines, _), why in self._seen.fixed:
                if row.line in lines:
                    raise Unfit(why)
            for column, cell in self._seen.rows[row.line][1].items():
                if cell.attributes.get("t") == "e" or (cell.children and column not in columns):
                    raise Unfit("it has cells that the log could not bring back")
        except Unfit as why:
            self.left[row.line, None] = str(why)
            return False
        for column, old in zip(columns, row.dropped or (), strict=True):
            self._check((row.line, column), old)
        return True

    @cached_property
    def _why_rows_stay(self) -> str | None:
        return sheet_rows.why_rows_stay(self.package, self._seen.root)

    def _check(self, cell: Cell, old: str | None) -> None:
        value = self._grid[cell]
        if not (is_same(value, old) or is_value(value, read_as(old or "", kind_of(value)))):
            raise not_as_read("row", cell[0])

    def _edited(self, cell: Cell, edit: Edit) -> tuple[Any, bytes]:
        line, column = cell
        for (lines, columns), why in self._seen.fixed:
            if line in lines and column in columns:
                raise Unfit(why)
        if line not in self._seen.rows:
            raise not_as_read("row", line)
        row, cells = self._seen.rows[line]
        element = cells.get(column, Element("c", {}, 0))
        about = element.attributes
        if any(element.below("f")):
            raise Unfit(FORMULA)
        if any(element.below("rPr")) or self._seen.string_of(element) in self._seen.styled_strings:
            raise Unfit("parts of its text have formats of their own")
        if about.get("t") != "e":  # which the library gives as a blank
            self._check(cell, edit.old)
        old, prefix = self._grid[cell], self._sheet.prefix(row)
        value = value_for(edit.new, old, self._seen.usual[column])
        tag = self._sheet.tag(element) if column in cells else b"<%bc>" % prefix
        if column not in cells:
            tag = with_attributes(tag, r=f"{xl_col_to_name(column)}{line}")
        styles, own = self._seen.styles.get((column, kind_of(value))), about.get("s", "0")
        # Only its format makes a number a date. A cell that was not there takes its column's.
        is_clock = kind_of(value) not in ("text", "number", "answer")
        if styles and own not in styles and (column not in cells or (is_clock and own == "0")):
            tag = with_attributes(tag, s=str(int(styles.most_common(1)[0][0])))
        is_iso = about.get("t") == "d"
        return value, cell_xml(tag, prefix, value, is_iso, self.package.counts_from_1904)

    def _cell_patches(self) -> Iterator[Patch]:
        for (line, column), (_, xml) in sorted(self._new.items()):
            row, cells = self._seen.rows[line]
            if self._gone and b" r=" in xml.partition(b">")[0]:
                tag, rest = re.split(rb"(?<=>)", xml, maxsplit=1)
                xml = with_attributes(tag, r=self._address(line, column)) + rest
            if column in cells:
                yield cells[column].start, self._sheet.stop(cells[column]), xml
            else:
                before = [self._sheet.stop(cell) for at, cell in cells.items() if at < column]
                at = max(before, default=row.start + len(self._sheet.tag(row)))
                yield at, at, xml
        for line in {line for line, column in self._new if column not in self._seen.rows[line][1]}:
            if not self._gone or line < self._gone[0]:
                yield self._sheet.setting(self._seen.rows[line][0], spans=None)

    def _row_patches(self) -> Iterator[Patch]:
        if not self._gone:
            return
        sheet, gone = self._sheet, set(self._gone)
        for line, row, cells in self._seen.numbered():
            if line in gone:
                yield row.start, sheet.stop(row), b""
            elif line > self._gone[0]:
                yield sheet.setting(row, r=str(line - bisect_left(self._gone, line)), spans=None)
                for column, cell in cells.items():
                    if "r" in cell.attributes and (line, column) not in self._new:
                        yield sheet.setting(cell, r=self._address(line, column))
        yield from sheet_rows.following(sheet, self._seen.root, self._gone)

    def _address(self, line: int, column: int) -> str:
        return f"{xl_col_to_name(column)}{line - bisect_left(self._gone, line)}"

    def _recounted_strings(self) -> dict[str, bytes]:
        """The list of shared strings says how many cells use it."""
        cells = [self._seen.rows[line][1].get(column) for line, column in self._new]
        cells += [cell for line in self._gone for cell in self._seen.rows[line][1].values()]
        fewer = sum(cell is not None and self._seen.string_of(cell) is not None for cell in cells)

        def recounted(found: re.Match[bytes]) -> bytes:
            return found[1] + b"%d" % max(int(found[2]) - fewer, 0)

        count = re.compile(rb"""(<(?:\w+:)?sst\b[^>]*\scount=["'])([0-9]+)""")
        parts = self.package.linked(self.package.book_part, "sharedStrings")
        return {part: count.sub(recounted, self.package.document(part).data, 1) for part in parts}
