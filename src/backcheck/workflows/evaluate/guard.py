"""Setting up a guard's trial: its rows, its folds, and how to fit it on some of them."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from backcheck.engines.base import Engine
from backcheck.errors import InputError, warn
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.adapters.rows import take_rows
from backcheck.guard.labels import Labels
from backcheck.guard.sampling import fold_numbers
from backcheck.guard.training import Besides
from backcheck.parts import Ints
from backcheck.table.frames import is_pandas, like
from backcheck.table.schema.schema import Schema
from backcheck.table.text import quoted
from backcheck.workflows.evaluate.guard_result import GuardEvaluation
from backcheck.workflows.evaluate.mislabelled import with_places
from backcheck.workflows.evaluate.trial import Trial
from backcheck.workflows.fit import Roles, labelled_rows

MOST_ROWS = 20_000  # the guard is fitted up to fifteen times
FEWEST_ROWS = 30  # so that each fold's guard has its least number of rows


def evaluate_guard(engine: Engine, guard: Any, roles: Roles, folds: int) -> GuardEvaluation:
    """A caller's classifier gets its rows in the library that the table came in."""
    if is_frozen(guard.classifier):
        raise InputError("a frozen classifier cannot be cross-validated; pass it unfrozen")
    table = labelled_rows(engine, guard, MOST_ROWS, roles)
    schema, rows, y, together, weights, _ = table
    if schema.rows > len(rows):
        warn(f"evaluating on a sample of {len(rows):,} of the {schema.rows:,} rows")
    labels, codes = Labels.of(y)
    budgets = guard._requested_budgets()
    budgets.check_classes(labels)
    given = rows
    if guard.classifier is not None:
        rows = _for_any_classifier(rows, schema)
        given = _as_it_came(rows, engine.library, table.positions)

    def take(positions: Ints) -> Any:
        return take_rows(given, positions)

    def fit(positions: Ints) -> Any:
        counted = schema.with_counts([schema.count([rows[positions]])])  # without the test rows
        split_by, own = (None if of is None else of[positions] for of in (together, weights))
        new = clone(guard).set_params(**vars(budgets.among(labels, np.unique(codes[positions]))))
        known = labels.array[codes[positions]]
        return new._fit_rows(counted, take(positions), known, Besides(split_by, sample_weight=own))

    _check_classes(codes, folds, roles.target)
    if together is not None and (count := len(np.unique(together))) < 2 * folds:
        raise InputError(f"{folds} folds need at least {2 * folds} groups, not {count}")
    fold_of = fold_numbers(codes, together, folds, guard.random_state)
    trial = Trial(labels.array[codes], fold_of, fit, take)
    found = trial.evaluation(engine.source.name, roles.target)
    return with_places(found, engine, table)


def _as_it_came(rows: pl.DataFrame, original: Any, positions: Ints) -> Any:
    """With pandas's categoricals, which LightGBM and its like go by."""
    table = like(rows, original)
    if is_pandas(original):
        for name, cells in original.items():
            if cells.dtype.name == "category" and name in table.columns:
                table[name] = cells.array[positions]
    return table


def _for_any_classifier(rows: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Without the ignored columns, and with numbers that were read as text made numbers."""
    values = schema.encode(rows).values
    numbers = (
        pl.Series(feature.column, values[:, at], nan_to_null=True)
        for at, feature in enumerate(schema.features)
        if feature.role == "number" and rows.schema[feature.column] == pl.String
    )
    return rows.with_columns(numbers)[:, [column.kind != "ignored" for column in schema.columns]]


def _check_classes(codes: Ints, folds: int, target: str) -> None:
    counts = np.bincount(codes)
    if len(counts) < 2:
        raise InputError(f"column {quoted(target)} holds one class, and evaluate needs two")
    if len(codes) < FEWEST_ROWS:
        raise InputError(f"evaluate needs at least {FEWEST_ROWS} rows, not {len(codes)}")
    if np.mean(counts[codes] == 1) > 0.5:
        raise InputError(f"most values of {quoted(target)} occur once; is it the right column?")
    if not 2 <= folds <= counts.max():
        raise InputError(f"folds must be from 2 to {counts.max():,} here, not {folds}")
    if few := int(np.sum(counts < folds)):
        warn(f"{few:,} of {len(counts):,} classes have fewer rows than the {folds} folds")
