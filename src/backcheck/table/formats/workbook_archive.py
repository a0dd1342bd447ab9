"""A look inside a workbook before the library lays each sheet out in memory, gaps included.

The library checks no checksum, and gives a blank for a cell that it has no value for.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from backcheck.errors import InputError
from backcheck.table.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES

_OVERLAP = 1024  # between chunks, so that no cell's tags are only seen in halves
# A cell that has only a style takes no room.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,7})([0-9]{1,12})"[^>]*+(?<!/)>\s*<[^/]')
_ERROR = re.compile(rb' t="e"|value-type="error"')
_UNSAVED = re.compile(
    rb'<c (?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    rb"|<table:table-cell(?![^>]*value-type=)[^>]* table:formula=[^>]*/>"
)
# A program that cannot calculate saves 0, and asks for the formulas to be run on opening.
_ZERO, _RUN_ON_OPENING = b"</f><v>0</v>", b'fullCalcOnLoad="1"'
_ERRORS = "cells that hold an error, such as #DIV/0!, were read as blank"
_UNCALCULATED = (
    "it has formulas that were never calculated, which are read as blank or 0; "
    "open it in a spreadsheet and save it"
)


def inspect_archive(path: Path) -> list[str]:
    """Refuse a workbook that is too large or fails a checksum, and give notices of its cells."""
    if not zipfile.is_zipfile(path):
        return []
    has_errors = is_unsaved = has_zeros = is_pending = False
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 30} GB")
        for name in archive.namelist():
            is_sheet = ("worksheets/" in name and name.endswith(".xml")) or name == "content.xml"
            columns = rows = 0
            with archive.open(name) as part:
                for chunk in _chunks(part):
                    is_pending |= name == "xl/workbook.xml" and _RUN_ON_OPENING in chunk
                    if is_sheet:
                        columns, rows = map(max, (columns, rows), _reach(chunk))
                        has_errors |= bool(_ERROR.search(chunk))
                        is_unsaved |= bool(_UNSAVED.search(chunk))
                        has_zeros |= _ZERO in chunk
            _check_span(columns, rows)
    return [_ERRORS] * has_errors + [_UNCALCULATED] * (is_unsaved or (has_zeros and is_pending))


def _chunks(part: IO[bytes]) -> Iterator[bytes]:
    chunk = b""
    while more := part.read(2**20):
        yield (chunk := chunk[-_OVERLAP:] + more)


def _reach(chunk: bytes) -> tuple[int, int]:
    """The farthest column and row that hold a value."""
    letters, digits = zip((b"", b"0"), *_FILLED_CELL.findall(chunk), strict=True)
    return max(map(_column_number, set(letters))), max(map(int, set(digits)))


def _check_span(columns: int, rows: int) -> None:
    if columns * rows > MAX_SHEET_CELLS:
        raise InputError(
            f"a sheet spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells; delete its stray cells, or save it as CSV"
        )


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**power for power, code in enumerate(letters[::-1]))
