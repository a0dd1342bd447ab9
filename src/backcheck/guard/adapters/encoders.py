"""What the steps of a fitted scikit-learn model say that they know of its columns."""

from collections import UserList
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class Step(NamedTuple):
    model: Any
    columns: list[str]  # none unless it gets the caller's cells as they are


class Encoders:
    def __init__(self, model: Any, columns: list[str]) -> None:
        self.levels: dict[str, list[Any]] = {}
        self.words: dict[str, set[str]] = {}  # of vectorizers that tell upper case from lower
        self.knows_none = False  # which to scikit-learn is another blank than NaN
        for step, names in _steps(model, columns):
            levels = _levels_of(step)
            self.knows_none |= getattr(step, "missing_values", np.nan) is None
            self.knows_none |= any(level is None for own in levels for level in own)
            if len(levels) == len(names):
                self.levels |= dict(zip(names, levels, strict=True))
            if len(names) == 1 and _tells_case(step):
                self.words[names[0]] = set(step.vocabulary_)


def _levels_of(step: Any) -> list[list[Any]]:
    """An array for each column. Other libraries keep other things under the same name."""
    found = getattr(step, "categories_", None)
    is_usual = isinstance(found, list) and all(isinstance(own, np.ndarray) for own in found)
    return [own.tolist() for own in found or ()] if is_usual else []


def _tells_case(step: Any) -> bool:
    is_plain = getattr(step, "analyzer", None) == "word" and hasattr(step, "vocabulary_")
    return is_plain and not step.lowercase and step.preprocessor is None


def _steps(model: Any, columns: list[str]) -> Iterator[Step]:
    own = getattr(model, "__dict__", {})  # a wrapper may answer for the model inside it
    if isinstance(own.get("steps"), list):
        for at, (_, step) in enumerate(model.steps):
            yield from _steps(step, [] if at else columns)
    elif "transformers_" in own:
        for _, step, chosen in model.transformers_:
            yield from _steps(step, _chosen(chosen, columns))
    elif "transformer_list" in own:
        for _, step in model.transformer_list:
            yield from _steps(step, columns)
    elif inner := [own[n] for n in ("best_estimator_", "estimator_", "estimator") if n in own]:
        yield from _steps(inner[0], columns)
    else:
        yield Step(model, columns)


def _chosen(chosen: Any, columns: list[str]) -> list[str]:
    """By name, position or mask. A slice is not followed."""
    if isinstance(chosen, slice) or not columns:
        return []
    # scikit-learn 1.6 wraps the remainder in a list that warns when it is read.
    keys = np.atleast_1d(chosen.data if isinstance(chosen, UserList) else chosen)
    return (np.array(columns)[keys] if keys.dtype.kind in "bi" else keys).tolist()
