"""Settings in a user's terms, solved for the affine bias that meets them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from backcheck.errors import InputError, warn
from backcheck.guard.bias import affine_odds
from backcheck.guard.held_out import HeldOut
from backcheck.guard.labels import Labels
from backcheck.parts import Floats, Ints, Mask, Part, require, require_array

DEFAULT_RATE = 0.01  # as for a detector's trusted rows
_STRICTEST = 1 - 1e-9  # at mu1 = 1, mu0 is 0 and no row could be unfamiliar
_FEW_ROWS = 5  # a rate is rough until the rows that it rests on are expected to hold this many
_LOW_COVERAGE = 0.1  # a guard that accepts less than this is hardly of use


class Budget(Part, tag="budget", frozen=True):
    """An affine bias for each predicted class, such that r < 1 exactly where q < the rate."""

    unfamiliar_rate: float | None  # None, with no thresholds, where the caller gave a bias
    thresholds: Floats  # mu1, by class

    def __post_init__(self) -> None:
        require_array(self.thresholds, np.float64, 0 if self.unfamiliar_rate is None else None)
        require(np.all((self.thresholds >= 0) & (self.thresholds < 1)), "a bad threshold")
        require(0 <= (self.unfamiliar_rate or 0) < 1, "a rate is out of range")

    @property
    def mu0(self) -> Floats:
        rate = self.unfamiliar_rate or 0.0
        return rate * (1 - self.thresholds) / (1 - rate)

    def odds(self, log_q: Floats, predicted: Ints) -> Floats:
        return affine_odds(self.mu0[predicted], self.thresholds[predicted], log_q)


@dataclass(frozen=True)
class RequestedBudgets:
    """The budgets as the caller gave them."""

    unfamiliar_rate: Any
    max_error: Any
    min_probability: Any
    costs: Any

    def __post_init__(self) -> None:
        _check_number("unfamiliar_rate", self.unfamiliar_rate, 0.5)
        _check_number("max_error", self.max_error, 1)
        by_class = isinstance(self.min_probability, Mapping)
        for least in self.min_probability.values() if by_class else [self.min_probability]:
            _check_number("min_probability", least, 1)
        if self.costs is not None:
            if not isinstance(self.costs, Mapping) or set(self.costs) != {"error", "rejection"}:
                raise InputError('costs must be like {"error": 50, "rejection": 5}.')
            if not all(
                isinstance(c, Real) and 0 < float(c) < math.inf for c in self.costs.values()
            ):
                raise InputError(f"costs must both be above 0, not {dict(self.costs)}.")

    @property
    def given(self) -> list[str]:
        return [name for name in BUDGETS if getattr(self, name) is not None]

    @property
    def on_doubt(self) -> list[str]:
        """The given budgets that make a row ambiguous."""
        return [name for name in self.given if name != "unfamiliar_rate"]

    def solve(self, held_out: HeldOut, labels: Labels, has_classifier: bool) -> Budget:
        """Every budget holds: the strictest one sets the threshold."""
        rate = float(DEFAULT_RATE if self.unfamiliar_rate is None else self.unfamiliar_rate)
        floors = self._floors(labels) if has_classifier else np.zeros(len(labels))
        if self.max_error is not None:
            if not held_out.is_labelled:
                raise InputError("max_error needs the true labels: pass y to fit.")
            highest = _highest_thresholds(held_out, rate)
            able = highest >= floors[held_out.predicted]
            threshold = _threshold_for(highest[able], held_out.wrong[able], self.max_error)
            floors = np.maximum(floors, threshold)
            _warn_of_error(held_out.wrong, highest >= floors[held_out.predicted], self.max_error)
        return Budget(rate, floors)

    def _floors(self, labels: Labels) -> Floats:
        floors, classes = np.zeros(len(labels)), len(labels)
        if not self.on_doubt and classes > 1:
            floors[:] = 1 / classes + (1 - 1 / classes) / 3
        if isinstance(self.min_probability, Mapping):
            for label, least in self.min_probability.items():
                floors[labels.code(label)] = least or 0.0
        elif self.min_probability is not None:
            floors[:] = self.min_probability
        if self.costs is not None:
            floors = np.maximum(floors, 1 - self.costs["rejection"] / self.costs["error"])
        return np.minimum(floors, _STRICTEST)


BUDGETS = tuple(field.name for field in fields(RequestedBudgets))


def warn_of_rate(rate: float, rows: Mapping[str, int]) -> None:
    """`rows` gives the number of held-out rows behind each check, by a phrase that names it."""
    needed = math.ceil(1 / rate) - 1 if rate else 0
    short = [f"{count:,}{phrase}" for phrase, count in rows.items() if count < needed]
    if short:
        warn(
            f"Too few rows to hold an unfamiliar rate of {rate:g}: it takes {needed:,} held-out "
            f"rows, and there are {', '.join(short[:5])}{', ...' * (len(short) > 5)}. "
            "The cut is extrapolated past the oddest of them."
        )


def _highest_thresholds(held_out: HeldOut, rate: float) -> Floats:
    """For each row, the highest mu1 that accepts it: top >= mu1 + (1 - mu1) * base, solved."""
    base = affine_odds(rate / (1 - rate), 0.0, held_out.log_q[:, 0])
    slack = np.where(base < 1, 1 - base, np.nan)
    return np.nan_to_num(np.minimum((held_out.top - base) / slack, _STRICTEST), nan=-1.0)


def _threshold_for(highest: Floats, wrong: Mask, max_error: float) -> float:
    """The lowest threshold whose accepted rows meet the budget with a standard error to spare."""
    if not wrong.any():
        return 0.0
    values, group = np.unique(-highest, return_inverse=True)
    accepted, errors = np.cumsum(np.bincount(group)), np.cumsum(np.bincount(group, wrong))
    spare = np.sqrt(accepted * max_error * (1 - max_error))
    meeting = np.flatnonzero(errors + spare <= max_error * accepted)
    if not len(meeting):
        return _STRICTEST
    last = meeting[-1]
    return 0.0 if last == len(values) - 1 else float(-values[last : last + 2].mean())


def _warn_of_error(wrong: Mask, accepted: Mask, max_error: float) -> None:
    count = int(accepted.sum())
    if count and wrong[accepted].mean() > max_error:
        warn(
            f"max_error={max_error:g} cannot be met: the classifier is wrong on "
            f"{wrong[accepted].mean():.1%} of even its {count:,} surest held-out rows."
        )
    elif count < _LOW_COVERAGE * len(accepted):
        warn(
            f"max_error={max_error:g} lets only {count:,} of {len(accepted):,} held-out rows "
            f"through, since the classifier is wrong on {wrong.mean():.1%} of them all."
        )
    elif count * max_error < _FEW_ROWS:
        warn(
            f"Too few rows to be sure of max_error={max_error:g}: it rests on {count:,} accepted "
            "held-out rows. The guard's report gives the interval."
        )


def _check_number(name: str, value: Any, high: float) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= high):
        raise InputError(f"{name} must be a share from 0 to {high:g}, not {value!r}.")
