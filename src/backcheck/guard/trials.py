"""Fitting the guard's classifier and detector on some rows, and trying them on others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backcheck.errors import InputError, warn
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import fit_borrowed, is_frozen, probabilities_of
from backcheck.guard.adapters.detectors import fit_scorer, oddness_by_check
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.forest import TableForest
from backcheck.guard.defaults.neighbourhoods import Neighbourhoods
from backcheck.guard.density import (
    Density,
    RankDensity,
    RatioDensity,
    SigmoidDensity,
    log_densities,
)
from backcheck.guard.held_out import HeldOut
from backcheck.guard.labels import Labels
from backcheck.guard.sampling import HELD_OUT_ROWS, folds, sample
from backcheck.guard.state import RANKING_BIAS
from backcheck.parts import Floats, Ints

MAPS: dict[str, Any] = {"rank": RankDensity, "ratio": RatioDensity, "sigmoid": SigmoidDensity}

_ENOUGH_ROWS = 30  # with fewer, an honest model often makes no error


@dataclass(frozen=True)
class Trial:
    """What models gave on rows that they were not fitted on."""

    codes: Ints
    probabilities: Floats  # no columns where there is no classifier
    oddness: Floats


@dataclass(frozen=True)
class ModelTrainer:
    classifier: Any
    detector: Any
    per_class: bool
    labels: Labels
    coordinates: Coordinates | None  # None where neither model is the default
    background: Any
    seed: int

    def fit(self, rows: Rows, codes: Ints) -> tuple[Any, Any]:
        return self._fit_classifier(rows, codes), self._fit_detector(rows, codes)

    def trial(self, classifier: Any, detector: Any, rows: Rows, codes: Ints) -> Trial:
        if len(codes) > HELD_OUT_ROWS:
            kept = sample(len(codes), HELD_OUT_ROWS, self.seed)
            rows, codes = rows.take(kept), codes[kept]
        probabilities = np.empty((len(codes), 0))
        if classifier is not None or rows.served is not None:
            probabilities = probabilities_of(classifier, rows, self.labels)
        return Trial(codes, probabilities, oddness_by_check(detector, rows))

    def cross_trial(self, rows: Rows, codes: Ints, cv: Any, groups: Any) -> Trial:
        trials = [
            self.trial(*self.fit(rows.take(train), codes[train]), rows.take(test), codes[test])
            for train, test in folds(cv, rows.given, codes, groups, self.seed)
        ]
        parts = zip(*(vars(trial).values() for trial in trials), strict=True)
        return Trial(*map(np.concatenate, parts))

    def _fit_classifier(self, rows: Rows, codes: Ints) -> Any:
        if isinstance(self.classifier, str):
            return None
        if self.classifier is None:
            return self._fit_default(TableForest, rows, codes)
        return fit_borrowed(self.classifier, rows, codes, self.labels)

    def _fit_detector(self, rows: Rows, codes: Ints) -> Any:
        if self.detector is None:
            return self._fit_default(Neighbourhoods, rows, codes)
        if not self.per_class or len(self.labels) == 1:
            return (fit_scorer(self.detector, rows, self.background),)
        if is_frozen(self.detector):
            raise InputError("One check per class needs a detector that is not frozen.")
        return tuple(self._fit_check(rows, codes, code) for code in range(len(self.labels)))

    def _fit_check(self, rows: Rows, codes: Ints, code: int) -> Any:
        members = np.flatnonzero(codes == code)
        if not len(members):
            return None
        try:
            return fit_scorer(self.detector, rows.take(members), self.background)
        except InputError as error:
            raise InputError(f"Class {self.labels.values[code]!r}: {error}") from error

    def _fit_default(self, part: Any, rows: Rows, codes: Ints) -> Any:
        return part.fit(self.coordinates, rows.encoded, codes, len(self.labels), self.seed)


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
