"""Turning scores into q, and held-out answers into the record that budgets are solved on."""

from typing import Any

import numpy as np

from backcheck.errors import InputError, warn
from backcheck.guard import rule
from backcheck.guard.density import (
    Density,
    RankDensity,
    RatioDensity,
    SigmoidDensity,
    log_densities,
)
from backcheck.guard.fitted import RANKING_BIAS
from backcheck.guard.held_out import HeldOut
from backcheck.guard.recipe import Trial
from backcheck.parts import Floats, Ints

MAPS: dict[str, Any] = {"rank": RankDensity, "ratio": RatioDensity, "sigmoid": SigmoidDensity}

_ENOUGH_ROWS = 30


def fit_densities(name: str, oddness: Floats, codes: Ints, checks: int) -> tuple[Density, ...]:
    """A class with no usable score of its own takes the map of all the classes together."""
    if name == "odds":
        return (SigmoidDensity(0.0),) * checks
    if checks == 1:
        return (MAPS[name].of(oddness.min(axis=1)),)
    own = oddness[np.arange(len(codes)), codes]
    usable = np.bincount(codes, np.isfinite(own), minlength=checks) > 0
    return tuple(
        MAPS[name].of(own[codes == code] if usable[code] else own[usable[codes]])
        for code in range(checks)
    )


def check_map(name: Any) -> None:
    if name != "auto" and name not in tuple(MAPS):
        raise InputError(f'density must be "auto", "rank", "ratio" or "sigmoid", not {name!r}.')


def record(trial: Trial, densities: tuple[Density, ...], is_labelled: bool, bias: Any) -> HeldOut:
    log_q, probabilities = log_densities(densities, trial.oddness), trial.probabilities
    if probabilities.size:
        log_q = log_q.max(axis=1, keepdims=True)
    else:
        probabilities = rule.from_checks(log_q, (bias or RANKING_BIAS).odds)[0]
    predicted = probabilities.argmax(axis=1).astype(np.int64)
    wrong = predicted != trial.codes if is_labelled else np.zeros(0, np.bool_)
    return HeldOut(predicted, probabilities.max(axis=1), np.ascontiguousarray(log_q), wrong)


def warn_if_too_good(trial: Trial, held_out: HeldOut) -> None:
    """A model that errs far less than the nearest class does has probably seen these rows."""
    rows, errors = len(held_out.wrong), int(held_out.wrong.sum())
    if rows < _ENOUGH_ROWS or trial.probabilities.shape[1] < 2:
        return
    suspect = errors == 0
    if trial.oddness.shape[1] > 1:
        nearest_errors = int(np.count_nonzero(trial.oddness.argmin(axis=1) != trial.codes))
        suspect = 5 * errors + 3 <= nearest_errors
    if suspect:
        warn(
            f"The classifier looks too good: it is wrong on {errors:,} of these {rows:,} rows. "
            "If it was trained on them, max_error and the reported error mean nothing. Fit the "
            "guard on unseen rows, and pass the training rows as reference=(rows, labels)."
        )
