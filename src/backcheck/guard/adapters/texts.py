"""Rows that are one text each."""

from typing import Any

import polars as pl

from backcheck.table.frames import as_frame
from backcheck.table.names import check_known
from backcheck.table.parse.values import text_of
from backcheck.table.schema.schema import Schema


def is_texts(table: Any) -> bool:
    """Whether this is one text for each row, in a list, an array or a series."""
    filled = (cell for cell in _flat(table) or () if text_of(cell) is not None)
    return isinstance(next(filled, None), str)


def takes_texts(model: Any) -> bool:
    """Whether this starts with one of scikit-learn's vectorizers, which read a frame's header."""
    return hasattr(first_step(model), "build_analyzer")


def first_step(model: Any) -> Any:
    return first_step(model.steps[0][1]) if hasattr(model, "steps") else model


def texts_frame(texts: Any, name: str) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, list(map(text_of, _flat(texts) or ())), pl.String)])


def texts_in(table: Any, schema: Schema) -> pl.DataFrame:
    """For a guard that was fitted on texts: those, or a table's column of that name or only one."""
    (name,) = schema.names
    cells = _flat(table)
    if cells is not None and (is_texts(cells) or all(text_of(cell) is None for cell in cells)):
        return texts_frame(cells, name)
    frame = as_frame(table)
    check_known([name] * (frame.width > 1), frame.columns)
    return texts_frame(frame[name] if frame.width > 1 else frame.to_series(), name)


def _flat(table: Any) -> list[Any] | tuple[Any, ...] | None:
    """The cells of anything that has one axis."""
    if isinstance(table, list | tuple):
        return table
    if hasattr(table, "to_pylist") and not hasattr(table, "columns"):
        return list(table.to_pylist())
    return (
        list(table)
        if len(getattr(table, "shape", ())) == 1 and not hasattr(table, "tocsr")
        else None
    )
