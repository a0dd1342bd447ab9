"""`evaluate`: read a labelled table, then try a guard or a detector on it."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from backcheck.detect.cuts import Cut
from backcheck.engines.choice import open_engine
from backcheck.errors import BackcheckWarning, InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.secrets import scrubbed
from backcheck.workflows.evaluate.detector import DetectorEvaluation, evaluate_detector
from backcheck.workflows.evaluate.guard import evaluate_guard
from backcheck.workflows.evaluate.guard_result import GuardEvaluation, plain_budget
from backcheck.workflows.fit import Roles
from backcheck.workflows.inputs import guarded
from backcheck.workflows.options import ModelOptions


def evaluate(
    table: Any,
    target: str | None = None,
    *,
    outliers: str | None = None,
    classifier: Any = None,
    unfamiliar_rate: float | None = None,
    max_error: float | Mapping[Any, float] | None = None,
    max_missed: float | Mapping[Any, float] | None = None,
    costs: Any = None,
    folds: int = 5,
    groups: str | None = None,
    contamination: float | None = None,
    method: str = "auto",
    ignore: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    seed: int = 0,
    **reading: Any,
) -> GuardEvaluation | DetectorEvaluation:
    """Cross-validate a guard for the column `target`, or test a detector on known `outliers`.

    Parameters
    ----------
    classifier, unfamiliar_rate, max_error, max_missed, costs
        For the guard, as in `BackgroundCheck`.
    folds, groups : int, str
        How to split the rows. Those that share a value of the column `groups` stay together.
    contamination, method : float, str
        For the detector, as in `scan`. By default it flags the share that are known outliers.
    ignore, kinds, seed, **reading
        As in `scan`.
    """
    budgets = {"classifier": classifier, "unfamiliar_rate": unfamiliar_rate, "max_error": max_error}
    budgets |= {"max_missed": max_missed, "costs": costs}
    model, options = ModelOptions(method, ignore, kinds, seed), ReadOptions(**reading)
    result: GuardEvaluation | DetectorEvaluation
    settings: dict[str, Any]
    if target is not None and outliers is None:
        _only_with("outliers", contamination=contamination, method=method != "auto" or None)
        guard = model.guard(**budgets)
        with _noted() as notices:
            result = evaluate_guard(
                open_engine(table, options), guard, Roles(target, groups), folds
            )
        result = replace(result, _given=budgets)
        settings = {
            "target": target,
            "classifier": None if classifier is None else type(classifier).__name__,
            "unfamiliar_rate": result.unfamiliar_rate,
            "max_error": plain_budget(max_error),
            "folds": result.folds,
            "groups": groups,
        }
        settings |= {
            name: plain_budget(budgets[name])
            for name in ("max_missed", "costs")
            if budgets[name] is not None
        }
    elif outliers is not None and target is None:
        _only_with("target", groups=groups, **budgets)
        detector = model.detector(Cut(contamination=contamination), novelty=False)
        with _noted() as notices:
            engine = open_engine(table, options)
            result = evaluate_detector(engine, detector, outliers, contamination)
        share = None if contamination is None else float(contamination)
        settings = {"outliers": outliers, "method": method, "contamination": share}
    else:
        raise InputError("name one column: a target for a guard, or known outliers for a detector")
    ignored = [ignore] if isinstance(ignore, str) else list(ignore or ())
    settings |= {"ignore": ignored, "kinds": dict(kinds or {}), "seed": int(seed)}
    settings |= {name: value for name, value in reading.items() if value is not None}
    if options.query:  # which may name a remote table by its address
        settings["query"] = scrubbed(options.query)
    return guarded(replace(result, settings=settings, notices=notices), table, costs)


@contextmanager
def _noted() -> Iterator[list[str]]:
    """Our warnings, in a list that is filled on leaving. The caller still gets every warning."""
    notices: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", BackcheckWarning)
            yield notices
    finally:
        for one in {(one.category, str(one.message)): one for one in caught}.values():
            if one.category is BackcheckWarning:
                notices.append(str(one.message))
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)


def _only_with(mode: str, **settings: Any) -> None:
    for name, value in settings.items():
        if value is not None:
            raise InputError(f"{name} is only for an evaluation with {mode}")
