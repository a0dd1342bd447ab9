"""Measures of a guard's decisions, and scikit-learn scorers for them.

`decisions` is the table that `decide` gives, or any mapping with the columns that a measure uses.

>>> decisions = {"label": ["a", "a", "b", "b"], "status": ["accepted"] * 3 + ["ambiguous"]}
>>> coverage(decisions), round(accepted_error(["a", "b", "b", "a"], decisions), 2)
(0.75, 0.33)
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard.rule import ACCEPTED, AMBIGUOUS, UNFAMILIAR
from backcheck.parts import Floats, Mask

__all__ = [
    "accepted_error",
    "augrc",
    "confusion_matrix",
    "coverage",
    "error_coverage_curve",
    "oscr",
    "scorer",
]

_SCORERS = ("coverage", "neg_accepted_error", "neg_augrc", "oscr")


def coverage(decisions: Any) -> float:
    """The share of rows that are accepted."""
    return _mean(_column(decisions, "status") == ACCEPTED)


def accepted_error(y: Any, decisions: Any) -> float:
    """The share of accepted rows that are wrong; NaN if none is accepted."""
    return _mean(_wrong(y, decisions)[_column(decisions, "status") == ACCEPTED])


def confusion_matrix(y: Any, decisions: Any) -> pl.DataFrame:
    """A row for each `true` label, counted by accepted label, `ambiguous` and `unfamiliar`."""
    truth, status = _truth(y, decisions), _column(decisions, "status")
    classes, codes = np.unique(np.append(truth, _column(decisions, "label")), return_inverse=True)
    true, answered = np.split(codes, 2)
    for offset, rejection in enumerate((AMBIGUOUS, UNFAMILIAR)):
        answered = np.where(status == rejection, len(classes) + offset, answered)
    counts = np.zeros((len(classes), len(classes) + 2), np.int64)
    np.add.at(counts, (true, answered), 1)
    taken = ("true", AMBIGUOUS, UNFAMILIAR)
    names = [f"label {name}" if name in taken else name for name in map(str, classes.tolist())]
    columns = zip([*names, AMBIGUOUS, UNFAMILIAR], counts.T, strict=True)
    return pl.DataFrame({"true": classes.tolist(), **dict(columns)})


def error_coverage_curve(y: Any, decisions: Any) -> pl.DataFrame:
    """For each `risk`, the `coverage` and `error` of accepting the rows that have at most that."""
    risks, accepted, errors = _by_risk(y, decisions)
    rows = accepted[-1] if len(accepted) else 1
    return pl.DataFrame({"risk": risks, "coverage": accepted / rows, "error": errors / accepted})


def augrc(y: Any, decisions: Any) -> float:
    """The share of all rows that are accepted and wrong, averaged over every coverage.

    This is the area under the generalised risk-coverage curve (Traub et al. 2024). Lower is better.
    """
    _, accepted, errors = _by_risk(y, decisions)
    if not len(accepted):
        return np.nan
    return float(np.trapezoid(np.append(0, errors), np.append(0, accepted)) / accepted[-1] ** 2)


def oscr(y: Any, decisions: Any, classes: Any) -> float:
    """The open-set classification rate (Dhamija et al. 2018), as an area. Higher is better.

    It is the chance that a row of the known `classes` is labelled correctly and has a lower risk
    than a row of any other class. It is NaN unless there are rows of both kinds.
    """
    risk, known = _column(decisions, "risk"), np.isin(_truth(y, decisions), classes)
    if known.all():
        return np.nan
    unknown = np.sort(risk[~known])
    lower = sum(np.searchsorted(unknown, risk[known], side) for side in ("left", "right")) / 2
    return _mean((1 - lower / len(unknown)) * ~_wrong(y, decisions)[known])


def scorer(name: str) -> Callable[[Any, Any, Any], float]:
    """A `scoring` for scikit-learn: "coverage", "neg_accepted_error", "neg_augrc" or "oscr"."""
    if name not in _SCORERS:
        raise InputError(f"{name!r} is not a scorer; choose from {', '.join(_SCORERS)}.")
    return partial(_score, name)


def _score(name: str, guard: Any, X: Any, y: Any) -> float:
    if hasattr(guard, "best_estimator_"):  # a search, as in nested cross-validation
        return _score(name, guard.best_estimator_, X, y)
    if hasattr(guard, "steps"):  # a pipeline that ends in a guard
        return _score(name, guard[-1], guard[:-1].transform(X) if len(guard) > 1 else X, y)
    if not hasattr(guard, "_judge"):
        raise InputError(f"this scorer needs a fitted guard, not a {type(guard).__name__}.")
    decisions = guard._judge(X)
    if name == "coverage":
        return coverage(decisions)
    if name == "oscr":
        return oscr(y, decisions, guard.classes_)
    return -(augrc if name == "neg_augrc" else accepted_error)(y, decisions)


def _by_risk(y: Any, decisions: Any) -> tuple[Floats, np.ndarray, Floats]:
    """Distinct risks, and the rows and errors up to each. Tied rows are accepted together."""
    risks, group = np.unique(_column(decisions, "risk"), return_inverse=True)
    errors = np.bincount(group, _wrong(y, decisions))
    return risks, np.cumsum(np.bincount(group)), np.cumsum(errors)


def _wrong(y: Any, decisions: Any) -> Mask:
    return _truth(y, decisions) != _column(decisions, "label")


def _truth(y: Any, decisions: Any) -> np.ndarray:
    truth, labels = np.asarray(y), _column(decisions, "label")
    if truth.shape != labels.shape:
        raise InputError(f"y has shape {truth.shape}, but there are {len(labels):,} decisions.")
    if len(truth) and isinstance(truth[0], str) != isinstance(labels[0], str):
        raise InputError(f"y holds labels like {truth[0]!r}, and the decisions like {labels[0]!r}.")
    return truth


def _column(decisions: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(decisions[name])
    except (KeyError, IndexError, TypeError, pl.exceptions.ColumnNotFoundError):
        raise InputError(f"decisions must be the table from decide, with its {name}.") from None


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
