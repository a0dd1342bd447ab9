"""The one file that a table was read from, and whether a copy can be in its own format."""

import bz2
import gzip
import io
import lzma
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path, PurePath
from typing import IO, Any

from backcheck.table.copies.delimited import FieldEditor
from backcheck.table.copies.edits import Left, RowEdit
from backcheck.table.copies.json_lines import ValueEditor
from backcheck.table.copies.lines import CHUNK_BYTES, Lines
from backcheck.table.formats.delimited import Delimited
from backcheck.table.formats.json_lines import JsonLines
from backcheck.table.formats.parquet import Parquet
from backcheck.table.frames import PathLike
from backcheck.table.sources.folders import suffix_of
from backcheck.table.sources.opening import File
from backcheck.table.sources.source import Source
from backcheck.table.write.atomic import is_stream

_PACKINGS = {".gz": (b"\x1f\x8b", gzip), ".bz2": (b"BZh", bz2), ".xz": (b"\xfd7zXZ\x00", lzma)}
_ANY_SEPARATOR = {".txt", ".dat", ".data", ".tab", ".psv"}


class Original:
    """Text, Parquet or a sheet."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._reader: Any = file.reader
        self._path: Path = (file.copy or file.stamp).path  # type: ignore[union-attr]
        self._is_text = isinstance(file.reader, Delimited | JsonLines)
        self._is_sheet = hasattr(file.reader, "sheet")

    @classmethod
    def of(cls, source: Source, out: PathLike | None) -> "Original | None":
        """None unless `out` names its format. With no `out`, any name will do."""
        file, *others = source._files
        if others or file.constants or not (file.copy or file.stamp):
            return None
        original = cls(file)
        return original if original._suits(out) else None

    @property
    def has_types(self) -> bool:
        """Whether the file states its columns' types, which elsewhere are only our reading."""
        return isinstance(self._reader, Parquet)

    def copy(
        self, rows: Sequence[RowEdit], out: IO[bytes], name: PathLike, verbatim: bool = False
    ) -> Left:
        """Write it with these edits, in order of line. `name` tells how to pack text."""
        suffix = PurePath(name).suffix.lower()
        packing = suffix if self._is_text and suffix in _PACKINGS else None
        with self._file.stamp.watching() if self._file.stamp else nullcontext():
            if not rows and packing == self._packing():
                with self._path.open("rb") as file:
                    shutil.copyfileobj(file, out, CHUNK_BYTES)
                return {}
            if self._is_text:
                with self._unpacked() as file, _packed(out, packing) as plain:
                    return self._edit_text(rows, file, plain, verbatim)
            if self._is_sheet:
                from backcheck.table.copies.workbook import edit_workbook

                sheet, data = self._reader, self._path.read_bytes()
                return edit_workbook(data, sheet.sheet, sheet.first_column, rows, out)
            from backcheck.table.copies.parquet import edit_parquet

            return edit_parquet(self._path, list(self._reader.dtypes.values()), rows, out)

    def _suits(self, out: PathLike | None) -> bool:
        reader, own = self._reader, suffix_of(PurePath(self._file.name))
        if out is None or is_stream(out):
            return self._is_text or (out is None and any(map(self._holds, (".xlsx", ".xlsm", own))))
        if not self._is_text:
            return self._holds(PurePath(out).suffix.lower())
        suffix = suffix_of(PurePath(out))
        if PurePath(out).suffix.lower() == ".zip":
            return False
        if not isinstance(reader, Delimited):
            return suffix in (".jsonl", ".ndjson") or suffix == own
        if suffix in (".csv", ".tsv"):
            is_tabbed = reader.separator == "\t"
            return suffix == own or (is_tabbed == (suffix == ".tsv") and reader.separator != " ")
        return suffix == own or suffix in _ANY_SEPARATOR

    def _holds(self, suffix: str) -> bool:
        if not self._is_sheet:
            own = suffix_of(PurePath(self._file.name))
            return isinstance(self._reader, Parquet) and suffix in (".parquet", own)
        from backcheck.table.copies.sheet_package import is_package

        with self._path.open("rb") as file:
            return is_package(file, suffix)

    def _edit_text(
        self, rows: Sequence[RowEdit], file: IO[bytes], out: IO[bytes], verbatim: bool
    ) -> Left:
        reader = self._reader
        lines = Lines(file, out.write, reader.encoding, self._has_any_end())
        if isinstance(reader, Delimited):
            left = FieldEditor(reader.dialect, len(reader.dtypes), verbatim)(lines, rows)
        else:
            left = ValueEditor(reader.dtypes)(lines, rows)
        lines.pass_rest()
        return left

    def _has_any_end(self) -> bool:
        """Whether the reader took lone carriage returns for line ends, and so has none left."""
        with self._unpacked() as file:
            head = file.read(CHUNK_BYTES).decode(self._reader.encoding, "replace")
        with self._reader._text.path.open("rb") as plain:
            has_none_left = b"\r" not in plain.read(4 * CHUNK_BYTES)
        return has_none_left and "\r" in head.replace("\r\n", "")[:-1]

    def _packing(self) -> str | None:
        if not self._is_text or not self._reader._text.is_copy:
            return None
        with self._path.open("rb") as file:
            start = file.read(6)
        return next(
            (name for name, (magic, _) in _PACKINGS.items() if start.startswith(magic)), None
        )

    def _unpacked(self) -> IO[bytes]:
        return (_PACKINGS[packing][1] if (packing := self._packing()) else io).open(
            self._path, "rb"
        )


def _packed(out: IO[bytes], packing: str | None) -> AbstractContextManager[Any]:
    if packing == ".gz":
        return gzip.GzipFile("", "wb", compresslevel=6, fileobj=out, mtime=0)
    return _PACKINGS[packing][1].open(out, "wb") if packing else nullcontext(out)
