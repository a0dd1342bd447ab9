"""Reading and replacing a column's cells as Python's values, in whatever holds a caller's rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from backcheck.guard.adapters.layout import is_records
from backcheck.guard.adapters.texts import is_texts
from backcheck.table.frames import as_array, as_frame, is_frame, is_pandas, is_row
from backcheck.table.names import positional
from backcheck.table.objects import series_of
from backcheck.table.parse.typed import values_of
from backcheck.table.schema.schema import Schema


class Cells:
    """Columns go by the names that the schema knows them by."""

    def __init__(self, given: Any, schema: Schema) -> None:
        self._given, self._held = given, _held(given)
        if isinstance(self._held, list):
            keys = list(dict.fromkeys(key for row in self._held for key in row))
            names = list(map(str, keys))
        else:
            keys = list(range(self._held.shape[1]))
            own = list(getattr(self._held, "columns", keys))
            names = positional(len(keys)) if own == keys else list(map(str, own))
        renames = schema.renames(names) if names else {}
        self._keys = {renames.get(name, name): key for name, key in zip(names, keys, strict=True)}

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    def __getitem__(self, name: str) -> list[Any]:
        held, key = self._held, self._keys[name]
        if isinstance(held, list):
            return [row.get(key) for row in held]
        if isinstance(held, pl.DataFrame):
            cells = held.to_series(key)
            return cells.to_list() if cells.dtype == pl.String else values_of(cells)
        return (held[:, key] if isinstance(held, np.ndarray) else held.iloc[:, key]).tolist()

    def replaced(self, columns: Mapping[str, list[Any]]) -> Any:
        """A copy, or with no columns the caller's own rows."""
        held, by_key = self._held, {self._keys[name]: cells for name, cells in columns.items()}
        if not columns:
            return self._given
        if isinstance(held, list):
            rows = [
                {key: by_key[key][at] if key in by_key else cell for key, cell in row.items()}
                for at, row in enumerate(held)
            ]
            return rows[0] if is_row(self._given) else rows
        if isinstance(held, pl.DataFrame):
            return pl.DataFrame(
                [series_of(c.name, by_key[at]) if at in by_key else c for at, c in enumerate(held)]
            )
        if isinstance(held, np.ndarray):
            copy = held.astype(object)
            for at, cells in by_key.items():
                copy[:, at] = cells
            return copy
        import pandas as pd

        frame = held.copy(deep=False)
        for at, cells in by_key.items():
            frame.isetitem(at, pd.Series(cells, held.index))
        return frame


def has_cells(given: Any) -> bool:
    """Sparse rows and arrays of numbers have no spellings."""
    is_numbers = isinstance(given, np.ndarray) and given.dtype.kind in "fiu"
    return not (is_numbers or hasattr(given, "toarray") or is_texts(given))


def _held(given: Any) -> Any:
    if is_row(given):
        return [given]
    if is_records(given):
        return list(given)
    if is_pandas(given):
        return given
    return as_frame(given) if is_frame(given) or isinstance(given, Mapping) else as_array(given)
