"""A guard's trial of either kind: its rows, its folds, and how to fit it on some of them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.errors import BackcheckWarning, InputError, overheard, warn
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.adapters.rows import take_rows
from backcheck.guard.fit_rows import Besides
from backcheck.guard.sampling import fold_numbers
from backcheck.parts import Ints
from backcheck.table.frames import is_pandas, like
from backcheck.table.schema.schema import Schema
from backcheck.workflows.labelled import Labelled

MOST_ROWS = 20_000  # the guard is fitted up to twenty times
FEWEST_ROWS = 30  # so that each fold's guard has its least number of rows


class Folds:
    """A caller's model gets its rows in the library that the table came in."""

    def __init__(
        self, engine: Engine, guard: Any, table: Labelled, strata: Ints, count: int
    ) -> None:
        self.guard, self.table, self.rows, self.given = guard, table, table.rows, table.rows
        if is_frozen(model := getattr(guard, guard._role)):
            raise InputError(f"a frozen {guard._role} cannot be cross-validated; pass it unfrozen")
        if len(strata) < FEWEST_ROWS:
            raise InputError(f"evaluate needs at least {FEWEST_ROWS} rows, not {len(strata)}")
        most = np.bincount(strata).max()
        if not 2 <= count <= most:
            raise InputError(f"folds must be from 2 to {most:,} here, not {count}")
        if table.groups is not None and (groups := len(np.unique(table.groups))) < 2 * count:
            raise InputError(f"{count} folds need at least {2 * count} groups, not {groups}")
        if table.schema.rows > len(strata):
            warn(f"evaluating on a sample of {len(strata):,} of the {table.schema.rows:,} rows")
        if model is not None:
            self.rows = _for_any_model(table.rows, table.schema)
            self.given = _as_it_came(self.rows, engine.library, table.positions)
        self.numbers = fold_numbers(strata, table.groups, count, guard.random_state)
        self.tests = [np.flatnonzero(self.numbers == fold) for fold in np.unique(self.numbers)]

    def take(self, positions: Ints) -> Any:
        return take_rows(self.given, positions)

    def fit(self, positions: Ints, y: np.ndarray, **settings: Any) -> Any:
        schema, groups, weights = self.table.schema, self.table.groups, self.table.weights
        counted = schema.with_counts([schema.count([self.rows[positions]])])  # without test rows
        split_by, own = (None if of is None else of[positions] for of in (groups, weights))
        new, besides = (
            clone(self.guard).set_params(**settings),
            Besides(split_by, sample_weight=own),
        )
        return new._fit_rows(counted, self.take(positions), y[positions], besides)

    def each(self, fit: Callable[[Ints], Any]) -> Iterator[tuple[Any, Ints]]:
        """Each fold's rows, with a guard that has not seen them."""
        progress.begin("Cross-validating", len(self.numbers))
        for at, test in enumerate(self.tests):
            with quiet() if at else overheard() as notices:  # later folds only say it again
                guard = fit(np.setdiff1d(np.arange(len(self.numbers)), test))
            for notice in notices or ():  # their figures are not those of the whole trial
                warn(f"{notice.rstrip('.')} (in the first of {len(self.tests)} folds).")
            yield guard, test
            progress.advance(len(test))


def quiet() -> AbstractContextManager[Any]:
    return warnings.catch_warnings(action="ignore", category=BackcheckWarning)


def joined(folds: Any) -> dict[str, np.ndarray]:
    return {name: np.concatenate([fold[name] for fold in folds]) for name in folds[0]}


def _as_it_came(rows: pl.DataFrame, original: Any, positions: Ints) -> Any:
    """With pandas's categoricals, which LightGBM and its like go by."""
    table = like(rows, original)
    if is_pandas(original):
        for name, cells in original.items():
            if cells.dtype.name == "category" and name in table.columns:
                table[name] = cells.array[positions]
    return table


def _for_any_model(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Without the ignored columns, and with numbers that were read as text made numbers."""
    values = schema.encode(rows).values
    numbers = (
        pl.Series(feature.column, values[:, at], nan_to_null=True)
        for at, feature in enumerate(schema.features)
        if feature.role == "number" and rows.schema[feature.column] == pl.String
    )
    return rows.with_columns(numbers)[:, [column.kind != "ignored" for column in schema.columns]]
