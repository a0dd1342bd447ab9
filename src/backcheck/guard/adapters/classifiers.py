"""Class probabilities from our default, a caller's classifier, or a model served elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any, Literal

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from backcheck.errors import InputError, warn
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.classifier import DefaultClassifier
from backcheck.guard.labels import Labels
from backcheck.parts import Floats, Ints
from backcheck.table.schema.levels import folded
from backcheck.table.text import listed

Kind = Literal["forest", "borrowed", "precomputed", "detector"]

_SUM_TOLERANCE = 0.05  # probabilities often come rounded to two places


def kind_of(classifier: Any) -> Kind:
    if classifier is None:
        return "forest"
    if isinstance(classifier, str):
        if classifier not in ("precomputed", "detector"):
            raise InputError(
                f'classifier must be a model, "precomputed" or "detector", not {classifier!r}.'
            )
        return "precomputed" if classifier == "precomputed" else "detector"
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"The classifier, a {type(classifier).__name__}, has no predict_proba. "
            "Wrap it in scikit-learn's CalibratedClassifierCV."
        )
    return "borrowed"


def is_frozen(model: Any) -> bool:
    return isinstance(model, FrozenEstimator)


def fit_borrowed(
    classifier: Any, rows: Rows, codes: Ints, labels: Labels, weights: Floats | None
) -> Any:
    if is_frozen(classifier):
        return classifier
    model = clone(classifier, safe=False)
    model.fit(rows.table, labels.array[codes], **_weighing(model, weights))
    return model


def _weighing(model: Any, weights: Floats | None) -> dict[str, Floats]:
    """The keyword that takes weights to the model, or to the last step of a pipeline."""
    if weights is None:
        return {}
    is_routed = get_config()["enable_metadata_routing"]
    if hasattr(model, "steps") and not is_routed:
        step, last = model.steps[-1]
        return {f"{step}__{name}": own for name, own in _weighing(last, weights).items()}
    if hasattr(model, "refit") and not is_routed:  # a search hands its keywords on
        return _weighing(model.estimator, weights)
    if is_routed or "sample_weight" in signature(model.fit).parameters:
        return {"sample_weight": weights}
    warn(f"A {type(model).__name__} takes no sample_weight, so only the budgets are weighted.")
    return {}


def labels_of(classifier: Any, rows: Rows, labels: Labels, probabilities: Floats) -> Ints:
    """What a caller's model predicts, which need not be its likeliest class."""
    likeliest = probabilities.argmax(axis=1)
    if not hasattr(classifier, "predict"):
        return likeliest
    codes = {label: code for code, label in enumerate(labels.values)}
    own = np.ravel(classifier.predict(rows.table)).tolist()
    if len(own) != len(likeliest):  # some models give their probabilities again
        return likeliest
    return np.array(list(map(codes.get, own, likeliest)), np.int64)


def probabilities_of(classifier: Any, rows: Rows, labels: Labels) -> Floats:
    """Rows by classes. A class that a fold's classifier never saw gets 0."""
    if rows.served is not None:
        return rows.served
    if isinstance(classifier, DefaultClassifier):
        return classifier.probabilities(rows)
    if not len(rows):  # which most models refuse
        return np.zeros((0, len(labels)))
    with advice_on_new_levels("classifier"):
        given = np.asarray(classifier.predict_proba(rows.table), np.float64)
    if not np.isfinite(given).all():
        raise InputError("The classifier gave a probability that is NaN or infinite.")
    classes = np.asarray(getattr(classifier, "classes_", labels.array))
    if np.array_equal(classes, labels.array):
        return given
    probabilities = np.zeros((len(given), len(labels)))
    probabilities[:, labels.codes(classes)] = given
    return probabilities


@contextmanager
def advice_on_new_levels(role: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "unknown categories" not in str(error):
            raise
        raise InputError(
            f"The {role}'s encoder met a level that it was not fitted on ({error}). Build it with "
            'OneHotEncoder(handle_unknown="ignore") or OrdinalEncoder(handle_unknown='
            '"use_encoded_value", unknown_value=-1), so that such rows reach the guard.'
        ) from error


def served_labels(probabilities: Any, seen: Labels | None) -> Labels:
    """The classes of a model served elsewhere: its column names where those can be labels."""
    names = _column_names(probabilities)
    if seen is None:
        return Labels.listing(names or np.arange(_as_matrix(probabilities).shape[1]))
    if set(seen.values) < set(names):
        return Labels.listing(np.array(sorted(names), dtype=seen.dtype))
    return seen


def served(probabilities: Any, labels: Labels) -> Floats:
    """Checked probabilities, their columns matched to the classes by name or else by position."""
    matrix = _as_matrix(probabilities)
    if matrix.shape[1] != len(labels):
        raise InputError(
            f"probabilities has {matrix.shape[1]} columns for {len(labels)} classes. Give one "
            "for each class, named after it or in the order of the sorted labels."
        )
    matrix = matrix[:, _places(list(map(str, _column_names(probabilities))), labels)]
    totals = matrix.sum(axis=1)
    for row in np.flatnonzero(~((np.abs(totals - 1) < _SUM_TOLERANCE) & (matrix >= 0).all(1)))[:1]:
        raise InputError(f"Row {row} of probabilities does not hold shares that sum to 1.")
    return matrix / np.where(np.abs(totals - 1) < 1e-9, 1.0, totals)[:, None]


def _places(names: list[str], labels: Labels) -> list[int]:
    """Each class's column: under its name in any case, perhaps after a word such as p_."""
    wanted, in_order = list(map(str, labels.values)), list(range(len(labels)))
    if set(names) == set(wanted):
        return [names.index(name) for name in wanted]
    plain = [folded(name).replace("_", "") for name in names]
    for start in range(min(map(len, plain), default=0)):
        if len({name[:start] for name in plain}) > 1:
            break
        places = {name[start:]: at for at, name in enumerate(plain)}
        found = [places.get(folded(label).replace("_", ""), -1) for label in wanted]
        if sorted(found) == in_order:
            return found
    for at, name in enumerate(names):
        if name in labels.values and name != wanted[at]:
            raise InputError(
                f"probabilities has a column for {name!r}, but not one for each of "
                f"{listed(wanted)}. Name them all, or none."
            )
    return in_order


def _column_names(probabilities: Any) -> list[Any]:
    if isinstance(probabilities, dict):
        return list(probabilities)
    return list(getattr(probabilities, "column_names", getattr(probabilities, "columns", ())))


def _as_matrix(probabilities: Any) -> Floats:
    """A dict by class is one row. A flat array is the second of two classes, as in scikit-learn."""
    if probabilities is None:
        raise InputError('classifier="precomputed" needs the rows\' probabilities=...')
    given = [list(probabilities.values())] if isinstance(probabilities, dict) else probabilities
    try:
        matrix = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError("probabilities must be a table of numbers, rows by classes.") from None
    if matrix.ndim not in (1, 2):
        raise InputError(f"probabilities must be rows by classes, not of shape {matrix.shape}.")
    return np.column_stack([1 - matrix, matrix]) if matrix.ndim == 1 else matrix
