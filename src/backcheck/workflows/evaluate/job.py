"""`evaluate`: read a labelled table, then try a guard or a detector on it."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from backcheck.detect.cuts import Cut
from backcheck.engines.choice import open_engine
from backcheck.errors import BackcheckWarning, InputError
from backcheck.guard.budgets.requested import BUDGETS
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.secrets import scrubbed
from backcheck.workflows.evaluate.detector import DetectorEvaluation, evaluate_detector
from backcheck.workflows.evaluate.folds import MOST_ROWS
from backcheck.workflows.evaluate.guard import evaluate_guard
from backcheck.workflows.evaluate.guard_result import GuardEvaluation, plain_budget
from backcheck.workflows.evaluate.regressor import evaluate_regressor
from backcheck.workflows.evaluate.regressor_result import RegressorEvaluation
from backcheck.workflows.guard_choice import CLASSES, NUMBER, GuardChoice
from backcheck.workflows.inputs import guarded
from backcheck.workflows.labelled import Roles, labelled_rows
from backcheck.workflows.options import ModelOptions

Result = GuardEvaluation | RegressorEvaluation | DetectorEvaluation


def evaluate(
    table: Any,
    target: str | None = None,
    *,
    outliers: str | None = None,
    task: str | None = None,
    classifier: Any = None,
    regressor: Any = None,
    unfamiliar_rate: float | None = None,
    max_error: float | Mapping[Any, float] | None = None,
    max_missed: float | Mapping[Any, float] | None = None,
    costs: Any = None,
    per_class: bool = False,
    coverage: float | None = None,
    max_width: float | None = None,
    folds: int = 5,
    groups: str | None = None,
    contamination: float | None = None,
    method: str = "auto",
    ignore: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    seed: int = 0,
    **reading: Any,
) -> Result:
    """Cross-validate a guard for the column `target`, or test a detector on known `outliers`.

    Parameters
    ----------
    task : "classification", "regression" or None
        Whether the target holds classes or a number. None goes by the other keywords, or the cells.
    classifier, unfamiliar_rate, max_error, max_missed, costs, per_class
        For the guard, as in `BackgroundCheck`.
    regressor, coverage, max_width
        For the guard of a number, as in `BackgroundCheckRegressor`.
    folds, groups : int, str
        How to split the rows. Those that share a value of the column `groups` stay together.
    contamination, method : float, str
        For the detector, as in `scan`. By default it flags the share that are known outliers.
    ignore, kinds, seed, **reading
        As in `scan`.
    """
    both: dict[str, Any] = {"unfamiliar_rate": unfamiliar_rate}
    of_classes = {"classifier": classifier, "max_error": max_error, "max_missed": max_missed}
    of_classes |= {"costs": costs, "per_class": per_class or None}
    of_number = {"regressor": regressor, "coverage": coverage, "max_width": max_width}
    model, options = ModelOptions(method, ignore, kinds, seed), ReadOptions(**reading)
    ignored = [ignore] if isinstance(ignore, str) else list(ignore or ())
    result: Result
    if target is not None and outliers is None:
        _only_with("outliers", contamination=contamination, method=method != "auto" or None)
        choice = GuardChoice(model, task, {None: both, CLASSES: of_classes, NUMBER: of_number})
        with _noted() as notices:
            result, settings = _of_guard(table, options, choice, Roles(target, groups), folds)
        notices[:0] = filter(None, [result._choice])
        given = (
            both
            | of_classes
            | {"classifier": None, "ignore": ignored or None, "kinds": kinds or None}
        )
        result = replace(result, _given={n: own for n, own in given.items() if own is not None})
    elif outliers is not None and target is None:
        _only_with("target", groups=groups, task=task, **both, **of_classes, **of_number)
        detector = model.detector(Cut(contamination=contamination), novelty=False)
        with _noted() as notices:
            engine = open_engine(table, options)
            result = evaluate_detector(engine, detector, outliers, contamination)
        share = None if contamination is None else float(contamination)
        settings = {"outliers": outliers, "method": method, "contamination": share}
    else:
        raise InputError("name one column: a target for a guard, or known outliers for a detector")
    settings |= {"ignore": ignored, "kinds": dict(kinds or {}), "seed": int(seed)}
    settings |= {name: value for name, value in reading.items() if value is not None}
    if options.query:  # which may name a remote table by its address
        settings["query"] = scrubbed(options.query)
    return guarded(replace(result, settings=settings, notices=notices), table, costs)


def _of_guard(
    table: Any, options: ReadOptions, choice: GuardChoice, roles: Roles, folds: int
) -> tuple[Result, dict[str, Any]]:
    """With the settings that it ran with, as plain values."""
    rows = labelled_rows(engine := open_engine(table, options), choice, MOST_ROWS, roles)
    guard, given = choice.guard(rows.task), choice.settings[rows.task]
    trying = evaluate_regressor if rows.task == NUMBER else evaluate_guard
    result, model = trying(engine, guard, rows, folds), given[guard._role]
    settings: dict[str, Any] = {
        "target": roles.target,
        guard._role: None if model is None else type(model).__name__,
    }
    if isinstance(result, GuardEvaluation):
        settings |= {"unfamiliar_rate": result.unfamiliar_rate, "max_error": None}
        settings |= {n: plain_budget(given[n]) for n in BUDGETS if given.get(n) is not None}
        settings |= {"per_class": True} if guard.per_class else {}
    else:
        settings |= {
            name: getattr(guard, name) for name in ("coverage", "max_width", "unfamiliar_rate")
        }
    result = replace(result, _choice=rows.choice)
    return result, settings | {"folds": result.folds, "groups": roles.groups}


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
