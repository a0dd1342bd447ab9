"""Fitting the guard of a regressor, from its parameters and rows to everything but its limits."""

from typing import Any

import numpy as np
from sklearn.base import clone

from backcheck.errors import warn
from backcheck.guard.adapters import regressors
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.background_check import BackgroundCheck
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.regressor import DefaultRegressor, cells_of
from backcheck.guard.defaults.words import text_columns
from backcheck.guard.fit_rows import Besides, FitRows
from backcheck.guard.recognition import with_probe
from backcheck.guard.regression.conformal import check_rows
from backcheck.guard.regression.extrapolation import Extrapolation
from backcheck.guard.regression.spread import spread_forest, unseen_misses
from backcheck.guard.regression.state import FittedRegressor, HeldOutNumbers, beside
from backcheck.guard.regression.targets import as_numbers
from backcheck.guard.sampling import HELD_OUT_ROWS, fold_numbers, folds, sample
from backcheck.guard.training import Training
from backcheck.parts import Floats, Ints
from backcheck.table.sources.sampling import FIT_ROWS

_DEFAULT_ROWS = 50_000  # boosting takes its trees one after another, and six times a fit
_SPREAD_FOLDS = 5
_PROBED_ROWS, _LEAST_PROBED = 2000, 50
# A correlation. On the tuning tables it was under 0 on new rows, and 0.17 to 0.57 for forests on
# their own.
_LEAKED = 0.1


