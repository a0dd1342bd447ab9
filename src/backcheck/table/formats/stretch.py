"""The rows of delimited text. polars reads each block whose every line is one whole row."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from backcheck.table.formats import base
from backcheck.table.formats.base import Block
from backcheck.table.formats.damage import Damage, Fault, fitted
from backcheck.table.formats.foot import is_prose
from backcheck.table.formats.records import Dialect, Record, Records
from backcheck.table.formats.streams import decoded_lines, open_utf8, read_lines

_CACHED_BYTES = 2**19  # stay in the processor's cache
_COMMENT = re.compile(r"#+(\s|$)")
_COMMENTED = "this is a comment, so it was not read as a row"
_MISQUOTED = "a quote is out of place; it was read as part of its cell"
_SEPARATED = "the table has one column, so the separator was read as part of the cell"
_EMPTY = "no cell is filled in, so it was not read as a row"


@dataclass(frozen=True)
class Stretch:
    """The rows between two offsets of a UTF-8 file."""

    path: Path
    dialect: Dialect
    names: tuple[str, ...]
    fields: int  # that a row may have, if it ends with empty ones that have no name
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

    def chunks(self) -> Iterator[bytes]:
        with open_utf8(self.path, self.start) as file:
            while data := self._read(file):
                yield data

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
        damage: list[Damage] = []
        for record in records:
            fields = record.fields
            if len(fields) != width or record.misquoted:
                if not any(field.strip() for field in fields):
                    continue
                if len(fields) < width and _COMMENT.match(fields[0]) and is_prose(fields):
                    faults.setdefault(_COMMENTED, []).append(record.line)
                    continue
                fields, misfit = fitted(fields, width, self.dialect.separator)
                if found := self._damage(record, misfit, records.is_cut_off):
                    damage.append(found)
                elif record.misquoted or misfit:
                    remark = _MISQUOTED if record.misquoted else _SEPARATED
                    faults.setdefault(remark, []).append(record.line)
            flat += fields
            lines.append(record.line)
        columns = {name: flat[place::width] for place, name in enumerate(self.names)}
        cells = pl.DataFrame(columns, dict.fromkeys(self.names, pl.String))
        cells = cells.select(pl.all().replace("", None))
        return Block(cells, np.array(lines, np.int64), 0.0, faults, damage), records.next_line

    def _damage(self, record: Record, misfit: Fault | None, is_cut_off: bool) -> Damage | None:
        count, width = len(record.fields), len(self.names)
        if record.is_open:
            return Damage(record.line, Fault.CUT if is_cut_off else Fault.OPEN_QUOTE)
        if misfit is Fault.SHORT:
            fault = Fault.CUT if is_cut_off else misfit
            return Damage(record.line, fault, self.names[-1], count, width)
        if width > 1 and (misfit or count > self.fields):
            expected = self.fields if count > self.fields else width
            return Damage(record.line, misfit or Fault.SPARE, None, count, expected)
        return None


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


def _without_empty_rows(block: Block) -> Block:
    cells = block.cells
    if not all(column.has_nulls() for column in cells.get_columns()):
        return block
    empty = cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
    if not empty.any():
        return block
    rows = empty.to_numpy()
    faults = {**block.faults, _EMPTY: block.lines[rows].tolist()}
    gone = set(faults[_EMPTY])
    damage = [one for one in block.damage if one.line not in gone]
    return Block(cells.filter(~empty), block.lines[~rows], block.done, faults, damage)
