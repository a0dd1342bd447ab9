"""Which files a path, folder or pattern names, and which reader each one needs."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.formats.arff import Arff
from backcheck.table.formats.base import Reader
from backcheck.table.formats.delimited import Delimited
from backcheck.table.formats.json_lines import JsonLines
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.parquet import Parquet
from backcheck.table.formats.streams import NOT_TEXT, PlainText, open_utf8
from backcheck.table.text import printable

_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_JSON = {".jsonl", ".ndjson", ".json"}
_TABLES = {".csv", ".tsv", ".parquet", ".arff", ".jsonl", ".ndjson", *_WORKBOOKS}
_TABLES_FOR_WANT_OF_OTHERS = {".txt", ".data", ".dat", ".tab", ".json"}


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: .csv for orders.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(place: Path) -> list[Path]:
    """The file itself, the tables in a folder and below, or the matches of a pattern."""
    if place.is_dir():
        found = [
            path
            for path in place.rglob("*")
            if path.is_file()
            and not any(part[0] in "._~" for part in path.relative_to(place).parts)
        ]
        for suffixes in (_TABLES, _TABLES_FOR_WANT_OF_OTHERS):
            if tables := [path for path in found if suffix_of(path) in suffixes]:
                return sorted(tables, key=_natural_order)
        raise InputError(f"the folder {printable(str(place))} holds no table files")
    if place.exists():
        return [place]
    matches = map(Path, glob.glob(str(place), recursive=True))  # noqa: PTH207
    if tables := sorted(filter(Path.is_file, matches), key=_natural_order):
        return tables
    raise InputError(f"there is no file {printable(str(place))}")


def open_file(
    path: Path, options: ReadOptions, expected: Sequence[str]
) -> tuple[Reader, PlainText | None]:
    """A reader, chosen by how the file starts, and for a text file the text that it reads."""
    suffix = suffix_of(path)
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise InputError("it is empty")
    if (magic == b"PAR1" and (suffix not in (".csv", ".tsv"))) or suffix == ".parquet":
        return Parquet(path), None
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or suffix in _WORKBOOKS - {".xls"}:
        from backcheck.table.formats.workbook import read_workbook

        return read_workbook(path, options, expected), None
    text = PlainText(path, options.encoding)
    with open_utf8(text.path) as file:
        head = file.read(2**16)
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > 2 + len(head) // 25:
        raise InputError(NOT_TEXT)
    if suffix == ".arff" or re.match(rb"(?i)(?:\s|%[^\n]*\n)*+@relation\s", head):
        return Arff(text), text
    if suffix in _JSON or re.match(rb'\s*\{\s*"[^"\n]*"\s*:', head):
        return JsonLines(text), text
    return Delimited(text, suffix, options, expected), text


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{printable(name)}: {error}") from None
    except OSError as error:
        raise InputError(f"{printable(name)}: {error.strerror or error}") from None


def _natural_order(path: Path) -> list[str | int]:
    """part-2 before part-10."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
