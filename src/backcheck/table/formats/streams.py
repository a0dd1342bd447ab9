"""Any text file as plain UTF-8 that can be read many times, and from any offset."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import chardet

from backcheck.errors import InputError
from backcheck.table.limits import MAX_ROW_BYTES
from backcheck.table.text import quoted

_CHUNK = 2**20
_GUESSED_BYTES = 32 * 2**20  # the first accent may come late; these take a tenth of a second
NOT_TEXT = "it does not look like text; if it is, set the encoding option"
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Those in which Windows, and so Excel, saves text.
_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)] + [
    "gb18030",
    "big5hkscs",
]
# Below this the library has seen only signs, such as £ and °, and takes them for letters. On our
# Western tables its wrong guesses reach 0.026, and its right ones for other scripts start at 0.03.
_LEAST_CONFIDENCE = 0.03
_PACKINGS: dict[str, tuple[bytes, Callable[[Path], Any] | None]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "Zstandard": (rb"\x28\xb5\x2f\xfd", None),
    "7-Zip": (rb"7z\xbc\xaf\x27\x1c", None),
    "RAR": (rb"Rar!\x1a\x07", None),
}


class Spool:
    """A temporary file that lasts as long as this object."""

    def __init__(self, copy_of: str = "") -> None:
        """It keeps the suffixes, which tell the format, of the name that it is a copy of."""
        folder = tempfile.mkdtemp(prefix="backcheck-")
        suffixes = re.search(r"(\.[A-Za-z0-9]{1,10}){1,2}\Z", copy_of)
        self.path = Path(folder, "table" + (suffixes[0] if suffixes else ""))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)

    def remove(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)


class PlainText:
    """A file itself if it is UTF-8 with ordinary line ends, and otherwise a copy that is."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.notices = path, []
        self._spools: list[Spool] = []
        with path.open("rb") as file:
            start = file.read(10)
        for packing, (magic, open_packed) in _PACKINGS.items():
            if re.match(magic, start):
                self._unpack(packing, open_packed)
        with self.path.open("rb") as file:
            if file.read(263)[257:] in (b"ustar\0", b"ustar "):
                raise InputError("it is a tar file; unpack it first, and name the folder")
        is_guessed = encoding is None
        self.encoding = encoding = encoding or _guess_encoding(self.path)
        with self.path.open("rb") as file:
            head = file.read(_CHUNK)
        old_mac = head.count(b"\r") > 2 * head.count(b"\n")
        if encoding != "utf-8" or old_mac:
            self._transcode(encoding, None if old_mac else "")
        if is_guessed and not encoding.startswith("utf"):
            self.notices.append(
                f"it is not UTF-8, and was read as {encoding}{_example(self.path)}; "
                "if that looks wrong, set the encoding option"
            )

    @property
    def is_copy(self) -> bool:
        return bool(self._spools)

    def replace_with(self, text: bytes) -> None:
        self._copy(io.BytesIO(text), "wb")

    def _unpack(self, packing: str, open_packed: Callable[[Path], Any] | None) -> None:
        if open_packed is None:
            raise InputError(f"it is a {packing} file; unpack it first")
        try:
            with open_packed(self.path) as packed:
                self._copy(packed, "wb")
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise InputError(f"it is a damaged or unfinished {packing} file") from None

    def _transcode(self, encoding: str, newline: str | None) -> None:
        try:
            with self.path.open(encoding=encoding, newline=newline) as text:
                self._copy(text, "w", encoding="utf-8", newline="")
        except UnicodeError:
            raise InputError(f"it is not {encoding} text; set the encoding option") from None

    def _copy(self, source: IO[Any], mode: str, **how: Any) -> None:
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


def check_row_length(length: int) -> None:
    if length > MAX_ROW_BYTES:
        raise InputError(f"it has a row longer than the limit of {MAX_ROW_BYTES // 2**20} MB")


def _guess_encoding(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(_GUESSED_BYTES) + file.readline(_CHUNK)
    found = chardet.detect(
        head, max_bytes=len(head) + 1, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )
    if (guess := found["encoding"]) is None:
        raise InputError(NOT_TEXT)
    if guess in _CODE_PAGES and found["confidence"] < _LEAST_CONFIDENCE:
        return "cp1252"
    return "utf-8" if guess in ("ascii", "utf-8-sig") else guess  # a mark is skipped on opening


def _example(path: Path) -> str:
    """Letters by which a person can tell a wrong code page. A whole word might be private."""
    with path.open(encoding="utf-8") as file:
        letters = dict.fromkeys(re.findall(r"[^\x00-\xa0]", file.read(_CHUNK)))
    return f", which gives {quoted(' '.join([*letters][:8]))}" if letters else ""
