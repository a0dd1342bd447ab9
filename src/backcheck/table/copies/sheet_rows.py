"""Taking rows out of a sheet, where all that refers to rows is a plain range that can follow."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from backcheck.table.copies.sheet_package import Package
from backcheck.table.copies.xml_text import Document, Element, Patch
from backcheck.table.formats.sheet_marks import column_number

# What a sheet may hold. Each names rows in `ref` or `sqref`, if at all.
_KNOWN = frozenset({
    "sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetCalcPr",
    "sheetProtection", "autoFilter", "sortState", "mergeCells", "phoneticPr", "printOptions",
    "pageMargins", "pageSetup", "headerFooter", "ignoredErrors", "tableParts", "colBreaks",
})  # fmt: skip
_KNOWN_PARTS = re.compile(
    r".*(/|\.rels)|\[content_types\]\.xml|docprops/.*|customxml/.*"
    r"|xl/((workbook|styles|sharedstrings)\.xml|(worksheets|tables|theme|printersettings)/.*)"
    r"|xl/(persons|featurepropertybag)/.*"
)
_OWN_NAMES = ("_xlnm._FilterDatabase", "_xlnm.Print_Area", "_xlnm.Print_Titles")
_CORNER = r"(\$?[A-Z]{0,3}\$?)([0-9]+)"
_RANGE = re.compile(rf"{_CORNER}(?::{_CORNER})?")
_REFERRED_TO = "formulas, charts, names or notes may refer to the rows below; delete it by hand"

Area = tuple[range, range]  # rows from 1, and columns from 0


def area_of(ref: str) -> Area:
    """
    >>> area_of("B2:C9"), area_of("A5")
    ((range(2, 10), range(1, 3)), (range(5, 6), range(0, 1)))
    """
    corners = re.findall(r"([A-Z]+)\$?([0-9]+)", ref.upper())
    (left, top), (right, bottom) = corners[0], corners[-1]
    columns = range(column_number(left.encode()) - 1, column_number(right.encode()))
    return range(int(top), int(bottom) + 1), columns


def why_rows_stay(package: Package, sheet: Element) -> str | None:
    is_known = all(child.name in _KNOWN for child in sheet.children)
    names = [one.attributes["name"] for one in package.book_root.below("definedName")]
    others = (package.document(part) for part in package.linked(package.book_part, "worksheet"))
    if (
        not (is_known and all(map(_KNOWN_PARTS.fullmatch, package.names)))
        or package.has_formulas
        or not set(names) <= set(_OWN_NAMES)
        or any(re.search(rb"\slocation\s*=|dataRef\s", one.data) for one in others)
    ):
        return _REFERRED_TO
    return None


def following(document: Document, root: Element, gone: Sequence[int]) -> Iterator[Patch]:
    """For the ranges in a sheet or a table."""
    for element in root.below():
        own = {n: v for n in ("ref", "sqref") if (v := element.attributes.get(n))}
        if own and element.name != "selection":
            yield document.setting(element, **{n: _moved(v, gone) for n, v in own.items()})


def names_following(package: Package, gone: Sequence[int]) -> Iterator[Patch]:
    book = package.book
    for name in package.book_root.below("definedName"):
        if name.attributes.get("localSheetId") == str(package.sheet_place) and name.text:
            start = name.start + len(book.tag(name))
            written = book.data[start : name.end].decode()
            moved = re.sub(r"(?<=!)[$A-Z0-9:]+(?=,|$)", lambda r: _moved(r[0], gone), written)
            yield start, name.end, moved.encode()


def _moved(ranges: str, gone: Sequence[int]) -> str:
    """
    >>> _moved("A1:C9 $B$4:$B$5 D7 A:B", [4, 9])
    'A1:C7 $B$4:$B$4 D6 A:B'
    """

    def moved(found: re.Match[str]) -> str:
        top = int(found[2]) - bisect_left(gone, int(found[2]))
        if not found[4]:
            return f"{found[1]}{top}"
        bottom = int(found[4]) - bisect_right(gone, int(found[4]))
        return f"{found[1]}{top}:{found[3]}{max(top, bottom)}"

    return _RANGE.sub(moved, re.sub(r"[^$A-Z0-9: ]", "", ranges.upper()))
