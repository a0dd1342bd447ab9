"""What the steps of a fitted scikit-learn model say that they know of its columns."""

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
            levels = [np.asarray(own).tolist() for own in getattr(step, "categories_", ())]
            self.knows_none |= getattr(step, "missing_values", np.nan) is None
            self.knows_none |= any(level is None for own in levels for level in own)
            if len(levels) == len(names):
                self.levels |= dict(zip(names, levels, strict=True))
            if len(names) == 1 and _tells_case(step):
                self.words[names[0]] = set(step.vocabulary_)


def _tells_case(step: Any) -> bool:
    is_plain = getattr(step, "analyzer", None) == "word" and hasattr(step, "vocabulary_")
    return is_plain and not step.lowercase and step.preprocessor is None


def _steps(model: Any, columns: list[str]) -> Iterator[Step]:
    own = getattr(model, "__dict__", {})  # a wrapper may answer for the model inside it
    if "steps" in own:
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
    keys = np.atleast_1d(chosen)
    return (np.array(columns)[keys] if keys.dtype.kind in "bi" else keys).tolist()
