"""Which kind of guard a target calls for, unless the user says."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard.labels import is_quantity
from backcheck.guard.regression.targets import parsed
from backcheck.table.parse.notation import Notation
from backcheck.table.text import quoted
from backcheck.workflows.options import ModelOptions

CLASSES, NUMBER = TASKS = ("classification", "regression")

_MOST_GRADES = 10  # half stars from 0.5 to 5 are still classes
_NUMERIC = 0.9  # of the distinct values; the rest are then reported as slips


@dataclass(frozen=True)
class GuardChoice:
    """`settings` are by task, and those under None suit both. A setting of None is not given."""

    model: ModelOptions
    task: str | None
    settings: dict[str | None, dict[str, Any]]

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise InputError(f"the task must be {CLASSES} or {NUMBER}, not {self.task!r}")
        task = self.stated
        for other in set(TASKS) - {task}:
            for name in self._given(other):
                raise InputError(f"{name.replace('_', ' ')} is only for {other}, not for {task}")
        self.guard(task or CLASSES)  # so that a bad setting is refused before the table is read

    @property
    def stated(self) -> str | None:
        return self.task or next((task for task in TASKS if self._given(task)), None)

    def task_for(self, y: pl.Series, notation: Notation) -> str:
        return self.stated or (NUMBER if _is_number(y, notation) else CLASSES)

    def guard(self, task: str) -> Any:
        build = self.model.regressor if task == NUMBER else self.model.guard
        return build(**self._given(None), **self._given(task))

    def said(self, task: str, y: pl.Series, notation: Notation) -> str | None:
        """Where it could have been otherwise."""
        if self.stated or not _are_numbers(_distinct(y, notation)[0]):
            return None
        name, count = quoted(y.name), y.n_unique()
        if task == NUMBER:
            return f"{name} is taken for a number to predict; for classes, use --task {CLASSES}"
        if count > 2:
            return f"{name} is taken for {count} classes; for a number, use --task {NUMBER}"
        return None

    def _given(self, task: str | None) -> dict[str, Any]:
        return {name: own for name, own in self.settings[task].items() if own is not None}


def _is_number(y: pl.Series, notation: Notation) -> bool:
    numbers, counts = _distinct(y, notation)
    if not _are_numbers(numbers):
        return False
    numbers, counts = numbers[np.isfinite(numbers)], counts[np.isfinite(numbers)]
    has_fractions = bool(np.any(numbers % 1))
    is_fine = y.dtype.is_numeric() or len(numbers) > _MOST_GRADES
    return (has_fractions and is_fine) or is_quantity(numbers, counts)


def _distinct(y: pl.Series, notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """The values that are not blank, as numbers or NaN; and the rows of each."""
    if not y.dtype.is_numeric() and y.dtype != pl.String:
        return np.zeros(0), np.zeros(0, np.int64)
    values, counts = y.rename("y").value_counts()
    numbers, is_blank = parsed(values.to_numpy(), notation)
    return numbers[~is_blank], counts.to_numpy()[~is_blank]


def _are_numbers(distinct: np.ndarray) -> bool:
    return len(distinct) > 0 and bool(np.isfinite(distinct).mean() >= _NUMERIC)
