"""The guard as a scikit-learn regressor."""

import copy
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import RegressorMixin

from backcheck.errors import InputError, warn
from backcheck.guard import rule
from backcheck.guard.adapters.regressors import check_regressor, checked
from backcheck.guard.base import Guard
from backcheck.guard.budgets.requested import check_share
from backcheck.guard.fit_rows import Besides, FitRows
from backcheck.guard.measures import share_with_interval
from backcheck.guard.regression.intervals import Intervals
from backcheck.guard.regression.state import FittedRegressor
from backcheck.guard.regression.training import RegressorTraining
from backcheck.guard.state import FittedGuard
from backcheck.parts import Floats
from backcheck.table.frames import like
from backcheck.table.schema.schema import Schema

BUDGETS = ("coverage", "max_width", "unfamiliar_rate")

_FEW_ACCEPTED = 0.1  # as for classes
_SHORTFALL = 0.02  # of coverage, that is worth a warning


class BackgroundCheckRegressor(RegressorMixin, Guard):
    """Wrap a regressor so that `decide` gives an interval, and accepted, ambiguous or unfamiliar.

    Parameters
    ----------
    regressor : estimator, None or "precomputed"
        Any model with `predict`; wrap a fitted one in `FrozenEstimator`. None takes raw tables,
        texts and sparse rows. "precomputed" guards a model served elsewhere, whose `predictions`
        you pass beside the rows.
    coverage : float
        The share of new rows whose true number is to lie in their interval.
    max_width : float or None
        A row whose interval is wider is ambiguous.
    unfamiliar_rate : float or None
        The share of ordinary new rows that may be called unfamiliar. None is 0.01.
    detector, cv, ignore, kinds, random_state
        As in `BackgroundCheck`.

    Examples
    --------
    >>> cups = [{"ml": 30 + cup % 150} for cup in range(300)]
    >>> guard = BackgroundCheckRegressor().fit(cups, [2 + cup["ml"] / 100 for cup in cups])
    >>> guard.decide([{"ml": 130}, {"ml": 5000}])["status"].to_list()
    ['accepted', 'unfamiliar']
    """

    fitted_: FittedRegressor
    regressor_: Any = None  # the caller's own as fitted
    _role = "regressor"

    def __init__(
        self,
        regressor: Any = None,
        *,
        coverage: float = 0.9,
        max_width: float | None = None,
        unfamiliar_rate: float | None = 0.01,
        detector: Any = None,
        cv: Any = 5,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.regressor = regressor
        self.coverage = coverage
        self.max_width = max_width
        self.unfamiliar_rate = unfamiliar_rate
        self.detector = detector
        self.cv = cv
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, *, groups: Any = None, predictions: Any = None, reference: Any = None
    ) -> Self:
        """Learn from rows and their numbers.

        `groups` keeps each group's rows on one side of every split. `reference`, as (rows,
        numbers), is what the models learn from; `X` is then held out whole to set the intervals.
        """
        besides = Besides(groups, reference=reference, predictions=predictions)
        return self._fit_rows(None, X, y, besides)

    def _fit_rows(self, schema: Schema | None, X: Any, y: Any, besides: Besides) -> Self:
        """As `fit`, for a workflow that has already learned how to read the table."""
        self._check_settings()
        rows = FitRows.of(self, self._role, schema, X, y, besides)
        fitted, regressor, detector = RegressorTraining(self, rows, y, besides).run()
        self._meet(fitted)
        self.regressor_, self.detector_ = regressor, detector
        return self

    def with_budget(self, **budget: Any) -> Self:
        """A copy with another `coverage`, `max_width` or `unfamiliar_rate`, and no refit."""
        self._check_fitted()
        for name in budget.keys() - set(BUDGETS):
            raise InputError(f"{name} is not a budget for a number; use {', '.join(BUDGETS)}.")
        new = copy.copy(self).set_params(**budget)
        new._check_settings()
        new._meet(self.fitted_)
        return new

    def decide(self, X: Any, predictions: Any = None) -> Any:
        """Prediction, low, high, status and reason."""
        return like(self._decisions(X, predictions).table(), X)

    def predict(self, X: Any, predictions: Any = None) -> Floats:
        """The regressor's own answers, whatever their status."""
        return self._decisions(X, predictions).predictions

    @property
    def report_(self) -> pl.DataFrame:
        """Shares of the held-out rows, with 95% intervals."""
        (_, low, high), status = self.fitted_.held_out_answers()
        inside = (low <= self.fitted_.held_out.truth) & (self.fitted_.held_out.truth <= high)
        events = {name: status == name for name in rule.STATUSES}
        events |= {"coverage": inside, "accepted_coverage": inside[status == rule.ACCEPTED]}
        lines = [
            (name, *share_with_interval(hits, np.ones(len(hits))), len(hits))
            for name, hits in events.items()
        ]
        shares = dict.fromkeys(["value", "low", "high"], pl.Float64)
        return pl.DataFrame(lines, {"measure": pl.String, **shares, "rows": pl.Int64}, orient="row")

    def _meet(self, fitted: FittedRegressor) -> None:
        self.fitted_ = fitted.meeting(self.coverage, self.max_width, self.unfamiliar_rate)
        if self.max_width is None:
            return
        shares = {line["measure"]: line for line in self.report_.to_dicts()}
        if shares["accepted"]["value"] < _FEW_ACCEPTED:
            (_, low, high), _ = self.fitted_.held_out_answers()
            warn(
                f"max_width={self.max_width:g} lets only {shares['accepted']['value']:.0%} of the "
                f"held-out rows through. Half of their intervals are "
                f"over {np.median(high - low):,.4g} wide."
            )
        elif (own := shares["accepted_coverage"])["high"] < self.coverage - _SHORTFALL:
            warn(
                f"With max_width={self.max_width:g}, the intervals of accepted held-out rows cover "
                f"only {own['value']:.0%}. The coverage asked is over all rows."
            )

    def _check_settings(self) -> None:
        check_regressor(self.regressor)
        check_share("unfamiliar_rate", self.unfamiliar_rate, 0.5)
        if not (isinstance(self.coverage, Real) and 0 < float(self.coverage) < 1):
            raise InputError(
                f"coverage must be a share between 0 and 1, such as 0.9, not {self.coverage!r}."
            )
        width = self.max_width
        if width is not None and not (isinstance(width, Real) and float(width) > 0):
            raise InputError(f"max_width must be a number above 0, not {width!r}.")

    def _decisions(self, X: Any, predictions: Any) -> Intervals:
        return self._answering(X).served(predictions)

    def _answering(self, X: Any) -> Intervals:
        self._check_fitted()
        return Intervals(self, X)

    def _served(self, predictions: Any) -> Floats:
        return checked(predictions, np.size(predictions), "predictions")

    @property
    def _familiar(self) -> FittedGuard:
        return self.fitted_.familiar

    @property
    def _is_served(self) -> bool:
        return self.fitted_.regressor == "precomputed"
