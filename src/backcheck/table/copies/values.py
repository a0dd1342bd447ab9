"""A cell's new text as a value of its column's type, and a frame with such values put in."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import polars as pl

from backcheck.table.copies.edits import RowEdit
from backcheck.table.names import workable
from backcheck.table.parse.values import ANSWERS, text_of

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,3})?")
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


def number_in(text: str | None) -> int | float | None:
    """The number that a text spells plainly, if a float or an integer keeps every digit of it.

    >>> [number_in(text) for text in ["12", "1.50", "007", "1,5", "0.10000000000000000001"]]
    [12, 1.5, None, None, None]
    """
    if not (found := _NUMBER.fullmatch(text or "")):
        return None
    number = float(found[0]) if found[2] or found[3] else int(found[0])
    return number if Decimal(str(number)) == Decimal(found[0]) else None


def is_same(value: Any, text: str | None) -> bool:
    """Whether a value in a file is the cell that was read as this text."""
    if type(value) in (int, float) and value == number_in(text):
        return True
    if type(value) is float and _NUMBER.fullmatch(text or "") and value == float(text or ""):
        return True  # JSON's reader keeps the digits that a float cannot
    return (text_of(value) or None) == (text or None)


def typed(texts: Sequence[str | None], dtype: pl.DataType) -> pl.Series:
    """A blank where the type cannot hold the text exactly."""
    cells = pl.Series(texts, dtype=pl.String)
    if dtype in (pl.String, pl.Null):
        return cells
    if dtype.base_type() in (pl.Categorical, pl.Enum, pl.Binary):
        return cells.cast(dtype, strict=False)
    places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    distinct = pl.concat([_one(text, dtype) for text in places])
    return distinct.gather([places[text] for text in texts])


def by_column(rows: Sequence[RowEdit], first_line: int = 1) -> dict[int, dict[int, str | None]]:
    """For each column's place, the new text at each position. Rows that go are left out."""
    columns: dict[int, dict[int, str | None]] = {}
    for row in rows:
        for edit in row.cells if row.dropped is None else ():
            columns.setdefault(edit.place, {})[row.line - first_line] = edit.new
    return columns


def with_texts(cells: pl.Series, new: Mapping[int, str | None], dtype: pl.DataType) -> pl.Series:
    """A column of this type, with new texts that it can hold at some positions."""
    values = typed(list(new.values()), dtype)
    both = pl.concat([workable(cells).cast(values.dtype), values])
    order = pl.int_range(len(cells), eager=True).scatter(list(new), range(len(cells), len(both)))
    return both.gather(order)


def _one(text: str | None, dtype: pl.DataType) -> pl.Series:
    try:
        if text is not None and (cell := _parsed(text.strip(), dtype)) is not None:
            return cell
    except (pl.exceptions.PolarsError, ArithmeticError, TypeError):
        pass
    return pl.Series([None], dtype=dtype)


def _parsed(text: str, dtype: Any) -> pl.Series | None:
    cell = pl.Series([text])
    if dtype == pl.Boolean:
        return pl.Series([ANSWERS.get(text.lower())], dtype=dtype)
    if dtype in (pl.Date, pl.Datetime, pl.Time):
        return cell.str.strptime(dtype).cast(dtype)
    if dtype == pl.Duration:
        count = Decimal(text) * _PER_SECOND[dtype.time_unit]
        return pl.Series([int(count)], dtype=pl.Int64).cast(dtype) if count % 1 == 0 else None
    if not dtype.is_numeric():
        return None
    number = cell.str.replace(r"^(-?\d+)\.0*$", "${1}").cast(dtype)
    if dtype.is_float():  # which is never exact, but must not overflow
        return number if number.is_finite().item() == Decimal(text).is_finite() else None
    return number if number.item() == Decimal(text) else None
