"""A few fitted rows with what the caller's models said of them, to know those models again."""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse

from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.terms import SparseRows
from backcheck.parts import Floats, Part, require, require_array
from backcheck.table.frames import as_frame
from backcheck.table.parse.values import text_of

PROBED_ROWS = 32  # two models that differ at all will differ on one of so many

# Above what another machine or single precision changes, and below what another seed does.
_TOLERANCE = 1e-4

Cell = str | bool | int | float | None


class Probe(Part, tag="probe", frozen=True):
    cells: dict[str, tuple[Cell, ...]]  # by column
    sparse: SparseRows | None
    answers: dict[str, Floats]  # of the "classifier" and the "detector", by row

    def __post_init__(self) -> None:
        sizes = {self.sparse.shape[0]} if self.sparse else set(map(len, self.cells.values()))
        require(len(sizes) == 1, "a probe's columns differ in length")
        for own in self.answers.values():
            require_array(own, np.float64, *sizes, None)

    @classmethod
    def of(cls, rows: Rows) -> "Probe | None":
        """With no answers yet. None for rows that a model file cannot hold."""
        if issparse(rows.given):
            return cls({}, SparseRows.of(rows.given), {})
        if rows.schema is None:
            return None
        return cls({cells.name: _plain(cells) for cells in as_frame(rows.cells)}, None, {})

    @property
    def table(self) -> Any:
        if self.sparse:
            return self.sparse.matrix
        return [
            dict(zip(self.cells, row, strict=True))
            for row in zip(*self.cells.values(), strict=True)
        ]


def are_alike(answers: Floats, others: Floats) -> bool:
    scale = max(float(np.abs(answers).max(initial=0, where=np.isfinite(answers))), 1e-9)
    return answers.shape == others.shape and np.allclose(answers, others, 0, _TOLERANCE * scale)


def _plain(cells: pl.Series) -> tuple[Cell, ...]:
    """As JSON holds them."""
    return tuple(
        cell
        if isinstance(cell, str | bool) or (isinstance(cell, int | float) and abs(cell) < 2**63)
        else text_of(cell)
        for cell in cells.to_list()
    )
