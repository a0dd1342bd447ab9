"""What the checks share that compare rows with their neighbours: a few columns, kept in order."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.regularities.repeats import place_of
from backcheck.table.schema.encoded import EncodedTable

MOST_ROWS = 1_048_576  # of a spreadsheet, where these faults are made
_MOST_CELLS = 8 * MOST_ROWS  # 64 MB of numbers for one check

Cells = dict[str, np.ndarray | pl.Series]


class Stretch(NamedTuple):
    places: Places
    cells: Cells


class KeptRows(NamedTuple):
    stretches: list[Stretch]

    def array(self, name: str) -> np.ndarray:
        return np.concatenate([one.cells[name] for one in self.stretches])

    def texts(self, name: str) -> pl.Series:
        return pl.concat([pl.Series(one.cells[name]) for one in self.stretches]).fill_null("")

    def place(self, row: int) -> str:
        return place_of(self.stretches, row)


class OnFirstRows:
    """A table check that says what to keep of each batch, and then judges it all at once."""

    __slots__ = ()

    def kept(self, table: EncodedTable) -> Cells:
        raise NotImplementedError

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        raise NotImplementedError

    def summarise(self, table: EncodedTable, places: Places) -> list[Stretch]:
        if places.first_row >= MOST_ROWS:
            return []
        cells = self.kept(table)
        room = min(_MOST_CELLS // len(cells), MOST_ROWS) - places.first_row
        return [Stretch(places, {name: own[:room] for name, own in cells.items()})] * (room > 0)

    def merge(self, summaries: Sequence[list[Stretch]]) -> list[Stretch]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Stretch]) -> Iterator[Suspects]:
        return self.judge(KeptRows(summary)) if summary else iter(())
