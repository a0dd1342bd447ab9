"""Rows that come only once, kept in the temporary folder for a job's later passes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from backcheck.errors import NoRows
from backcheck.table.formats import base
from backcheck.table.formats.base import Block, InMemory, Piece, common_type
from backcheck.table.formats.streams import Spool


class Snapshot:
    unit = "row"

    def __init__(
        self, frames: Iterable[pl.DataFrame], label: str = "", key: Sequence[str] = ()
    ) -> None:
        self.label, self.key = label, tuple(key)
        self.dtypes: dict[str, pl.DataType] = {}
        self.notices: list[str] = []
        self._spool, self._rows = Spool(), 0
        self._parts: list[Path] = []
        try:
            for frame in frames:
                self._add(frame)
            if not self._rows:
                raise NoRows(f"{label or 'it'} has no rows")
        except BaseException:
            self._spool.remove()
            raise

    def blocks(self) -> Iterator[Block]:
        start = 0
        for part in self._parts:
            cells = pl.read_ipc_stream(part.read_bytes())
            stop = start + len(cells)
            yield Block(cells, np.arange(start, stop) + 1, stop / self._rows)
            start = stop

    def pieces(self) -> list[Piece]:
        return [InMemory(block.cells, block.lines) for block in self.blocks()]

    def _add(self, frame: pl.DataFrame) -> None:
        for name, dtype in frame.schema.items():
            self.dtypes[name] = common_type(self.dtypes.get(name, pl.Null()), dtype)
        for block in frame.iter_slices(max(base.BLOCK_CELLS // frame.width, 1)):
            self._parts.append(self._spool.path.with_name(str(len(self._parts))))
            # Through memory, so that a full disk is Python's own error.
            self._parts[-1].write_bytes(block.write_ipc_stream(None, compression="lz4").getbuffer())
        self._rows += len(frame)
