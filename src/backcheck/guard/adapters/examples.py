"""The rows and labels that `fit` is given, checked against each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backcheck.errors import InputError
from backcheck.guard.adapters import classifiers
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.labels import ONE_CLASS, Labels, as_labels
from backcheck.parts import Ints


@dataclass(frozen=True)
class Examples:
    """Where labels are missing, `codes` are the classifier's own answers."""

    rows: Rows
    codes: Ints
    is_labelled: bool


def classes_for(classifier: Any, ys: list[Any], probabilities: Any) -> Labels:
    """The classes of a fitted classifier, or else those of the labels given."""
    if classifiers.is_frozen(classifier):
        if not hasattr(classifier, "classes_"):
            raise InputError("A FrozenEstimator must hold a fitted classifier, with classes_.")
        return Labels.listing(classifier.classes_)
    given = [y for y in ys if y is not None]
    if len(given) > 1:
        given = [np.concatenate([as_labels(y) for y in given])]
    seen = Labels.of(given[0])[0] if given else None
    if classifiers.kind_of(classifier) == "precomputed":
        return classifiers.served_labels(probabilities, seen)
    if seen is None and classifiers.kind_of(classifier) == "borrowed":
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    return seen or Labels.listing([ONE_CLASS])


def examples_of(rows: Rows, y: Any, classifier: Any, labels: Labels, name: str) -> Examples:
    if y is not None:
        codes = labels.codes(as_labels(y))
        if len(codes) != len(rows):
            raise InputError(f"{name} has {len(rows):,} rows, but there are {len(codes):,} labels.")
        return Examples(rows, codes, True)
    if len(labels) == 1:
        return Examples(rows, np.zeros(len(rows), np.int64), False)
    if rows.served is None and not classifiers.is_frozen(classifier):
        how = "reference=(rows, labels)" if name == "reference" else "y"
        raise InputError(f"{name} needs labels too: pass {how}.")
    return Examples(rows, classifiers.probabilities_of(classifier, rows, labels).argmax(1), False)


def with_served(rows: Rows, probabilities: Any, kind: classifiers.Kind, labels: Labels) -> Rows:
    """The rows, with the probabilities that a model served elsewhere gave them."""
    if kind == "precomputed":
        rows.served = classifiers.served(probabilities, labels)
        if len(rows.served) != len(rows):
            raise InputError(
                f"X has {len(rows):,} row(s), but probabilities has {len(rows.served):,}."
            )
    elif probabilities is not None:
        raise InputError('probabilities are only for a guard with classifier="precomputed".')
    return rows
