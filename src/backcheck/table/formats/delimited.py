"""CSV and its relatives. polars reads each block whose every line is one whole row."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from backcheck.table.formats import base
from backcheck.table.formats.base import Block, Piece
from backcheck.table.formats.header import HEAD_ROWS, find_header
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.records import Dialect, Records
from backcheck.table.formats.separator import guess_dialect
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import check_width

_HEAD_BYTES = 2**18  # holds the rows that show the layout, in all but very wide files
_CACHED_BYTES = 2**19  # stay in the processor's cache
_SHORT = "too few fields; the missing ones were read as blank"
_LONG = "too many fields; the extra ones were kept in the last column"
_MISQUOTED = "a quote is out of place; it was read as part of its cell"
_EMPTY = "no cell is filled in, so it was not read as a row"


@dataclass(frozen=True)
class Stretch:
    """The rows between two offsets of a UTF-8 file."""

    path: Path
    dialect: Dialect
    names: tuple[str, ...]
    start: int
    stop: int
    first_line: int

    def blocks(self) -> Iterator[Block]:
        line = self.first_line
        with open_utf8(self.path, self.start) as file:
            while data := self._read(file):
                cells = self._parse_regular(data)
                if cells is None:
                    block, line = self._parse_carefully(data, line, file)
                else:
                    block = Block(cells, np.arange(line, line + len(cells)), 0.0)
                    line += len(cells)
                yield replace(_without_empty_rows(block), done=min(file.tell() / self.stop, 1.0))

    def split(self) -> Iterator["Stretch"]:
        """Shorter stretches. Only a block with quotes has to be parsed to find where rows end."""
        start, first_line, line = self.start, self.first_line, self.first_line
        with open_utf8(self.path, start) as file:
            while data := self._read(file):
                if b'"' in data and self._parse_regular(data) is None:
                    line = self._parse_carefully(data, line, file)[1]
                else:
                    line += data.count(b"\n")
                end = file.tell()
                if end - start >= base.BLOCKS_PER_PIECE * base.BLOCK_BYTES or end >= self.stop:
                    yield replace(self, start=start, stop=end, first_line=first_line)
                    start, first_line = end, line

    def _read(self, file: IO[bytes]) -> bytes:
        left = self.stop - file.tell()
        return read_lines(file, min(base.BLOCK_BYTES, left)) if left > 0 else b""

    def _parse_regular(self, data: bytes) -> pl.DataFrame | None:
        """The block as polars reads it, or None if a line might not be exactly one row."""
        if not self.dialect.is_plain or data.startswith(codecs.BOM_UTF8):
            return None
        separator = self.dialect.separator
        has_quotes = b'"' in data
        if has_quotes and not _is_well_quoted(data, separator):
            return None
        try:
            cells = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                quote_char='"' if has_quotes else None,
                schema=dict.fromkeys(self.names, pl.String),
            )
        except pl.exceptions.PolarsError:
            return None
        if len(cells) != _count(data, "\n") + (not data.endswith(b"\n")):
            return None
        # polars pads a short row in silence, so every separator must be accounted for.
        spare = _count(data, separator) - len(cells) * (cells.width - 1)
        if has_quotes and (spare or cells[:, -1].has_nulls()):
            inside = cells.select(pl.all().str.count_matches(separator, literal=True).sum())
            spare -= sum(inside.row(0))
        if spare:
            return None
        if has_quotes and any((column == "").any() for column in cells.get_columns()):
            return cells.select(pl.all().replace("", None))
        return cells

    def _parse_carefully(self, data: bytes, line: int, file: IO[bytes]) -> tuple[Block, int]:
        records = Records(decoded_lines(data, line), line, self.dialect, file)
        width = len(self.names)
        flat: list[str] = []
        lines: list[int] = []
        faults: dict[str, list[int]] = {}
        for record in records:
            fields = record.fields
            fault = _MISQUOTED if record.misquoted else None
            if len(fields) != width:
                if not any(field.strip() for field in fields):
                    continue
                fields, misfit = fitted(fields, width, self.dialect.separator)
                fault = misfit or fault
            if fault:
                faults.setdefault(fault, []).append(record.line)
            flat += fields
            lines.append(record.line)
        columns = {name: flat[place::width] for place, name in enumerate(self.names)}
        cells = pl.DataFrame(columns, dict.fromkeys(self.names, pl.String))
        cells = cells.select(pl.all().replace("", None))
        return Block(cells, np.array(lines, np.int64), 0.0, faults), records.next_line


class Delimited:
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
        size = text.path.stat().st_size
        self._all = Stretch(text.path, dialect, tuple(header.names), start, size, first_line)
        self.dtypes: dict[str, pl.DataType] = dict.fromkeys(header.names, pl.String())
        self.notices = [*text.notices, *header.notices]
        self.semicolons = dialect.separator == ";"

    def blocks(self) -> Iterator[Block]:
        return self._all.blocks()

    def pieces(self) -> list[Piece]:
        return list(self._all.split())


def _read_head(file: IO[bytes], lines: int) -> bytes:
    head = read_lines(file, _HEAD_BYTES)
    while (head.count(b"\n") < lines or head.count(b'"') % 2) and len(head) < base.BLOCK_BYTES:
        if not (more := read_lines(file, _HEAD_BYTES)):
            break
        head += more
    return head


def _count(data: bytes, mark: str) -> int:
    codes, starts = np.frombuffer(data, np.uint8), range(0, len(data), _CACHED_BYTES)
    return sum(int(np.count_nonzero(codes[at : at + _CACHED_BYTES] == ord(mark))) for at in starts)


def _is_well_quoted(data: bytes, separator: str) -> bool:
    """Whether quotes only open and close whole cells. polars drops any others in silence."""
    codes = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    is_edge = np.isin(np.arange(256), list(f'{separator}"\r\n'.encode()))
    opening, closing = is_edge[codes[quotes[::2] - 1]], is_edge[codes[quotes[1::2] + 1]]
    return len(quotes) % 2 == 0 and bool(opening.all() and closing.all())


def fitted(fields: list[str], width: int, separator: str) -> tuple[list[str], str | None]:
    """A row's fields at the table's width, and a complaint if any were missing or spare."""
    if len(fields) < width:
        return fields + [""] * (width - len(fields)), _SHORT
    if not any(field.strip() for field in fields[width:]):
        return fields[:width], None
    return [*fields[: width - 1], separator.join(fields[width - 1 :])], _LONG


def _without_empty_rows(block: Block) -> Block:
    cells = block.cells
    if not all(column.has_nulls() for column in cells.get_columns()):
        return block
    empty = cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
    if not empty.any():
        return block
    rows = empty.to_numpy()
    faults = {**block.faults, _EMPTY: block.lines[rows].tolist()}
    return Block(cells.filter(~empty), block.lines[~rows], block.done, faults)
