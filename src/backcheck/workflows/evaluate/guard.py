"""Trying a classifier's guard, and whatever else it is then advised to be."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from backcheck.engines.base import Engine
from backcheck.errors import InputError, warn
from backcheck.guard.labels import Labels
from backcheck.parts import Ints
from backcheck.table.text import quoted
from backcheck.workflows.evaluate.folds import Folds, quiet
from backcheck.workflows.evaluate.guard_result import GuardEvaluation
from backcheck.workflows.evaluate.mislabelled import with_places
from backcheck.workflows.evaluate.trial import Trial
from backcheck.workflows.labelled import Labelled


def evaluate_guard(engine: Engine, guard: Any, table: Labelled, count: int) -> GuardEvaluation:
    labels, codes = Labels.of(table.y)
    budgets, y, target = guard._requested_budgets(), labels.array[codes], table.y.name
    budgets.check_classes(labels)
    _check_classes(codes, target)
    folds = Folds(engine, guard, table, codes, count)
    if few := int(np.sum(np.bincount(codes) < count)):
        warn(f"{few:,} of {len(labels):,} classes have fewer rows than the {count} folds")

    def fit(positions: Ints, **settings: Any) -> Any:
        kept = vars(budgets.among(labels, np.unique(codes[positions])))
        return folds.fit(positions, y, **kept, **settings)

    trial = Trial(y, folds, fit, table.misspelt)
    found = replace(trial.evaluation(engine.source.name, target), left_out=trial.left_out())
    if found._burdened and not guard.per_class:
        with quiet():
            other = Trial(y, folds, partial(fit, per_class=True), table.misspelt)
            found = replace(found, _per_class=other.evaluation(engine.source.name, target))
    return with_places(found, engine, table)


def _check_classes(codes: Ints, target: str) -> None:
    counts = np.bincount(codes)
    if len(counts) < 2:
        raise InputError(f"column {quoted(target)} holds one class, and evaluate needs two")
    if np.mean(counts[codes] == 1) > 0.5:
        raise InputError(f"most values of {quoted(target)} occur once; is it the right column?")
