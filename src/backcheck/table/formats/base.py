"""What every format's reader offers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import polars as pl

from backcheck.parts import Ints
from backcheck.table.formats.damage import Damage

BLOCK_BYTES = 8 * 2**20  # enough for polars' threads, and little memory
BLOCK_CELLS = 2_000_000  # about as much, for formats that count cells
BLOCKS_PER_PIECE = 8  # 64 MB for a worker, as Dask's own readers give it
# A reader's `digits`, if its floats stand for decimals: how many of a float's digits are meant.
ALL_DIGITS, SHEET_DIGITS = 17, 15
_LINES_NAMED = 10  # as many as fit on a line


@dataclass(frozen=True)
class Block:
    """Rows as they are written, in whatever number suits the format."""

    cells: pl.DataFrame
    lines: Ints
    done: float  # the share of the file that has been read
    faults: dict[str, list[int]] = field(default_factory=dict)  # a complaint -> its lines
    damage: Sequence[Damage] = ()  # in order of line

    def part(self, start: int, rows: int, done: float) -> "Block":
        lines = self.lines[start : start + rows]
        damage = [one for one in self.damage if len(lines) and lines[0] <= one.line <= lines[-1]]
        return Block(self.cells.slice(start, rows), lines, done, damage=damage)


class Piece(Protocol):
    """A stretch of a file that can be pickled, and read elsewhere."""

    def blocks(self) -> Iterator[Block]: ...


class Reader(Piece, Protocol):
    unit: str  # what a row's place is called: "line" or "row"
    dtypes: dict[str, pl.DataType]
    notices: list[str]

    def pieces(self) -> list[Piece]: ...


class InMemory:
    """Rows that are already at hand."""

    unit = "row"
    digits: int | None = None

    def __init__(
        self, cells: pl.DataFrame, lines: Ints | None = None, damage: Sequence[Damage] = ()
    ) -> None:
        self._cells, self._damage = cells, damage
        self._lines = np.arange(1, len(cells) + 1) if lines is None else lines
        self.dtypes = dict(cells.schema)
        self.notices: list[str] = []

    def blocks(self) -> Iterator[Block]:
        yield Block(self._cells, self._lines, 1.0, damage=self._damage)

    def pieces(self) -> list[Piece]:
        step = BLOCKS_PER_PIECE * BLOCK_CELLS // self._cells.width
        (whole,) = self.blocks()
        parts = (whole.part(start, step, 1.0) for start in range(0, len(self._cells), step))
        return [InMemory(part.cells, part.lines, part.damage) for part in parts]


class Faults:
    """Gathers a file's faulty lines into one notice for each complaint."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[list[int], int]] = {}

    def add(self, faults: dict[str, list[int]]) -> None:
        for complaint, lines in faults.items():
            first, count = self._found.get(complaint, ([], 0))
            self._found[complaint] = [*first, *lines][:_LINES_NAMED], count + len(lines)

    def add_damage(self, damage: Sequence[Damage]) -> None:
        lines: dict[str, dict[int, None]] = {}
        for one in damage:
            lines.setdefault(one.fault.value, {})[one.line] = None
        self.add({complaint: list(own) for complaint, own in lines.items()})

    def notices(self) -> Iterator[str]:
        for complaint, (first, count) in self._found.items():
            more = f" and {count - len(first):,} more" if count > len(first) else ""
            yield f"line{'s' * (count > 1)} {', '.join(map(str, first))}{more}: {complaint}"


def common_type(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    """A type that holds the cells of both."""
    if one == other or pl.Null in (one, other):
        return other if one == pl.Null else one
    if any(
        dtype.is_decimal() or dtype in (pl.UInt64, pl.Int128, pl.UInt128) for dtype in (one, other)
    ):
        return pl.String()  # no type of number is sure to keep every digit
    if one.is_integer() and other.is_integer():
        return pl.Int64()
    return pl.Float64() if one.is_numeric() and other.is_numeric() else pl.String()
