"""Knowing a guard's borrowed models again when they are handed back to `load`."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from backcheck.errors import InputError
from backcheck.guard.adapters.classifiers import labels_of, probabilities_of
from backcheck.guard.adapters.detectors import oddness_by_check
from backcheck.guard.adapters.probe import PROBED_ROWS, Probe, are_alike
from backcheck.guard.adapters.regressors import predictions_of
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.fit_rows import FitRows
from backcheck.guard.sampling import sample
from backcheck.guard.state import FittedGuard
from backcheck.parts import Floats, Ints

_SEARCHED_ROWS = 1000


def with_probe(
    fitted: FittedGuard, rows: Rows, read: FitRows, models: dict[str, Any], is_served: bool
) -> FittedGuard:
    """A model that cannot read the saved rows, or answers at random, goes unchecked.

    `models` are the caller's own by their role, or None.
    """
    models = {role: model for role, model in models.items() if model is not None}
    examples = read.examples(is_served) if models or is_served else {}
    some = rows.take(_telling(fitted, rows, models.get("classifier")))
    fitted = _without_ignored_levels(fitted, some, models)
    if not models:
        return replace(fitted, probe=Probe.showing(examples))
    if (probe := Probe.of(some, examples)) is None:
        return fitted
    answers = {}
    for role, model in models.items():
        with suppress(Exception):  # whatever the caller's model raises
            first, second = (_answers(fitted, probe.table, role, model) for _ in range(2))
            if are_alike(first, second):
                answers[role] = np.ascontiguousarray(first)
    return replace(
        fitted, probe=replace(probe, answers=answers) if answers else Probe.showing(examples)
    )


def _without_ignored_levels(fitted: FittedGuard, rows: Rows, models: dict[str, Any]) -> FittedGuard:
    """An ignored categorical stays one, with no levels kept, unless a model goes by their codes.

    Such a model gets the column as it comes, since any codes of ours would mislead it.
    """
    layout, columns = fitted.layout, fitted.schema.columns if fitted.schema else ()
    names = [c.name for c in columns if c.kind == "ignored" and layout and c.name in layout.levels]
    if not layout or not names:
        return fitted
    kept = {name: own for name, own in layout.levels.items() if name not in names}
    shifted = {name: layout.levels[name][1:] + layout.levels[name][:1] for name in names}
    recoded = replace(fitted, layout=replace(layout, levels=kept | shifted))
    with suppress(Exception):
        pairs = (
            [_answers(f, rows.table, *pair) for f in (fitted, recoded)] for pair in models.items()
        )
        if all(are_alike(*pair) for pair in pairs):
            kept |= dict.fromkeys(names, ())
    return replace(fitted, layout=replace(layout, levels=kept))


def _telling(fitted: FittedGuard, rows: Rows, classifier: Any) -> Ints:
    """At random, but up to half where a threshold of the classifier's own shows."""
    some = sample(len(rows), _SEARCHED_ROWS, 0)
    chosen = sample(len(some), PROBED_ROWS, 0)
    if classifier is not None and np.isinf(fitted.asks_up_to).all():
        shares = probabilities_of(classifier, searched := rows.take(some), fitted.labels)
        differs = labels_of(classifier, searched, fitted.labels, shares) != shares.argmax(axis=1)
        own = np.flatnonzero(differs)[: PROBED_ROWS // 2]
        chosen[: len(own)] = own
    return some[chosen]


def check_same(fitted: FittedGuard, role: str, model: Any) -> None:
    if fitted.probe is None or role not in fitted.probe.answers:
        return
    saved, advice = fitted.probe.answers[role], "Pass that one, or fit the guard again."
    other = f"That is not the {role} that this guard was saved with"
    try:
        answers = _answers(fitted, fitted.probe.table, role, model)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{other}: it cannot read the fitted rows ({cause}). {advice}") from error
    if not are_alike(saved, answers):
        raise InputError(f"{other}: it answers the {len(saved)} saved rows differently. {advice}")


def _answers(fitted: FittedGuard, table: Any, role: str, model: Any) -> Floats:
    rows = Rows(table, fitted.schema, fitted.layout)
    with warnings.catch_warnings(action="ignore"):
        if role == "regressor":
            return predictions_of(model, rows)[:, None]
        if role == "classifier":
            probabilities = probabilities_of(model, rows, fitted.labels)
            said = labels_of(model, rows, fitted.labels, probabilities)
            return np.hstack(
                [probabilities, said[:, None] != probabilities.argmax(axis=1)[:, None]]
            )
        return oddness_by_check(model if isinstance(model, list) else [model], rows)
