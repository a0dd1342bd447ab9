"""Parquet, a slice at a time."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats import base
from backcheck.table.formats.base import Block, Piece
from backcheck.table.limits import check_width

_DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class Parquet:
    unit = "row"

    def __init__(self, path: Path) -> None:
        self._path = path
        self.notices: list[str] = []
        try:
            self.dtypes = dict(self._scan().collect_schema())
            self._rows = range(self._scan().select(pl.len()).collect().item())
        except _DAMAGE:
            raise InputError("it is not a whole Parquet file") from None
        check_width(len(self.dtypes), "it")
        self._step = base.BLOCK_CELLS // max(len(self.dtypes), 1)

    def blocks(self) -> Iterator[Block]:
        for start in self._rows[:: self._step]:
            stop = min(start + self._step, self._rows.stop)
            try:
                cells = self._scan().slice(start, stop - start).collect()
            except _DAMAGE:
                raise InputError(f"it is damaged after row {start:,}") from None
            yield Block(cells, np.arange(start, stop) + 1, stop / self._rows.stop)

    def pieces(self) -> list[Piece]:
        step, pieces = self._step * base.BLOCKS_PER_PIECE, []
        for start in range(0, len(self._rows), step):
            pieces.append(copy(self))
            pieces[-1]._rows = self._rows[start : start + step]
        return [*pieces]

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False, hive_partitioning=False)
