"""A few fitted cells, which show what the caller's models know, and tell those models again."""

from collections.abc import Iterable
from itertools import cycle, islice
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, issparse

from backcheck.guard.adapters.cells import Cells
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.adapters.speller import plain
from backcheck.guard.adapters.spellings import Examples
from backcheck.guard.defaults.terms import SparseRows
from backcheck.parts import Floats, Part, require, require_array
from backcheck.table.frames import as_frame
from backcheck.table.parse.typed import values_of
from backcheck.table.parse.values import text_of
from backcheck.table.schema.columns import ignored_names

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
    def of(cls, rows: Rows, examples: Examples) -> "Probe | None":
        """Rows made up of the examples, and then these. None if a model file cannot hold them."""
        columns = rows.schema.columns if rows.schema else ()
        ignored = ignored_names(columns)
        if issparse(matrix := rows.given):
            if ignored:  # only a narrow matrix has columns
                matrix = csr_array(np.where([c.name in ignored for c in columns], 0, rows.cells))
            return cls({}, SparseRows.of(matrix), {})
        if rows.schema is None:
            return None
        frame, more = as_frame(rows.cells), max(map(len, examples.values()), default=0)
        raw = Cells(rows.given, rows.schema) if examples else frame
        cells = {}
        for name, dtype in frame.schema.items():
            own = list(raw[name] if name in examples else values_of(frame[name]))
            own = [_made_up(dtype)] * len(own) if name in ignored else own
            cells[name] = _plain([*islice(cycle(examples.get(name) or own), more), *own])
        return cls(cells, None, {})

    @classmethod
    def showing(cls, examples: Examples) -> "Probe | None":
        """Where there is no model to ask. A date's text would pass for the fitted notation."""
        examples = {n: [c for c in own if isinstance(c, Cell)] for n, own in examples.items()}
        rows = max(map(len, examples.values()), default=0)
        cells = {name: _plain(islice(cycle(own), rows)) for name, own in examples.items() if own}
        return cls(cells, None, {}) if rows else None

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


def _made_up(dtype: pl.DataType) -> Cell:
    """In place of an ignored column's cells, which the caller's model may still ask for."""
    if dtype.is_numeric() or dtype == pl.Boolean:
        return False if dtype == pl.Boolean else 1
    return "2000-01-01" if dtype.is_temporal() else "ignored"


def _plain(cells: Iterable[Any]) -> tuple[Cell, ...]:
    """As JSON holds them."""
    return tuple(
        cell
        if isinstance(cell, str | bool) or (isinstance(cell, int | float) and abs(cell) < 2**63)
        else text_of(cell)
        for cell in map(plain, cells)
    )
