"""The scikit-learn shell that both detectors share."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from backcheck.detect.estimator import TableEstimator
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import Learner
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints
from backcheck.table.frames import like


class TableDetector(OutlierMixin, TableEstimator, Learner):
    fitted_: FittedDetector[Any]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a table: a path, a pandas, polars or Arrow table, or an array."""
        cut = self._cut()
        return self._fit_rows(*self._read(X))._apply(cut)

    def with_budget(self, **budget: Any) -> Self:
        """A copy that cuts at another `contamination` or `unfamiliar_rate`, with no refit."""
        self._check_fitted()
        own = self._cut().given or ["contamination"]
        for name in budget.keys() - own:
            raise InputError(f"{name} is not a budget of this detector; use {own[0]}.")
        copied = copy.copy(self).set_params(**budget)
        return copied._apply(copied._cut())

    def score_samples(self, X: Any) -> Floats:
        """One score a row. Lower is odder, as in scikit-learn."""
        encoded = self._encode(X)
        return -self.fitted_.oddness(encoded)

    def decision_function(self, X: Any) -> Floats:
        """Negative for the rows that are flagged."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """-1 for a flagged row and 1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any) -> Any:
        """A table of each row's oddest `column`, the `reason` and what was `expected`."""
        encoded = self._encode(X)
        found = self.fitted_.checks.suspects(encoded)
        return like(self.fitted_.scorer.explainer.reasons(encoded, found), X)

    @property
    def scores_(self) -> Floats:
        """The fitted rows' scores. Higher is odder."""
        return self.fitted_.scores

    @property
    def member_scores_(self) -> dict[str, Floats]:
        """Each member's scores of the fitted rows, by name. Higher is odder."""
        return dict(self.fitted_.fitted_members)

    @property
    def offset_(self) -> float:
        return -self.fitted_.threshold
