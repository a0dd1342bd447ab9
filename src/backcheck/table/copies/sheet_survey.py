"""What must be known of a sheet before it is edited: its values, its XML, and what is fixed."""

import io
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from python_calamine import CalamineWorkbook

from backcheck.table.copies.sheet_cells import kind_of
from backcheck.table.copies.sheet_package import Package
from backcheck.table.copies.sheet_rows import Area, area_of
from backcheck.table.copies.xml_text import Element

Cell = tuple[int, int]  # its row from 1, and its column from 0

FORMULA = "it holds a formula, or a formula's result"


class Grid:
    """A sheet's values, as the reader's library gives them."""

    def __init__(self, data: bytes, sheet: str) -> None:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)

    def __getitem__(self, cell: Cell) -> Any:
        row = self.rows[cell[0] - 1] if cell[0] <= len(self.rows) else []
        return row[cell[1]] if cell[1] < len(row) else ""

    def usual_kind(self, column: int) -> str:
        values = (row[column] for row in self.rows if column < len(row) and row[column] != "")
        return next(iter(Counter(map(kind_of, values)).most_common(1)), ("text",))[0]


class Survey:
    """Of the `wanted` rows, and of the `columns` that have an edit."""

    def __init__(self, package: Package, grid: Grid, wanted: set[int], columns: set[int]) -> None:
        self.package, self._grid = package, grid
        self.sheet = package.document(package.sheet_part)
        self.rows: dict[int, tuple[Element, dict[int, Element]]] = {}  # those with an edit
        self.fixed: list[tuple[Area, str]] = []  # cells that may not change, and why
        self.styles: dict[tuple[int, str], Counter[str]] = {}  # by column and kind of value
        self.tables = {p: package.document(p) for p in package.linked(package.sheet_part, "table")}
        self.usual = {column: grid.usual_kind(column) for column in columns}
        self.root = self._survey(wanted)

    def _survey(self, wanted: set[int]) -> Element:
        for line, row, cells in self.numbered():
            if line in wanted:
                self.rows[line] = row, cells
            for column, cell in cells.items():
                for formula in cell.children:
                    about = formula.attributes
                    if about.get("t") in ("array", "dataTable") and "ref" in about:
                        self.fixed.append((area_of(about["ref"]), FORMULA))
                if column in self.usual and (value := self._grid[line, column]) != "":
                    styles = self.styles.setdefault((column, kind_of(value)), Counter())
                    styles[cell.attributes.get("s", "0")] += 1
        for merge in row.below("mergeCell"):
            self.fixed.append((area_of(merge.attributes["ref"]), "it is part of a merged cell"))
        for table in self.tables.values():
            about = table.root().attributes
            lines, columns = area_of(about["ref"])
            head, foot = int(about.get("headerRowCount", 1)), int(about.get("totalsRowCount", 0))
            for edge in (lines[:head], lines[len(lines) - foot :]):
                self.fixed.append(((edge, columns), "it is a name or a total of an Excel table"))
        return row

    def numbered(self) -> Iterator[tuple[int, Element, dict[int, Element]]]:
        """Each row with its cells by column, and last the root. Numbers may be left out."""
        line = 0
        for row in self.sheet.elements(("sheetData", "row")):
            line, column, cells = int(row.attributes.get("r", line + 1)), -1, {}
            for cell in row.children:
                if cell.name == "c":
                    address = cell.attributes.get("r")
                    column = _column_of(address.rstrip("0123456789")) if address else column + 1
                    cells[column] = cell
            yield line if row.name == "row" else 0, row, cells

    @staticmethod
    def string_of(cell: Element) -> int | None:
        """Its place among the shared strings."""
        places = [one.text for one in cell.below("v") if cell.attributes.get("t") == "s"]
        return int(places[0]) if any(places) else None

    @cached_property
    def styled_strings(self) -> set[int]:
        parts = map(
            self.package.document, self.package.linked(self.package.book_part, "sharedStrings")
        )
        return {
            at
            for strings in parts
            if b"rPr" in strings.data
            for at, one in enumerate(strings.elements(("sst", "si")))
            if any(one.below("rPr"))
        }


@cache
def _column_of(letters: str) -> int:
    return area_of(f"{letters}1")[1][0]
