"""Setting up a guard's trial: its rows, its folds, and how to fit it on some of them."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from backcheck.engines.base import Engine
from backcheck.errors import InputError, warn
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.labels import Labels
from backcheck.guard.sampling import fold_numbers
from backcheck.parts import Ints
from backcheck.table.frames import like
from backcheck.table.schema.schema import Schema
from backcheck.table.text import quoted
from backcheck.workflows.evaluate.guard_result import GuardEvaluation
from backcheck.workflows.evaluate.trial import Trial
from backcheck.workflows.fit import labelled_rows

MOST_ROWS = 20_000  # the guard is fitted up to fifteen times
FEWEST_ROWS = 30  # so that each fold's guard has its least number of rows


def evaluate_guard(
    engine: Engine, guard: Any, target: str, folds: int, groups: str | None
) -> GuardEvaluation:
    """A caller's classifier gets its rows in the library that the table came in."""
    if is_frozen(guard.classifier):
        raise InputError("a frozen classifier cannot be cross-validated; pass it unfrozen")
    schema, rows, y, together = labelled_rows(engine, guard, MOST_ROWS, target, groups)
    if schema.rows > len(rows):
        warn(f"evaluating on a sample of {len(rows):,} of the {schema.rows:,} rows")
    labels, codes = Labels.of(y)
    is_ours = guard.classifier is None
    if not is_ours:
        rows = _for_any_classifier(rows, schema)

    def take(positions: Ints) -> Any:
        return rows[positions] if is_ours else like(rows[positions], engine.library)

    def fit(positions: Ints) -> Any:
        counted = schema.with_counts([schema.count([rows[positions]])])  # without the test rows
        split_by = None if together is None else together[positions]
        known = labels.array[codes[positions]]
        return clone(guard)._fit_rows(counted, take(positions), known, split_by)

    _check_classes(codes, folds, target)
    if together is not None and (count := len(np.unique(together))) < 2 * folds:
        raise InputError(f"{folds} folds need at least {2 * folds} groups, not {count}")
    fold_of = fold_numbers(codes, together, folds, guard.random_state)
    return Trial(labels.array[codes], fold_of, fit, take).evaluation(engine.source.name, target)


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
