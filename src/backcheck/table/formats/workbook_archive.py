"""A look inside a workbook before the library lays each sheet out in memory, gaps included."""

import re
import zipfile
from pathlib import Path
from typing import IO

from backcheck.errors import InputError
from backcheck.table.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES

_COLUMN = re.compile(rb' r="([A-Z]{1,7})[0-9]')
_ROW = re.compile(rb'row r="([0-9]{1,12})')


def inspect_archive(path: Path) -> bool:
    """Refuse a workbook that is too large, and tell whether any of its cells holds an error."""
    if not zipfile.is_zipfile(path):
        return False
    has_errors = False
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 30} GB")
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    has_errors |= _inspect_sheet(sheet)
    return has_errors


def _inspect_sheet(sheet: IO[bytes]) -> bool:
    columns = rows = 0
    has_errors, chunk = False, b""
    while more := sheet.read(2**20):
        chunk = chunk[-32:] + more
        columns = max([columns, *map(_column_number, set(_COLUMN.findall(chunk)))])
        rows = max([rows, *map(int, _ROW.findall(chunk))])
        has_errors |= b' t="e"' in chunk
    if columns * rows > MAX_SHEET_CELLS:
        raise InputError(
            f"a sheet spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells; delete its stray cells, or save it as CSV"
        )
    return has_errors


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**power for power, code in enumerate(letters[::-1]))
