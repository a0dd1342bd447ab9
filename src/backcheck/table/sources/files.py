"""Which reader a file needs."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.formats.arff import Arff
from backcheck.table.formats.base import Reader
from backcheck.table.formats.delimited import Delimited
from backcheck.table.formats.json_document import is_document, read_document
from backcheck.table.formats.json_lines import JsonLines
from backcheck.table.formats.markdown import find_rule, leave_fence, read_pipe_table
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.parquet import HasIntervals, Parquet
from backcheck.table.formats.streams import NOT_TEXT, PlainText, open_utf8
from backcheck.table.sources.databases.opening import (
    NOT_A_DATABASE,
    is_database_file,
    read_file,
    read_live,
)
from backcheck.table.sources.extras import need
from backcheck.table.sources.folders import WORKBOOKS, suffix_of
from backcheck.table.text import quoted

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
        return _open_parquet(path), None
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or suffix in WORKBOOKS - {".xls"}:
        from backcheck.table.formats.workbook import Workbook

        return Workbook(path, options, expected), None
    text = PlainText(path, options.encoding)
    leave_fence(text)
    with open_utf8(text.path) as file:
        head = file.read(2**16)
    if len(head) < 2**16 and not head.strip():
        raise InputError(EMPTY)
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > 2 + len(head) // 25:
        raise InputError(NOT_TEXT)
    if suffix == ".arff" or re.match(rb"(?i)(?:\s|%[^\n]*\n)*+@relation\s", head):
        return Arff(text), text
    if suffix in _JSON or re.match(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', head):
        return read_document(text) if is_document(text, suffix) else JsonLines(text), text
    is_stated = options.separator is not None or options.header_line is not None
    if not is_stated and (rule := find_rule(text.path)):
        return read_pipe_table(text, rule), text
    return Delimited(text, suffix, options, expected), text


def _open_parquet(path: Path) -> Reader:
    try:
        return Parquet(path)
    except HasIntervals as found:
        duckdb = need("duckdb", f"column {quoted(str(found))}, which is an INTERVAL,")
    name = glob.escape(str(path)).replace("'", "''")
    query = f"select * from read_parquet('{name}', hive_partitioning = false)"
    with duckdb.connect() as connection:
        rows = read_live(connection, ReadOptions(query=query))
    rows.label = ""
    return rows
