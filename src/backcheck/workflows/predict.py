"""Taking a file through a saved model, whichever kind it is."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from backcheck.detect.base import TableDetector
from backcheck.engines.choice import connected, open_engine
from backcheck.errors import InputError
from backcheck.store.models import load
from backcheck.table.sources.addresses import shown
from backcheck.workflows.decisions import decide_table
from backcheck.workflows.options import RunOptions
from backcheck.workflows.output_limits import check_output_limits
from backcheck.workflows.scan.command import fix_command
from backcheck.workflows.scan.job import judge
from backcheck.workflows.series import SeriesOptions


def predict_table(
    model_file: Path,
    table: str,
    run: RunOptions,
    budget: dict[str, Any],
    new_classes: bool,
    fails_on_cells: bool,
) -> tuple[Any, Any]:
    """A detector's summary or a guard's decisions, and any new classes that were asked for."""
    run.check(table, model_file)
    model = _usable(model_file, budget)
    is_detector = isinstance(model, TableDetector)
    if new_classes and (is_detector or run.scheduler):
        raise InputError("new classes are found with a guard, and without a scheduler")
    if not is_detector and run.outputs.report and not new_classes:
        raise InputError("a guard's report shows its new classes; ask for those too")
    if not is_detector and run.id_column is not None and not new_classes:
        raise InputError("an id column names a detector's findings, or the rows of new classes")
    if not is_detector and (run.outputs.cells or run.accepted or fails_on_cells):
        raise InputError(
            "suspect cells, their causes and their severity come from a detector, not a guard"
        )
    if not is_detector and (run.rules or run.series != SeriesOptions() or run.feed.summaries):
        raise InputError("rules and history give suspect cells, which come from a detector")
    with connected(run.scheduler) as client:
        engine = open_engine(table, run.reading, client, model.fitted_.schema)
        check_output_limits(
            engine, run.outputs if is_detector else replace(run.outputs, report=None)
        )
        if is_detector:
            run.series.override(model, engine)
            command = fix_command(table, None, model, run)
            return judge(engine, model, run, None, shown(model_file), command)._summary, None
        if not new_classes:
            return decide_table(engine, model, run.outputs), None
        from backcheck.workflows.new_classes.job import decide_and_group

        decisions, candidates = decide_and_group(engine, model, run.outputs, run.id_column)
    if run.outputs.report:
        candidates.to_html(run.outputs.report)
    return decisions, candidates


def _usable(path: Path, budget: dict[str, Any]) -> Any:
    model = load(path)
    if not isinstance(model, TableDetector) and not hasattr(model, "_judge"):
        raise InputError(f"{shown(path)} holds a {type(model).__name__}; use it from Python")
    if getattr(model, "_is_served", False):
        raise InputError(f"{shown(path)} needs the answers of a served model; use it from Python")
    given = {name: value for name, value in budget.items() if value is not None}
    return model.with_budget(**given) if given else model
