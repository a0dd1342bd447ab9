"""`evaluate`: read a labelled table, then try a guard or a detector on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from backcheck.detect.cuts import Cut
from backcheck.engines.choice import open_engine
from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.workflows.evaluate.detector import DetectorEvaluation, evaluate_detector
from backcheck.workflows.evaluate.guard import evaluate_guard
from backcheck.workflows.evaluate.guard_result import GuardEvaluation
from backcheck.workflows.options import ModelOptions


def evaluate(
    table: Any,
    target: str | None = None,
    *,
    outliers: str | None = None,
    classifier: Any = None,
    unfamiliar_rate: float | None = None,
    max_error: float | None = None,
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
    classifier, unfamiliar_rate, max_error
        For the guard, as in `BackgroundCheck`.
    folds, groups : int, str
        How to split the rows. Those that share a value of the column `groups` stay together.
    contamination, method : float, str
        For the detector, as in `scan`. By default it flags the share that are known outliers.
    ignore, kinds, seed, **reading
        As in `scan`.
    """
    budgets = {"classifier": classifier, "unfamiliar_rate": unfamiliar_rate, "max_error": max_error}
    model, options = ModelOptions(method, ignore, kinds, seed), ReadOptions(**reading)
    if target is not None and outliers is None:
        _only_with("outliers", contamination=contamination, method=method != "auto" or None)
        guard = model.guard(**budgets)
        return evaluate_guard(open_engine(table, options), guard, target, folds, groups)
    if outliers is not None and target is None:
        _only_with("target", groups=groups, **budgets)
        detector = model.detector(Cut(contamination=contamination), novelty=False)
        return evaluate_detector(open_engine(table, options), detector, outliers, contamination)
    raise InputError("name one column: a target for a guard, or known outliers for a detector")


def _only_with(mode: str, **settings: Any) -> None:
    for name, value in settings.items():
        if value is not None:
            raise InputError(f"{name} is only for an evaluation with {mode}")
