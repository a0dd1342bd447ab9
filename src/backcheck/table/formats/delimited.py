"""CSV and its relatives: finding the layout, and where the rows start and stop."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, islice, takewhile
from operator import itemgetter
from statistics import mode
from typing import IO

import polars as pl

from backcheck.table.formats import base
from backcheck.table.formats.base import Block, Piece
from backcheck.table.formats.foot import FOOT_ROWS, find_foot
from backcheck.table.formats.header import HEAD_ROWS, Row, find_header, reach
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.records import Records
from backcheck.table.formats.separator import guess_dialect
from backcheck.table.formats.spans import spans_of
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.formats.stretch import Stretch
from backcheck.table.limits import check_width
from backcheck.table.names import unique_names

_HEAD_BYTES = 2**18  # holds the rows that show the layout, in all but very wide files


class Delimited:
    """`header_line` is 0 if there is none. A column's place in `dtypes` is that of its field."""

    unit = "line"

    def __init__(
        self, text: PlainText, suffix: str, options: ReadOptions, expected: Sequence[str]
    ) -> None:
        self._text = text
        with open_utf8(text.path) as file:
            start = file.tell()
            head = _read_head(file, HEAD_ROWS + (options.header_line or 0))
        lines = decoded_lines(head, 1)
        skipped = max((options.header_line or 0) - 1, 0)
        dialect = guess_dialect(lines[skipped:], options.separator, suffix)
        reader = Records(lines[skipped:], skipped + 1, dialect)
        records = list(islice(reader, HEAD_ROWS))
        starts = [record.line for record in records]
        rows = [record.fields for record in records]
        check_width(max(map(len, rows), default=0), "it")
        header = find_header(rows or [[]], starts or [1], options.header_line, expected)
        first_line = [*starts, reader.next_line][header.first_row]
        start += sum(len(line.encode()) for line in lines[: first_line - 1])
        size, body = text.path.stat().st_size, rows[header.first_row :]
        named = 0 if header.row is None else len(rows[header.row])
        fields = max(len(header.names), named, mode([*(len(row) for row in body if row), 0]))
        whole = Stretch(text.path, dialect, tuple(header.names), fields, start, size, first_line)
        self._all, of_foot = _above_foot(_with_late_columns(whole, named), body)
        self.dtypes: dict[str, pl.DataType] = dict.fromkeys(self._all.names, pl.String())
        self.notices = [*text.notices, *header.notices, *of_foot]
        self.dialect, self.separator, self.encoding = dialect, dialect.separator, text.encoding
        self.header_line = 0 if header.row is None else starts[header.row]
        self.semicolons = dialect.separator == ";"

    def blocks(self) -> Iterator[Block]:
        return self._all.blocks()

    def pieces(self) -> list[Piece]:
        return list(self._all.split())

    def positions(self, cells: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """For each record's line and field's place, the line and character where that starts.

        The lines must ascend.
        """
        passed = 0
        with open_utf8(self._text.path) as file:
            for line, own in groupby(cells, itemgetter(0)):
                data, passed = next(islice(file, line - 1 - passed, None), b""), line
                text, starts = self._starts(data, line, file)
                for _, place in own:
                    at = starts[min(place, len(starts) - 1)]
                    yield line + text.count("\n", 0, at), at - text.rfind("\n", 0, at)

    def _starts(self, data: bytes, line: int, file: IO[bytes]) -> tuple[str, list[int]]:
        """A record's text, where each of its fields starts, and where the last one ends."""
        if self.dialect.is_plain and b'"' not in data:
            text = data.decode(errors="replace").rstrip("\r\n")
            starts = accumulate(
                (len(one) + 1 for one in text.split(self.separator)[:-1]), initial=0
            )
            return text, [*starts, len(text)]
        taken, after = decoded_lines(data, line) or [""], file.tell()
        records = Records(taken, line, self.dialect, file)
        fields = next(iter(records)).fields
        file.seek(after)
        text = "".join(taken[: records.next_line - line])
        spans = spans_of(text, fields, self.dialect) or [(0, 0)]
        return text, [*(start for start, _ in spans), spans[-1][1]]


def _read_head(file: IO[bytes], lines: int) -> bytes:
    head = read_lines(file, _HEAD_BYTES)
    while (head.count(b"\n") < lines or head.count(b'"') % 2) and len(head) < base.BLOCK_BYTES:
        if not (more := read_lines(file, _HEAD_BYTES)):
            break
        head += more
    return head


def _with_late_columns(rows: Stretch, named: int) -> Stretch:
    """A spreadsheet pads every line to its widest row, which may lie below the first few."""
    width, separator = len(rows.names), rows.dialect.separator
    if named <= width:
        return rows
    padding, used = (separator * (named - width)).encode(), width
    for data in rows.chunks():
        if data.count(padding + b"\n") + data.count(padding + b"\r\n") < data.count(b"\n") or (
            not data.endswith((b"\n", padding))
        ):
            records = Records(data.decode(errors="replace").split("\n"), 1, rows.dialect)
            used = max([used, *(reach(one.fields) for one in records if len(one.fields) == named)])
    return replace(rows, names=tuple(unique_names([*rows.names, *[""] * (used - width)])))


def _above_foot(rows: Stretch, head: Sequence[Row]) -> tuple[Stretch, list[str]]:
    """The rows without any totals and notes under them, and a notice of those."""
    lines = _last_lines(rows)
    offsets = [*accumulate(map(len, reversed(lines)), int.__sub__, initial=rows.stop)][::-1]
    texts = (line.decode(errors="replace") for line in lines)
    tail = [next(iter(Records([text], 1, rows.dialect))).fields for text in texts]

    def above(row: int) -> Iterator[pl.DataFrame]:
        return (block.cells for block in replace(rows, stop=offsets[row]).blocks())

    foot = find_foot(tail, head, len(rows.names), above)
    if foot.start == len(tail):
        return rows, []
    rows = replace(rows, stop=offsets[foot.start])
    first = rows.first_line + sum(data.count(b"\n") for data in rows.chunks()) - foot.start
    return rows, foot.notices(range(first, first + len(tail)))


def _last_lines(rows: Stretch) -> list[bytes]:
    """As many as are each surely a whole row, and not part of a quoted cell."""
    start = max(rows.start, rows.stop - _HEAD_BYTES)
    with open_utf8(rows.path, start) as file:
        lines = file.readlines()[start > rows.start :][-FOOT_ROWS:]
    return [*takewhile(lambda line: line.count(b'"') % 2 == 0, reversed(lines))][::-1]
