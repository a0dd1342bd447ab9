"""A file's rows in batches of a chosen size, each row with its line."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from backcheck.table.distinct import FactoredColumns
from backcheck.table.formats.base import Block, Faults, Piece
from backcheck.table.formats.damage import Damage
from backcheck.table.formats.foot import LABEL_COLUMNS, TOTAL
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.places import naming
from backcheck.table.sources.respelling import Changes, respell
from backcheck.table.sources.stamps import Stamp
from backcheck.table.text import printable

_TOTALS = "this looks like a row of totals, and was read as a row like any other"


@dataclass(frozen=True)
class Batch:
    columns: FactoredColumns  # for output
    for_model: FactoredColumns  # the same, unless the file's notation is not the schema's
    lines: pl.Series
    file: str
    done: float  # the share of the source that has been read
    damage: Sequence[Damage] = ()

    def __len__(self) -> int:
        return self.columns.rows

    @property
    def written(self) -> pl.DataFrame:
        return self.columns.frame

    @property
    def table(self) -> pl.DataFrame:
        return self.for_model.frame

    @property
    def line_numbers(self) -> np.ndarray | range:
        """Most often one after another, which takes no memory to keep."""
        lines = self.lines.to_numpy()
        return (
            range(lines[0], lines[-1] + 1) if len(lines) and (np.diff(lines) == 1).all() else lines
        )


def with_first_rows(batches: Iterable[Batch], start: int = 0) -> Iterator[tuple[int, Batch]]:
    for batch in batches:
        yield start, batch
        start += len(batch)


@dataclass
class Partition:
    """Some or all of one file's rows. `notices` names its faulty lines once it has been read."""

    piece: Piece
    file: str
    dtypes: dict[str, pl.DataType]
    changes: Changes = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    constants: list[pl.Series] = field(default_factory=list)  # a cell each, from its folders' names
    stamp: Stamp | None = None

    def batches(self, rows: int) -> Iterator[Batch]:
        for block in _in_rows_of(rows, self.blocks()):
            written = FactoredColumns(block.cells)
            table = FactoredColumns(respell(block.cells, self.changes)) if self.changes else written
            lines = pl.Series("line", block.lines)
            yield Batch(written, table, lines, self.file, block.done, block.damage)

    def blocks(self) -> Iterator[Block]:
        faults, last = Faults(), None
        with naming(self.file), self.stamp.watching() if self.stamp else nullcontext():
            for block in self.piece.blocks():
                if self.stamp:
                    self.stamp.check()
                faults.add(block.faults)
                faults.add_damage(block.damage)
                if len(block.cells):
                    last = block
                    more = [cell.new_from_index(0, len(block.cells)) for cell in self.constants]
                    cells = _conformed(block.cells.hstack(more), self.dtypes)
                    yield Block(cells, block.lines, block.done, damage=block.damage)
        if last and _ends_with_totals(last.cells):
            faults.add({_TOTALS: [int(last.lines[-1])]})
        self.notices = [f"{printable(self.file)}: {notice}" for notice in faults.notices()]


def _ends_with_totals(cells: pl.DataFrame) -> bool:
    for column in cells[:, :LABEL_COLUMNS]:
        if column.dtype == pl.String and TOTAL.fullmatch(column[-1] or ""):
            return (column == column[-1]).sum() == 1
    return False


def _conformed(cells: pl.DataFrame, dtypes: dict[str, pl.DataType]) -> pl.DataFrame:
    if list(cells.schema.items()) == list(dtypes.items()):
        return cells
    given = {column.name: column for column in cells.get_columns()}
    absent = pl.Series(dtype=pl.Null).extend_constant(None, len(cells))
    return pl.DataFrame(
        {
            name: texts_of(given.get(name, absent))
            if dtype == pl.String
            else given.get(name, absent).cast(dtype)
            for name, dtype in dtypes.items()
        }
    )


def _in_rows_of(rows: int, blocks: Iterable[Block]) -> Iterator[Block]:
    held: list[Block] = []
    done = 0.0
    for block in blocks:
        held.append(block)
        if sum(len(part.cells) for part in held) < rows:
            continue
        whole = _joined(held)
        count = len(whole.cells)
        full = count - count % rows
        for start in range(0, full, rows):
            share = done + (whole.done - done) * (start + rows) / count
            yield whole.part(start, rows, share)
        held, done = [whole.part(full, count - full, whole.done)], share
    if any(len(part.cells) for part in held):
        yield _joined(held)


def _joined(blocks: list[Block]) -> Block:
    cells = pl.concat([block.cells for block in blocks])
    lines = np.concatenate([block.lines for block in blocks])
    damage = [one for block in blocks for one in block.damage]
    return Block(cells, lines, blocks[-1].done, damage=damage)
