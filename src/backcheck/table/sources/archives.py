"""A zip file of tables, which is read as a folder."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.formats.streams import Spool
from backcheck.table.sources.folders import WORKBOOKS, passed_over, tables_among
from backcheck.table.sources.lakes import lake_of

_IN_WORKBOOKS = {"[Content_Types].xml", "mimetype", "content.xml"}


def unpacked(path: Path) -> tuple[dict[str, Spool], list[str]]:
    """A copy of each table in it by name, and notices. A file that is no such archive has none."""
    with path.open("rb") as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06") or path.suffix.lower() in WORKBOOKS:
            return {}, []
    try:
        with zipfile.ZipFile(path) as archive:
            if _IN_WORKBOOKS.intersection(archive.namelist()):
                return {}, []
            entries, notices = _tables(archive)
            return {entry.filename: _copy(archive, entry) for entry in entries}, notices
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
        raise InputError("it is a damaged or unfinished zip file") from None
    except NotImplementedError:
        raise InputError("it is packed by a method that Python lacks; unzip it first") from None


def _tables(archive: zipfile.ZipFile) -> tuple[list[zipfile.ZipInfo], list[str]]:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    if lake := next(filter(None, map(lake_of, names)), None):
        raise InputError(f"it holds a table in the format {lake[0]}; unzip it first")
    chosen = tables_among(names, "") or names * (len(names) == 1)
    entries = [archive.getinfo(name) for name in chosen]
    if not entries:
        raise InputError("it is a zip file that holds no table files")
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError("it is locked by a password; unzip it first")
    size = sum(entry.file_size for entry in entries)  # no more than this is ever unpacked
    if size > shutil.disk_usage(tempfile.gettempdir()).free:
        raise InputError(f"it unpacks to {size:,} bytes, more than the temporary folder has free")
    return entries, passed_over(names, chosen, "")


def _copy(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Spool:
    copy = Spool(entry.filename)
    with archive.open(entry) as packed, copy.path.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return copy
