"""Fitting the guard's classifier and detector on some rows, and trying them on others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backcheck.errors import InputError, warn
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import (
    fit_borrowed,
    is_frozen,
    labels_of,
    probabilities_of,
)
from backcheck.guard.adapters.detectors import fit_scorer, oddness_by_check
from backcheck.guard.adapters.examples import Examples
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.detector import DefaultDetector, furthest
from backcheck.guard.defaults.fitting import Defaults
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
from backcheck.guard.state import LEAST_WEIGHT, shares_of_checks
from backcheck.parts import Floats, Ints

MAPS: dict[str, Any] = {"rank": RankDensity, "ratio": RatioDensity, "sigmoid": SigmoidDensity}

_SCALINGS = 100  # rounds of iterative scaling, each a pass over the held-out rows
_ENOUGH_ROWS = 30  # with fewer, an honest model often makes no error


@dataclass(frozen=True)
class Trial:
    """What models gave on rows that they were not fitted on."""

    codes: Ints
    weights: Floats
    probabilities: Floats  # no columns where there is no classifier
    predicted: Ints
    oddness: Floats
    nearest: Ints  # the nearest class in each of the default detector's views


@dataclass(frozen=True)
class ModelTrainer:
    classifier: Any
    detector: Any
    per_class: bool
    labels: Labels
    defaults: Defaults
    background: Any
    seed: int

    def fit(self, known: Examples) -> tuple[Any, Any]:
        return self._fit_classifier(known), self._fit_detector(known.rows, known.codes)

    def trial(self, classifier: Any, detector: Any, given: Examples) -> Trial:
        if len(given.codes) > HELD_OUT_ROWS or given.weights is not None:
            given = given.take(sample(len(given.codes), HELD_OUT_ROWS, self.seed))
        rows, codes = given.rows, given.codes
        probabilities, predicted = np.empty((len(codes), 0)), codes
        if classifier is not None or rows.served is not None:
            probabilities = probabilities_of(classifier, rows, self.labels)
            predicted = labels_of(classifier, rows, self.labels, probabilities)
        if isinstance(detector, DefaultDetector):
            oddness = furthest(by_name := detector.views(rows))
            views = list(by_name.values())
        else:
            views = [oddness := oddness_by_check(detector, rows)]
        nearest = np.column_stack([view.argmin(axis=1) for view in views])
        weights = np.ones(len(codes)) if given.weights is None else given.weights
        return Trial(codes, weights, probabilities, predicted, oddness, nearest)

    def cross_trial(self, given: Examples, cv: Any, groups: Any) -> Trial:
        trials = [
            self.trial(*self.fit(given.take(train)), given.take(test))
            for train, test in folds(cv, given.rows.given, given.codes, groups, self.seed)
            if len(given.weighty(train)) and len(given.weighty(test))
        ]
        if not trials:
            raise InputError("No fold has rows with a sample_weight above zero on both sides.")
        parts = zip(*(vars(trial).values() for trial in trials), strict=True)
        return Trial(*map(np.concatenate, parts))

    def _fit_classifier(self, known: Examples) -> Any:
        if isinstance(self.classifier, str):
            return None
        if self.classifier is None:
            return self.defaults.classifier(known.rows, known.codes, known.weights)
        return fit_borrowed(self.classifier, known.rows, known.codes, self.labels, known.weights)

    def _fit_detector(self, rows: Rows, codes: Ints) -> Any:
        if self.detector is None:
            return self.defaults.detector(rows, codes)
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


def check_weights(trial: Trial, densities: tuple[Density, ...]) -> Floats:
    """Those under which each class gets as much probability as it has held-out rows.

    Each q is relative to its own class, so a small and scattered class would welcome every row.
    """
    log_q = log_densities(densities, trial.oddness)
    rows, weights = np.bincount(trial.codes, trial.weights, len(densities)), np.ones(len(densities))
    for _ in range(_SCALINGS):
        weights *= (rows + 1) / (trial.weights @ rule.weighed(log_q, weights) + 1)
        weights = np.maximum(weights / weights.max(), LEAST_WEIGHT)
    return weights


def record(
    trial: Trial, densities: tuple[Density, ...], weights: Floats, given: Examples, bias: Any
) -> HeldOut:
    log_q = log_densities(densities, trial.oddness)
    if trial.probabilities.size:
        answers = rule.Answers.of(
            trial.probabilities, log_q.max(axis=1, keepdims=True), trial.predicted
        )
    else:
        answers = rule.Answers.of(shares_of_checks(log_q, weights, bias), log_q)
    of_rows = None if given.weights is None else trial.weights
    return HeldOut.of(answers, trial.codes if given.is_labelled else None, of_rows)


def surely_likeliest(trial: Trial) -> Floats:
    """By class, the probability above which a model is known to predict its likeliest class.

    Above it `predict` need not be called, which would double the time of a decision.
    """
    least = np.full(trial.probabilities.shape[1], np.inf)
    if len(least) and np.array_equal(trial.predicted, trial.probabilities.argmax(axis=1)):
        np.minimum.at(least, trial.predicted, trial.probabilities.max(axis=1))
    return least


def warn_if_too_good(trial: Trial, held_out: HeldOut) -> None:
    """A model that errs far less than the nearest class does has probably seen these rows."""
    rows, errors = len(held_out.wrong), int(held_out.wrong.sum())
    if rows < _ENOUGH_ROWS or trial.probabilities.shape[1] < 2:
        return
    suspect = errors == 0
    if trial.oddness.shape[1] > 1:
        nearest_errors = int((trial.nearest != trial.codes[:, None]).sum(axis=0).min())
        suspect = 5 * errors + 3 <= nearest_errors
    if suspect:
        warn(
            f"The classifier looks too good: it is wrong on {errors:,} of these {rows:,} rows. "
            "If it was trained on them, max_error and the reported error mean nothing. Fit the "
            "guard on unseen rows, and pass the training rows as reference=(rows, labels)."
        )
