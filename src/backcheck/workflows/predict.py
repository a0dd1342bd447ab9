"""Taking a file through a saved model, whichever kind it is."""

from pathlib import Path
from typing import Any

from backcheck.detect.base import TableDetector
from backcheck.errors import InputError
from backcheck.store.models import load
from backcheck.table.options import ReadOptions
from backcheck.workflows.decisions import Decisions, decide_table
from backcheck.workflows.outputs import check_outputs
from backcheck.workflows.passes import connected, open_passes
from backcheck.workflows.scan.judging import judge
from backcheck.workflows.scan.result import ScanResult
from backcheck.workflows.scan.verdicts import Cut


def predict_table(
    model_file: Path,
    table: str,
    options: ReadOptions,
    *,
    budget: dict[str, float | None],
    new_classes: bool,
    id_column: str | None,
    out: Path | None,
    verbatim: bool,
    report: Path | None,
    scheduler: str | None,
) -> tuple[ScanResult | Decisions, Any]:
    """The result, and the candidates for new classes if they were asked for."""
    check_outputs([report], [model_file, table], rows=out, on_cluster=scheduler is not None)
    model = _usable(model_file, budget)
    is_detector = isinstance(model, TableDetector)
    if new_classes and (is_detector or scheduler):
        raise InputError("new classes are found with a guard, and without a scheduler")
    if not is_detector and report and not new_classes:
        raise InputError("a guard's report shows its new classes; ask for those too")
    if not is_detector and id_column is not None:
        raise InputError("an id column is for a detector's findings; a guard lists no rows")
    with connected(scheduler) as client:
        passes = open_passes(table, options, client, model.fitted_.schema)
        if is_detector:
            found = judge(passes, model, Cut(), id_column=id_column, out=out, verbatim=verbatim)
            if report:
                found.to_html(report)
            return found, None
        if not new_classes:
            return decide_table(passes, model, out, verbatim), None
        from backcheck.workflows.new_classes.job import Gathering

        gathering = Gathering(model)
        decisions = decide_table(passes, model, out, verbatim, gathering.add)
    candidates = gathering.result(decisions.name)
    if report:
        candidates.to_html(report)
    return decisions, candidates


def _usable(path: Path, budget: dict[str, float | None]) -> Any:
    model = load(path)
    if not isinstance(model, TableDetector) and not hasattr(model, "_judge"):
        raise InputError(f"{path} holds a {type(model).__name__}; use it from Python")
    if getattr(model.fitted_, "classifier", None) == "precomputed":
        raise InputError(f"{path} needs the probabilities of a served model; use it from Python")
    given = {name: value for name, value in budget.items() if value is not None}
    return model.with_budget(**given) if given else model
