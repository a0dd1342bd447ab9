"""Any text file as plain UTF-8 that can be read many times, and from any offset."""

import codecs
import gzip
import io
import re
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from backcheck.errors import InputError
from backcheck.table.limits import MAX_ROW_BYTES

_CHUNK = 2**20
NOT_TEXT = "it does not look like text; if it is, set the encoding option"
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WIDE = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
_CODE_PAGES = ["cp1252", "cp1251"]
# Cells are too short to tell Latin code pages apart, so scattered accents mean the Western one.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")


class Spool:
    """A temporary file that lasts as long as this object."""

    def __init__(self) -> None:
        folder = tempfile.mkdtemp(prefix="backcheck-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = Path(folder, "table")


class PlainText:
    """A file itself if it is UTF-8 with ordinary line ends, and otherwise a copy that is."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.notices = path, []
        self._spools: list[Spool] = []
        with path.open("rb") as file:
            is_gzip = file.read(2) == b"\x1f\x8b"
        if is_gzip:
            self._unpack()
        if encoding is None:
            encoding = _guess_encoding(self.path)
            if not encoding.startswith("utf"):
                self.notices.append(
                    f"it was read as {encoding}; if letters look wrong, set the encoding option"
                )
        with self.path.open("rb") as file:
            head = file.read(_CHUNK)
        old_mac = head.count(b"\r") > 2 * head.count(b"\n")
        if encoding != "utf-8" or old_mac:
            self._transcode(encoding, None if old_mac else "")

    @property
    def is_copy(self) -> bool:
        return bool(self._spools)

    def _unpack(self) -> None:
        try:
            with gzip.open(self.path) as packed:
                self._copy(packed, "wb")
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError("it is a damaged or unfinished gzip file") from None

    def _transcode(self, encoding: str, newline: str | None) -> None:
        try:
            with self.path.open(encoding=encoding, newline=newline) as text:
                self._copy(text, "w", encoding="utf-8", newline="")
        except UnicodeError:
            raise InputError(f"it is not {encoding} text; set the encoding option") from None

    def _copy(self, source: IO[Any] | gzip.GzipFile, mode: str, **how: Any) -> None:
        spool, unbroken = Spool(), 0
        ends = (b"\n", b"\r") if "b" in mode else ("\n", "\r")
        with spool.path.open(mode, **how) as copy:
            while chunk := source.read(_CHUNK):
                unbroken = 0 if any(end in chunk for end in ends) else unbroken + len(chunk)
                check_row_length(unbroken)
                copy.write(chunk)
        self._spools, self.path = [spool], spool.path


def open_utf8(path: Path, offset: int = 0) -> io.BufferedReader:
    file = path.open("rb")
    if offset or file.read(3) != b"\xef\xbb\xbf":
        file.seek(offset)
    return file


def read_lines(file: IO[bytes], size: int) -> bytes:
    """About `size` bytes, up to the end of a line."""
    data = file.read(size)
    if not data.endswith(b"\n"):
        rest = file.readline(MAX_ROW_BYTES + 1)
        check_row_length(len(data) - data.rfind(b"\n") - 1 + len(rest))
        data += rest
    return data


def decoded_lines(data: bytes, first_line: int) -> list[str]:
    try:
        return io.StringIO(data.decode(), newline="\n").readlines()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"line {line} is not UTF-8 text; set the encoding option") from None


def has_many_nuls(data: bytes) -> bool:
    return 8 * data[:4096].count(b"\0") > len(data[:4096])


def check_row_length(length: int) -> None:
    if length > MAX_ROW_BYTES:
        raise InputError(f"it has a row longer than the limit of {MAX_ROW_BYTES // 2**20} MB")


def _guess_encoding(path: Path) -> str:
    sample = next(_telling_chunks(path), b"")
    is_wide = has_many_nuls(sample) or sample.startswith(_MARKS)
    if not is_wide and sample.decode(errors="ignore").encode() == sample:
        return "utf-8"
    if not is_wide and not _OTHER_SCRIPT.search(sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_WIDE if is_wide else _CODE_PAGES).best()
    if best is None:
        raise InputError(NOT_TEXT)
    return best.encoding


def _telling_chunks(path: Path) -> Iterator[bytes]:
    """Stretches that are more than ASCII, since the first accent may come in the last row."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            if has_many_nuls(chunk) or chunk.startswith(_MARKS):
                yield chunk
            elif not chunk.isascii():
                lines = (chunk + file.readline(_CHUNK)).splitlines()
                yield b"\n".join(line for line in lines if not line.isascii())
