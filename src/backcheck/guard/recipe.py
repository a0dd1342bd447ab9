"""Fitting the guard's classifier and detector on some rows, and trying them on others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backcheck.errors import InputError
from backcheck.guard.classifiers import fit_borrowed, is_frozen, probabilities_of
from backcheck.guard.coordinates import Coordinates
from backcheck.guard.forest import TableForest
from backcheck.guard.labels import Labels
from backcheck.guard.neighbourhoods import Neighbourhoods
from backcheck.guard.rows import Rows
from backcheck.guard.sampling import HELD_OUT_ROWS, folds, sample
from backcheck.guard.scorers import fit_scorer, oddness_by_check
from backcheck.parts import Floats, Ints


@dataclass(frozen=True)
class Trial:
    """What models gave on rows that they were not fitted on."""

    codes: Ints
    probabilities: Floats  # no columns where there is no classifier
    oddness: Floats


@dataclass(frozen=True)
class Recipe:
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
        return part.fit(self.coordinates, rows.cells, codes, len(self.labels), self.seed)
