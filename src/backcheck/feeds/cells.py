"""A batch's cells as the numbers, times or texts that its feed has had."""

import numpy as np
import polars as pl

from backcheck.parts import Floats
from backcheck.table.names import workable
from backcheck.table.parse.dates import DAY
from backcheck.table.schema.column_readers import DateReader, NumberReader
from backcheck.table.schema.columns import Column, Feature

_NEAR_DAYS = 200_000  # from 1970; a date further off is a placeholder or a slip


def numbers_in(cells: pl.Series, column: Column) -> tuple[Floats, np.ndarray]:
    """With their states. A date is in days since 1970."""
    if column.kind != "date":
        return NumberReader(column).many(workable(cells))[0]
    is_clock = column.clock_numbers or column.note.startswith("time of day")
    reader = DateReader(column, [Feature(column.name, "hour" if is_clock else "moment")])
    seconds, states = reader.seconds(workable(cells))
    return seconds / DAY, states


def times_in(rows: pl.DataFrame, column: Column) -> Floats:
    """NaN where there is none."""
    days = numbers_in(rows.get_column(column.name), column)[0]
    return np.where(np.abs(days) < _NEAR_DAYS, days, np.nan)
