"""The rows and labels that `fit` is given, checked against each other."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backcheck.errors import InputError
from backcheck.guard.adapters import classifiers
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.labels import ONE_CLASS, Labels, as_labels
from backcheck.parts import Floats, Ints

_HEAVIEST = 1e15


@dataclass(frozen=True)
class Examples:
    """Where labels are missing, `codes` are the classifier's own answers."""

    rows: Rows
    codes: Ints
    is_labelled: bool
    weights: Floats | None = None

    def take(self, positions: Ints) -> "Examples":
        """Without rows that weigh nothing."""
        positions = self.weighty(positions)
        weights = None if self.weights is None else self.weights[positions]
        return Examples(self.rows.take(positions), self.codes[positions], self.is_labelled, weights)

    def weighty(self, positions: Ints) -> Ints:
        return positions if self.weights is None else positions[self.weights[positions] > 0]

    def weighed(self, sample_weight: Any) -> "Examples":
        """Whole weights count as so many rows. Any others are scaled to a mean of 1."""
        if sample_weight is None:
            return self
        try:
            weights = np.asarray(sample_weight, np.float64)
        except (TypeError, ValueError):
            raise InputError("sample_weight must be numbers, one for each row.") from None
        if weights.shape != self.codes.shape:
            raise InputError(
                f"sample_weight has shape {weights.shape}, but there are {len(self.codes):,} rows."
            )
        for row in np.flatnonzero(~((weights >= 0) & (weights < _HEAVIEST)))[:1]:
            raise InputError(
                f"sample_weight is {weights[row]:g} at row {row}, and not 0 to {_HEAVIEST:g}."
            )
        if not weights.any():
            raise InputError("sample_weight is zero for all rows.")
        scale = weights[weights > 0].mean() if np.any(weights % 1) else 1.0
        return replace(self, weights=weights / scale)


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
    probabilities = classifiers.probabilities_of(classifier, rows, labels)
    return Examples(rows, classifiers.labels_of(classifier, rows, labels, probabilities), False)


def holds_labels(rows: Rows, column: str, y: Any) -> bool:
    """Whether the guard would read this column, and it tells each row's label."""
    if y is None or not rows.schema or all(f.column != column for f in rows.schema.features):
        return False
    cells, labels = rows.encoded.distinct(column), np.ravel(y).tolist()
    pairs = set(zip(cells.codes.tolist(), labels, strict=False))
    return len(pairs) == len(cells.texts)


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
