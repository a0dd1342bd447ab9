"""A look inside a workbook before the library lays a sheet out in memory, gaps included.

The library checks no checksum. The same pass sees whether a sheet is worth searching for marks.
"""

import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from backcheck.errors import InputError
from backcheck.table.formats import sheet_marks
from backcheck.table.formats.sheet_marks import Marks, column_number
from backcheck.table.limits import MAX_WORKBOOK_BYTES

_OVERLAP = 1024  # between chunks, so that no cell's tags are only seen in halves
# A cell that has only a style takes no space.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,7})([0-9]{1,12})"[^>]*+(?<!/)>\s*<[^/]')
_MARKED = re.compile(rb' t="e"|value-type="(error|time)"|-spanned="')
_UNSAVED = re.compile(
    rb'<c (?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    rb"|<table:table-cell(?![^>]*value-type=)[^>]* table:formula=[^>]*/>"
)
# A program that cannot calculate saves 0, and asks for the formulas to be run on opening.
_ZERO, _RUN_ON_OPENING = b"</f><v>0</v>", b'fullCalcOnLoad="1"'
_NOT_ZERO = re.compile(rb"</f><v>(?!0?</v>)")
_ODS, _SHEET_RECORD = "content.xml", 156


@dataclass
class Part:
    """What a pass over one sheet's XML saw."""

    columns: int = 0
    rows: int = 0
    cells: int = 0  # that are filled, or a few more
    is_marked: bool = False
    has_zeros: bool = False
    has_results: bool = False

    def add(self, chunk: bytes) -> None:
        letters, digits = zip((b"", b"0"), *_FILLED_CELL.findall(chunk), strict=True)
        self.columns = max(self.columns, *map(column_number, set(letters)))
        self.rows = max(self.rows, *map(int, set(digits)))
        self.cells += len(letters) - 1
        self.is_marked |= bool(_MARKED.search(chunk) or _UNSAVED.search(chunk))
        self.has_zeros |= _ZERO in chunk
        self.has_results |= bool(_NOT_ZERO.search(chunk))


class Archive:
    """Refuses a workbook that is too large or fails a checksum. An .xls file has no parts."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_pending = path, False
        self._parts: dict[str, Part] = {}
        self._sheets: dict[str, str] = {}  # the part that holds each
        with path.open("rb") as file:
            self._is_zip = file.read(2) == b"PK" and zipfile.is_zipfile(path)
        if not self._is_zip:
            return
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                limit = MAX_WORKBOOK_BYTES >> 30
                raise InputError(f"it unpacks to more than the limit of {limit} GB")
            self._sheets = _sheet_parts(archive)
            for name in archive.namelist():
                is_sheet = name.endswith(".xml") and name in (_ODS, *self._sheets.values())
                self._parts[name] = Part()
                with archive.open(name) as part:
                    for chunk in _chunks(part):
                        self._is_pending |= (
                            name.endswith("workbook.xml") and _RUN_ON_OPENING in chunk
                        )
                        if is_sheet:
                            self._parts[name].add(chunk)

    def part(self, sheet: str) -> Part:
        return self._parts.get(self._sheets.get(sheet, _ODS), Part())

    def marks(self, sheet: str, place: int, has_blanks: bool) -> Marks:
        """The library gives a blank for every mark of a binary format."""
        if not self._is_zip:
            return sheet_marks.of_xls(self._path, place) if has_blanks else Marks()
        name, seen = self._sheets.get(sheet, _ODS), self.part(sheet)
        zeros_are_unsaved = self._is_pending and seen.has_zeros and not seen.has_results
        with zipfile.ZipFile(self._path) as archive:
            if name.endswith(".bin") and has_blanks:
                return sheet_marks.of_xlsb(archive.read(name))
            if not (seen.is_marked or zeros_are_unsaved):
                return Marks()
            with archive.open(name) as part:
                if name != _ODS:
                    return sheet_marks.of_xlsx(part, zeros_are_unsaved)
                has_styles = "styles.xml" in self._parts
                with archive.open("styles.xml") if has_styles else nullcontext() as styles:
                    return sheet_marks.of_ods(styles, part, sheet)


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    book = next((n for n in names if n.rpartition("/")[2] in ("workbook.xml", "workbook.bin")), "")
    folder, slash, file = book.rpartition("/")
    if (listed := f"{folder}{slash}_rels/{file}.rels") not in names:
        return {}
    links = ElementTree.fromstring(archive.read(names[listed]))
    targets = {link.get("Id"): link.get("Target", "").lower() for link in links}
    found = {}
    for sheet, link in _links(archive.read(names[book]), is_binary=book.endswith(".bin")):
        target = targets.get(link, "")
        if part := names.get(folder + slash + target) or names.get(target.lstrip("/")):
            found[sheet] = part
    return found


def _links(book: bytes, is_binary: bool) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the id of the link to its part."""
    if not is_binary:
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
            yield from ((sheet.get("name", ""), v) for k, v in sheet.items() if k.endswith("}id"))
        return
    for kind, start in sheet_marks.records(book):
        if kind == _SHEET_RECORD:
            link, end = _wide_text(book, start + 8)
            yield _wide_text(book, end)[0], link


def _wide_text(part: bytes, start: int) -> tuple[str, int]:
    end = start + 4 + 2 * max(struct.unpack_from("<i", part, start)[0], 0)
    return part[start + 4 : end].decode("utf-16-le", "replace"), end


def _chunks(part: IO[bytes]) -> Iterator[bytes]:
    chunk = b""
    while more := part.read(2**20):
        yield (chunk := chunk[-_OVERLAP:] + more)
