"""Which reader a file needs."""

import re
from collections.abc import Sequence
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.formats.arff import Arff
from backcheck.table.formats.base import Reader
from backcheck.table.formats.delimited import Delimited
from backcheck.table.formats.json_lines import JsonLines
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.parquet import Parquet
from backcheck.table.formats.streams import NOT_TEXT, PlainText, open_utf8
from backcheck.table.sources.databases.opening import NOT_A_DATABASE, is_database_file, read_file
from backcheck.table.sources.folders import WORKBOOKS, suffix_of

EMPTY = "it is empty"
_JSON = {".jsonl", ".ndjson", ".json"}


def open_file(
    path: Path, options: ReadOptions, expected: Sequence[str]
) -> tuple[Reader, PlainText | None]:
    """A reader, chosen by how the file starts, and for a text file the text that it reads."""
    suffix = suffix_of(path)
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise InputError(EMPTY)
    if is_database_file(path):
        return read_file(path, options), None
    if options.selects:
        raise InputError(NOT_A_DATABASE)
    if (magic == b"PAR1" and (suffix not in (".csv", ".tsv"))) or suffix == ".parquet":
        return Parquet(path), None
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or suffix in WORKBOOKS - {".xls"}:
        from backcheck.table.formats.workbook import read_workbook

        return read_workbook(path, options, expected), None
    text = PlainText(path, options.encoding)
    with open_utf8(text.path) as file:
        head = file.read(2**16)
    if len(head) < 2**16 and not head.strip():
        raise InputError(EMPTY)
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > 2 + len(head) // 25:
        raise InputError(NOT_TEXT)
    if suffix == ".arff" or re.match(rb"(?i)(?:\s|%[^\n]*\n)*+@relation\s", head):
        return Arff(text), text
    if suffix in _JSON or re.match(rb'\s*\{\s*"[^"\n]*"\s*:', head):
        return JsonLines(text), text
    return Delimited(text, suffix, options, expected), text
