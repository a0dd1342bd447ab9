"""The fitted rows that are nearest to some others, as the default detector measures it."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.detector import CELLS, TEXT
from backcheck.guard.defaults.neighbourhoods import Neighbourhoods
from backcheck.guard.defaults.passages import Passages
from backcheck.guard.state import FittedGuard
from backcheck.parts import Floats

_BLOCK_ROWS = 512


def nearest_examples(fitted: FittedGuard, rows: Rows, count: int) -> pl.DataFrame:
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"n must be a number of examples, not {count!r}.")
    if (detector := fitted.default_detector) is None:
        raise InputError(
            "Nearest examples come from the default detector, and this guard has another."
        )
    found, cells, text, terms = [], detector.neighbourhoods, detector.passages, detector.terms
    if cells and not len(cells.examples):
        raise InputError("This guard lacks the positions of its examples: fit it again.")
    if cells:
        found.append(_by(CELLS, cells, lambda some: cells.to_references(some.encoded), rows, count))
    if text and terms:
        by_text = _by(
            TEXT, text, lambda some: 1 - text.cosines(terms.vectors(some.counts)), rows, count
        )
        found.append(by_text.filter(pl.col("distance") < 1))  # the others have nothing in common
    table = pl.concat(found).sort("row", maintain_order=True)
    return table.with_columns(label=pl.Series(fitted.labels.values).gather(table["label"]))


def _by(
    view: str,
    part: Neighbourhoods | Passages,
    measure: Callable[[Rows], Floats],
    rows: Rows,
    count: int,
) -> pl.DataFrame:
    blocks = []
    for at in np.split(np.arange(len(rows)), range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS)):
        distances = measure(rows.take(at)).astype(np.float64)
        best = np.argsort(distances, axis=1, kind="stable")[:, :count]
        columns = {
            "row": at.repeat(best.shape[1]),
            "example": part.examples[best.ravel()],
            "label": part.class_starts.searchsorted(best.ravel(), "right") - 1,
            "distance": np.take_along_axis(distances, best, axis=1).ravel().clip(0),
        }
        blocks.append(pl.DataFrame(columns).with_columns(by=pl.lit(view)))
    return pl.concat(blocks)
