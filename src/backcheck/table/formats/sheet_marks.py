"""What the library that reads workbooks leaves out: errors, merges, and the style of a time.

It gives a blank for an error and for a formula with no saved value, and knows merges in only two
formats. Each function here goes through one sheet again, and runs only if there may be any.
"""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from backcheck.table.formats.damage import Fault
from backcheck.table.limits import check_span

Cell = tuple[int, int]  # its row and column, from 0

# As [MS-XLS] and [MS-XLSB] number them.
_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}
_ERRORS[42] = "#N/A"
_ROW, _ERROR, _FORMULA_ERROR, _MERGE = 0, 3, 11, 176  # records of [MS-XLSB]
_XLS_FORMULA, _XLS_END, _XLS_SHEET, _XLS_ERROR, _XLS_START = 6, 10, 133, 517, 2057  # of [MS-XLS]
_NO_VALUE = {"#N/A", "#NV", "#N/D", "#N/B"}  # entered on purpose, so a blank
_ADDRESS = re.compile(r"([A-Z]+)([0-9]+)")


@dataclass
class Marks:
    broken: dict[Cell, tuple[Fault, str]] = field(default_factory=dict)  # and the text to show
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # first and last
    durations: set[Cell] = field(default_factory=set)

    def add_error(self, cell: Cell, text: str) -> None:
        if text not in _NO_VALUE:
            self.broken[cell] = Fault.ERROR_CELL, text or "#ERROR!"

    def add_uncalculated(self, cell: Cell) -> None:
        self.broken[cell] = Fault.UNCALCULATED, ""

    def within(self, top: int, left: int, height: int, width: int) -> "Marks":
        """Those in a part of the sheet, counted from its corner."""

        def moved(cell: Cell) -> Cell:
            return min(cell[0] - top, height - 1), min(cell[1] - left, width - 1)

        def is_inside(cell: Cell) -> bool:
            return 0 <= cell[0] - top < height and 0 <= cell[1] - left < width

        return Marks(
            {moved(cell): mark for cell, mark in self.broken.items() if is_inside(cell)},
            [(moved(first), moved(last)) for first, last in self.merged if is_inside(first)],
            set(map(moved, filter(is_inside, self.durations))),
        )


def of_xlsx(sheet: IO[bytes], zeros_are_unsaved: bool) -> Marks:
    marks, row = Marks(), -1
    for element in _closed(sheet, "row"):
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element.iterfind("{*}c"):
            found = _ADDRESS.match(cell.get("r", ""))
            column = column_number(found[1].encode()) - 1 if found else column + 1
            if (kind := cell.get("t")) == "e" and not _is_picture(cell):
                marks.add_error((row, column), cell.findtext("{*}v", ""))
            elif kind not in ("str", "inlineStr") and cell.find("{*}f") is not None:
                value = cell.findtext("{*}v")
                if not value or (zeros_are_unsaved and value == "0"):
                    marks.add_uncalculated((row, column))
    return marks


def of_xlsb(sheet: bytes) -> Marks:
    marks, row = Marks(), 0
    for kind, start in records(sheet):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", sheet, start)
        elif kind in (_ERROR, _FORMULA_ERROR):
            column, code = struct.unpack_from("<I4xB", sheet, start)
            marks.add_error((row, column), _ERRORS.get(code, ""))
        elif kind == _MERGE:
            top, bottom, left, right = struct.unpack_from("<4I", sheet, start)
            marks.merged.append(((top, left), (bottom, right)))
    return marks


def of_xls(path: Path, place: int) -> Marks:
    """`place` is the sheet's, among those of every kind."""
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(path.read_bytes())) as file:
        book = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    sheets = [start for kind, start in _xls_records(book, 0) if kind == _XLS_SHEET]
    marks = Marks()
    for kind, start in _xls_records(book, struct.unpack_from("<I", book, sheets[place])[0]):
        if kind == _XLS_ERROR:
            row, column, code, is_error = struct.unpack_from("<HH2xBB", book, start)
        elif kind == _XLS_FORMULA:
            row, column, result, code, tail = struct.unpack_from("<HH2xBxB3xH", book, start)
            is_error = (result, tail) == (2, 0xFFFF)
        else:
            continue
        if is_error:
            marks.add_error((row, column), _ERRORS.get(code, ""))
    return marks