class RegressorTraining:
    def __init__(self, guard: Any, rows: FitRows, y: Any, besides: Besides) -> None:
        self.guard, self.rows, self.besides, self.seed = guard, rows, besides, guard._seed()
        self.y = self.known_y = as_numbers(y, len(rows.given))
        check_rows(len(self.y), guard.coverage)
        self.is_served = regressors.is_served(guard.regressor)
        self.served = regressors.served_predictions(besides.predictions, self.is_served, rows.given)
        self.is_fitted = self.is_served or is_frozen(guard.regressor)
        self.known = rows.known
        if rows.known is not rows.given and (rows.reference_y is not None or not self.is_fitted):
            self.known_y = as_numbers(rows.reference_y, len(rows.known))
        elif rows.known is not rows.given:  # a fitted model needs none, and the given rows must do
            self.known = rows.given
        schema, self.coordinates = rows.known.schema, None
        if schema and schema.features:
            some = sample(len(rows.known), FIT_ROWS, self.seed)
            self.coordinates = Coordinates.fit(rows.known.encoded.take(some))
        self.are_words = False if schema is None else bool(text_columns(schema)) or None
        lowest = min(self.y.min(), self.known_y.min())
        self.floor = 0.0 if lowest >= 0 else None

    def run(self) -> tuple[FittedRegressor, Any, Any]:
        """The fitted part, and the caller's regressor and detector as fitted, or None."""
        rows, splits = self.rows, self._splits()
        held = np.concatenate([test for _, test in splits])
        if rows.known is not rows.given:
            rows = rows._replace(given=rows.given.take(held))
        judge = BackgroundCheck("detector", cv=splits, random_state=self.seed)
        besides = Besides(positions=self.besides.positions)
        familiar, _, detector = Training(
            judge, rows._replace(reference_y=None), None, besides
        ).run()
        model = self._fit(self.known, self.known_y)
        theirs = None if isinstance(model, DefaultRegressor) else model
        predictions = self._held_out(model, splits)
        if self.is_fitted:
            self._warn_if_seen(held, predictions)
        span = float(predictions.mean()), float(predictions.std()) or 1.0
        inputs = beside(self._cells(self.rows.given.take(held)), predictions, span)
        residuals = self.y[held] - predictions
        expected = unseen_misses(inputs, residuals, self._spread_folds(held), self.seed)
        models = {"regressor": theirs, "detector": detector}
        fitted = FittedRegressor(
            familiar=with_probe(familiar, rows.known, self.rows, models, self.is_served),
            regressor="precomputed"
            if self.is_served
            else "default"
            if theirs is None
            else "borrowed",
            coordinates=self.coordinates,
            extrapolation=self._extrapolation(),
            default=model if theirs is None else None,
            spread=spread_forest(inputs, residuals, self.seed),
            span=span,
            floor=self.floor,
            held_out=HeldOutNumbers(predictions, self.y[held], expected),
        )
        return fitted, theirs, detector

    def _extrapolation(self) -> Extrapolation | None:
        if self.coordinates is None:
            return None
        return Extrapolation.fit(self.coordinates, self.known.encoded, self.known_y)

    def _splits(self) -> list[tuple[Ints, Ints]]:
        """With a reference there is one, which trains on none of the given rows."""
        every, given = np.arange(len(self.y)), self.rows.given
        splits = [(every[:0], every)]
        if self.rows.known is given:
            splits = list(
                folds(self.guard.cv, given.given, 0 * every, self.besides.groups, self.seed)
            )
        return [
            (train, test[sample(len(test), HELD_OUT_ROWS, self.seed)]) for train, test in splits
        ]

    def _held_out(self, whole: Any, splits: list[tuple[Ints, Ints]]) -> Floats:
        if self.served is not None:
            return np.concatenate([self.served[test] for _, test in splits])
        given, found = self.rows.given, []
        if self.rows.known is not given and not isinstance(whole, DefaultRegressor):
            self.rows.spell_for(whole)
        for train, test in splits:
            model = self._fit(given.take(train), self.y[train]) if len(train) else whole
            found.append(self._predict(model, given.take(test)))
        return np.concatenate(found)

    def _fit(self, rows: Rows, y: Floats) -> Any:
        regressor = self.guard.regressor
        if regressor is None:
            return self._default(rows, y)
        if self.is_fitted:
            return None if self.is_served else regressor
        model = clone(regressor, safe=False)
        model.fit(rows.table, y)
        return model

    def _default(self, rows: Rows, y: Floats) -> DefaultRegressor:
        rows = rows.take(kept := sample(len(y), _DEFAULT_ROWS, self.seed))
        return DefaultRegressor.fit(self._cells(rows), rows, y[kept], self.are_words, self.seed)

    def _predict(self, model: Any, rows: Rows) -> Floats:
        if isinstance(model, DefaultRegressor):
            return model.predict(self._cells(rows), rows)
        return regressors.predictions_of(model, rows)

    def _cells(self, rows: Rows) -> Floats:
        return cells_of(self.coordinates, rows, len(rows))

    def _spread_folds(self, held: Ints) -> Ints:
        groups = None if self.besides.groups is None else np.asarray(self.besides.groups)[held]
        is_split = groups is not None and len(set(groups.tolist())) > 1
        return fold_numbers(0 * held, groups if is_split else None, _SPREAD_FOLDS, self.seed)

    def _warn_if_seen(self, held: Ints, predictions: Floats) -> None:
        """On new rows a model's misses are news. On its training rows they point away from what a
        model that has not seen the row expects, as it went only part of the way to the truth."""
        at = sample(len(held), _PROBED_ROWS, self.seed)
        rows, y, said = self.rows.given.take(held[at]), self.y[held[at]], predictions[at]
        if len(y) < _LEAST_PROBED or self.coordinates is None or not y.std():
            return
        ours, fold_of = np.zeros(len(y)), np.arange(len(y)) % _SPREAD_FOLDS
        for own in (fold_of == fold for fold in range(_SPREAD_FOLDS)):
            model = self._default(rows.take(np.flatnonzero(~own)), y[~own])
            ours[own] = self._predict(model, rows.take(np.flatnonzero(own)))
        # Not on all: rows with equal cells and different numbers cannot be learned by heart.
        is_exact = np.mean(np.abs(y - said) < 1e-9 * y.std()) > 2 / 3
        if is_exact or _correlation(y - said, said - ours) > max(_LEAKED, 3 / len(y) ** 0.5):
            warn(
                "The regressor looks too good on these rows. If it was trained on them, the "
                "intervals are too narrow. Fit the guard on unseen rows, and pass the training "
                "rows as reference=(rows, numbers)."
            )


def _correlation(one: Floats, other: Floats) -> float:
    """Of signs, which a few wild rows do not sway."""
    return float(np.mean(np.sign(one) * np.sign(other)))
