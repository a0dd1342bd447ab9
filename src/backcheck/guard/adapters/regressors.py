"""Predictions from a caller's regressor, or from one that is served elsewhere."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from backcheck.errors import InputError
from backcheck.guard.adapters.classifiers import advice_on_new_levels
from backcheck.guard.adapters.rows import Rows
from backcheck.parts import Floats

LARGEST_NUMBER = 1e100  # so that sums of squares stay finite


def is_served(regressor: Any) -> bool:
    return isinstance(regressor, str) and regressor == "precomputed"


def check_regressor(regressor: Any) -> None:
    if regressor is None or is_served(regressor):
        return
    if not hasattr(regressor, "predict"):
        raise InputError(
            f'regressor must be a model with predict, or "precomputed", not {regressor!r}.'
        )
    if hasattr(regressor, "__sklearn_tags__") and is_classifier(regressor):
        raise InputError(
            f"A {type(regressor).__name__} predicts classes: guard it with BackgroundCheck."
        )


def predictions_of(regressor: Any, rows: Rows) -> Floats:
    if not len(rows):  # which most models refuse
        return np.zeros(0)
    with advice_on_new_levels("regressor"):
        return checked(regressor.predict(rows.table), len(rows), "The regressor's answer")


def served_predictions(predictions: Any, regressor_is_served: bool, rows: Rows) -> Floats | None:
    if regressor_is_served and predictions is None:
        raise InputError('regressor="precomputed" needs the rows\' predictions=...')
    if not regressor_is_served and predictions is not None:
        raise InputError('predictions are only for a guard with regressor="precomputed".')
    return None if predictions is None else checked(predictions, len(rows), "predictions")


def checked(predictions: Any, rows: int, title: str) -> Floats:
    try:
        numbers = np.array(predictions, np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(f"{title} must be numbers.") from None
    if numbers.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{title} must be one number for each of {rows:,} row(s), not of shape {numbers.shape}."
        )
    numbers = numbers.ravel()
    for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
        raise InputError(f"{title} is {numbers[row]} at row {row}, counting from 0.")
    return numbers
