"""Checking the numbers that a regressor is to predict."""

from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError, overheard
from backcheck.guard.adapters.regressors import LARGEST_NUMBER
from backcheck.guard.labels import name_of, one_a_row
from backcheck.parts import Floats
from backcheck.table.parse.notation import Notation
from backcheck.table.parse.values import text_of
from backcheck.table.schema.encoded import State
from backcheck.table.schema.schema import Schema


def as_numbers(y: Any, rows: int, notation: Notation | None = None) -> Floats:
    """One finite number a row. Text is read as a table's cells are."""
    title = f"The target {name_of(y)!r}" if name_of(y) else "y"
    if y is None:
        raise InputError("This regressor requires y to be passed, but the target y is None.")
    given = one_a_row(np.asarray(y), "number")
    if len(given) != rows:
        raise InputError(f"There are {rows:,} rows, but {len(given):,} numbers to predict.")
    if given.dtype.kind == "c":
        raise InputError("Complex data not supported")
    if given.dtype.kind in "mM":
        raise InputError(f"{title} holds dates or durations. Give a number, such as of minutes.")
    numbers, is_blank = parsed(given, notation)
    if len(blanks := np.flatnonzero(is_blank)):
        raise InputError(
            f"{title} is blank (NaN) in {len(blanks):,} row(s), first at row {blanks[0]} counting "
            "from 0. Fill those rows in or leave them out."
        )
    for row in np.flatnonzero(~(np.abs(numbers) < LARGEST_NUMBER))[:1]:
        raise InputError(
            f"{title} is {str(given[row])!r} at row {row} counting from 0, and must be a number "
            f"under {LARGEST_NUMBER:g} in size."
        )
    return numbers


def parsed(given: np.ndarray, notation: Notation | None) -> tuple[Floats, np.ndarray]:
    """NaN for what is no number, and which of those are blank."""
    if given.dtype.kind in "biuf":
        return given.astype(np.float64), np.isnan(given)
    table = pl.DataFrame({"y": list(map(text_of, given.tolist()))}, {"y": pl.String})
    # A column of text alone would be refused, and it is for the caller to say which cell is wrong.
    with_a_number = pl.concat([table, pl.DataFrame({"y": ["2"]})])
    with overheard():  # of a column that the user never named
        encoded = Schema.infer(with_a_number, kinds={"y": "number"}, notation=notation).encode(
            table
        )
    return encoded.values[:, 0].copy(), encoded.states[:, 0] == State.BLANK
