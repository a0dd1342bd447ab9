"""Setting up a guard's trial: its rows, its folds, and how to fit it on some of them."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from backcheck.errors import InputError, warn
from backcheck.guard.classifiers import is_frozen
from backcheck.guard.labels import Labels
from backcheck.parts import Ints
from backcheck.table.frames import like
from backcheck.table.schema import Schema
from backcheck.table.text import quoted
from backcheck.workflows.evaluate.guard_result import GuardEvaluation
from backcheck.workflows.evaluate.labelled import read_labelled
from backcheck.workflows.evaluate.trial import Trial
from backcheck.workflows.fit import check_labels
from backcheck.workflows.passes import Passes

MOST_ROWS = 20_000
FEWEST_ROWS = 30


def evaluate_guard(
    passes: Passes, guard: Any, target: str, folds: int, groups: str | None, like_table: Any
) -> GuardEvaluation:
    """A caller's classifier gets its rows in the library of `like_table`."""
    if is_frozen(guard.classifier):
        raise InputError("a frozen classifier cannot be cross-validated; pass it unfrozen")
    apart = [target] if groups is None else [target, groups]
    rows, schema, (y, *by) = read_labelled(passes, guard, apart, MOST_ROWS)
    check_labels(passes, target)
    labels, codes = Labels.of(y)
    together = by[0].rank("dense").fill_null(0).to_numpy() if by else None
    is_ours = guard.classifier is None
    if not is_ours:
        rows = _for_any_classifier(rows, schema)

    def take(positions: Ints) -> Any:
        return rows[positions] if is_ours else like(rows[positions], like_table)

    def fit(positions: Ints) -> Any:
        counted = schema.recounted([rows[positions]])  # or the test rows' levels would be known
        split_by = None if together is None else together[positions]
        known = labels.array[codes[positions]]
        return clone(guard)._fit_schema(counted, take(positions), known, split_by)

    _check_classes(codes, folds, target)
    fold_of = _folds(codes, folds, together, guard.random_state)
    return Trial(labels.array[codes], fold_of, fit, take).evaluation(passes.source.name, target)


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


def _folds(codes: Ints, folds: int, together: np.ndarray | None, seed: int) -> Ints:
    """Each row's fold. Every fold has about its share of each class."""
    if together is not None and (groups := len(np.unique(together))) < 2 * folds:
        raise InputError(f"{folds} folds need at least {2 * folds} groups, not {groups}")
    splitter = StratifiedKFold if together is None else StratifiedGroupKFold
    splits = splitter(folds, shuffle=True, random_state=seed).split
    fold_of = np.empty(len(codes), np.int64)
    with warnings.catch_warnings(action="ignore"):  # of small classes, already noted
        for fold, (_, test) in enumerate(splits(codes, codes, together)):
            fold_of[test] = fold
    return fold_of