def of_ods(styles: IO[bytes] | None, content: IO[bytes], name: str) -> Marks:
    marks, row = Marks(), 0
    elapsed: set[str] = set()  # the styles that count hours past 24
    defaults: list[tuple[int, str]] = []  # each run of columns: where it stops, and its style
    for element in _closed(styles, "time-style", "style") if styles else ():
        _note_style(element, elapsed)
    for element in _closed(content, "time-style", "style", "table", "table-column", "table-row"):
        tag, about = _local(element.tag), _attributes(element)
        if tag == "table":
            if about.get("name") == name:
                break
            marks, row, defaults = Marks(), 0, []
        elif tag == "table-column":
            stop = int(about.get("number-columns-repeated", 1)) + (defaults or [(0, "")])[-1][0]
            defaults.append((stop, about.get("default-cell-style-name", "")))
        elif tag == "table-row":
            rows = range(row, row := row + int(about.get("number-rows-repeated", 1)))
            _mark_ods_row(marks, element, rows, defaults, elapsed)
        else:
            _note_style(element, elapsed)
    return marks


def records(part: bytes) -> Iterator[tuple[int, int]]:
    """Each record of a binary workbook's part: its kind, and where its body starts."""
    at = 0
    while at < len(part):
        kind, at = _seven_bits_each(part, at)
        size, at = _seven_bits_each(part, at)
        yield kind, at
        at += size


def column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**power for power, code in enumerate(letters[::-1]))


def _xls_records(book: bytes, at: int) -> Iterator[tuple[int, int]]:
    """As `records`, to the end of the sheet that starts here. A chart may lie inside it."""
    depth = 0
    while at + 4 <= len(book):
        kind, size = struct.unpack_from("<HH", book, at)
        if not (depth := depth + (kind == _XLS_START) - (kind == _XLS_END)):
            return
        yield kind, at + 4
        at += 4 + size


def _mark_ods_row(
    marks: Marks, row: Element, rows: range, defaults: list[tuple[int, str]], elapsed: set[str]
) -> None:
    column = 0
    for cell in row:
        about = _attributes(cell)
        columns = range(column, column := column + int(about.get("number-columns-repeated", 1)))
        types = [value for key, value in cell.items() if _local(key) == "value-type"]
        if types or "formula" in about:
            check_span(len(rows), len(columns))
        if "error" in types:
            for place in product(rows, columns):
                marks.add_error(place, cell.findtext("{*}p", ""))
        elif "formula" in about and not types and not len(cell):
            for place in product(rows, columns):
                marks.add_uncalculated(place)
        elif "time" in types:
            default = next((style for stop, style in defaults if stop > columns[0]), "")
            if about.get("style-name", default) in elapsed:
                marks.durations.update(product(rows, columns))
        down, across = (int(about.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down * across > 1:
            marks.merged.append(
                ((rows[0], columns[0]), (rows[0] + down - 1, columns[0] + across - 1))
            )


def _is_picture(cell: Element) -> bool:
    """Excel saves a picture in a cell as #VALUE!, with a link to what it really holds."""
    return "vm" in cell.attrib and "IMAGE(" in cell.findtext("{*}f", "IMAGE(")


def _note_style(style: Element, elapsed: set[str]) -> None:
    about = _attributes(style)
    source = about.get("data-style-name", about.get("parent-style-name"))
    if about.get("truncate-on-overflow") == "false" or source in elapsed:
        elapsed.add(about.get("name", ""))


def _closed(part: IO[bytes], *tags: str) -> Iterator[Element]:
    """Each element of these kinds, whole. It is then emptied, so a long sheet takes no memory."""
    for _, element in iterparse(part):
        if _local(element.tag) in tags:
            yield element
            element.clear()


def _attributes(element: Element) -> dict[str, str]:
    return {_local(key): value for key, value in element.items()}


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _seven_bits_each(part: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while part[at] & 128:
        number, shift, at = number | (part[at] & 127) << shift, shift + 7, at + 1
    return number | part[at] << shift, at + 1
