"""The forms in which costs may be given, as one matrix."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from backcheck.errors import InputError
from backcheck.guard.labels import Labels
from backcheck.parts import Floats

_FORMS = (
    'costs must be like {"error": 50, "rejection": 5}, where "error" may be a matrix by true class '
    'and then by answer, such as {"fraud": {"fine": 200}, "fine": {"fraud": 10}}.'
)


def check_costs(costs: Any) -> None:
    """As far as that is possible without the classes."""
    if not isinstance(costs, Mapping):
        if not isinstance(costs, list | tuple | np.ndarray) or not all(map(np.iterable, costs)):
            raise InputError(_FORMS)
    elif set(costs) != {"error", "rejection"}:
        raise InputError(_FORMS)
    elif is_flat(costs) and not all(
        isinstance(cost, Real) and 0 < float(cost) < math.inf for cost in costs.values()
    ):
        raise InputError(f"costs must both be above 0, not {dict(costs)}.")


def is_flat(costs: Any) -> bool:
    """Whether every error costs the same, and every rejection."""
    return isinstance(costs, Mapping) and not any(
        isinstance(cost, Mapping) or (np.iterable(cost) and not isinstance(cost, str))
        for cost in costs.values()
    )


def cost_matrix(costs: Any, labels: Labels) -> Floats:
    """True classes by answers and then a rejection, less the cost of the right answer.

    >>> cost_matrix({"error": {"b": {"a": 9}, "a": {"b": 2}}, "rejection": 1},
    ...             Labels.listing(["a", "b"])).tolist()
    [[0.0, 2.0, 1.0], [9.0, 0.0, 1.0]]
    """
    classes = len(labels)
    if isinstance(costs, Mapping):
        errors = _errors(by_label(costs["error"]), labels)
        matrix = np.column_stack(
            [errors, _by_class(by_label(costs["rejection"]), labels, "rejection")]
        )
    else:
        matrix = _numbers(costs, classes, classes + 1)
    regrets = matrix - matrix.diagonal()[:, None]
    for true in np.flatnonzero(regrets.min(axis=1) < 0):
        raise InputError(
            f"costs: for {labels.values[true]!r}, the right answer must cost the least."
        )
    return np.ascontiguousarray(regrets)


def by_label(given: Any) -> Any:
    """A pandas frame or series as dicts, since its labels may be in any order."""
    if not hasattr(given, "iloc"):
        return given
    return given.to_dict("index") if given.ndim == 2 else given.to_dict()


def _errors(given: Any, labels: Labels) -> Floats:
    if isinstance(given, Real):
        return _numbers(given) * (1 - np.eye(len(labels)))
    if not isinstance(given, Mapping):
        return _numbers(given, len(labels), len(labels))
    lines, matrix = {labels.named(true): line for true, line in given.items()}, []
    for true, label in enumerate(labels.values):
        line = lines.get(true, {})
        if isinstance(line, Mapping):
            matrix.append(_by_class({label: 0, **line}, labels, f"answer to {label!r}"))
        else:
            matrix.append(_numbers(line) * (np.arange(len(labels)) != true))
    return np.array(matrix)


def _by_class(given: Any, labels: Labels, what: str) -> Floats:
    if isinstance(given, Mapping):
        known = {labels.named(label): cost for label, cost in given.items()}
        for code in set(range(len(labels))) - known.keys():
            raise InputError(f"costs must cover every {what}, and lack {labels.values[code]!r}.")
        given = [known[code] for code in range(len(labels))]
    return _numbers([given] * len(labels) if isinstance(given, Real) else given, len(labels))


def _numbers(given: Any, *shape: int) -> Floats:
    try:
        numbers = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(_FORMS) from None
    if numbers.shape != shape:
        raise InputError(f"costs have the shape {numbers.shape}, where the classes need {shape}.")
    if not np.isfinite(numbers).all():
        raise InputError("costs must be finite numbers.")
    return numbers
