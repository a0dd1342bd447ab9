"""`backcheck fit`."""

from pathlib import Path
from typing import Annotated, Any

from backcheck.cli import budgets, options
from backcheck.cli.declaring import Option
from backcheck.errors import InputError


def fit(
    table: options.Table,
    reading: dict[str, Any],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Fit a guard that predicts this column.")
    ] = None,
    novelty: Annotated[
        bool, Option("--novelty", help="For a detector: the rows are trusted, so give p-values.")
    ] = False,
    contamination: options.Contamination = None,
    method: options.Method = "auto",
    unfamiliar_rate: options.UnfamiliarRate = None,
    max_error: budgets.MaxError = None,
    max_missed: budgets.MaxMissed = None,
    costs: budgets.Costs = None,
    candidate_coverage: budgets.CandidateCoverage = None,
    min_probability: Annotated[
        float | None, Option(metavar="P", help="The least probability that a guard accepts.")
    ] = None,
    per_class: budgets.PerClass = False,
    task: budgets.Task = None,
    coverage: budgets.Coverage = None,
    max_width: budgets.MaxWidth = None,
    groups: Annotated[
        str | None,
        Option(metavar="COLUMN", help="For a guard: hold out rows that share this together."),
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="COLUMN", help="For a guard: what each row counts for.")
    ] = None,
    by: options.By = None,
    time: options.Time = None,
    ignore: options.Ignore = None,
    kind: options.Kinds = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit and save a detector, or with --target a guard."""
    from backcheck.cli import progress
    from backcheck.cli.info import info
    from backcheck.detect.cuts import Cut
    from backcheck.engines.choice import connected, open_engine
    from backcheck.store.models import save
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.fit import cut_detector, fit_detector, fit_guard
    from backcheck.workflows.options import ModelOptions
    from backcheck.workflows.outputs import check_outputs
    from backcheck.workflows.series import SeriesOptions

    wanted = ModelOptions(method, ignore or (), options.parse_kinds(kind), seed)
    for_guard = budgets.given(max_error, max_missed, costs) | {"per_class": per_class or None}
    for_guard |= {"min_probability": min_probability, "candidate_coverage": candidate_coverage}
    for_number = {"coverage": coverage, "max_width": max_width}
    if target is None:
        others = {"task": task, "groups": groups, "weights": weights}
        options.refuse("needs --target", **for_guard, **for_number, **others)
        if not novelty:
            options.refuse("needs --novelty or --target", unfamiliar_rate=unfamiliar_rate)
        cut = Cut(contamination=contamination, unfamiliar_rate=unfamiliar_rate)
        model = wanted.detector(cut, novelty=novelty)
    else:
        from backcheck.workflows.guard_choice import CLASSES, NUMBER, GuardChoice
        from backcheck.workflows.labelled import Roles

        for_detector: dict[str, Any] = {
            "novelty": novelty or None,
            "method": None if method == "auto" else method,
        }
        for_detector |= {"by": by or None, "time": time}
        options.refuse("does not go with --target", contamination=contamination, **for_detector)
        both = {"unfamiliar_rate": unfamiliar_rate}
        choice = GuardChoice(wanted, task, {None: both, CLASSES: for_guard, NUMBER: for_number})
    if out.is_char_device() or out.is_fifo():
        raise InputError("a model is written to a file, not to a stream")
    check_outputs([out], [table, costs])
    with progress.working(), connected(scheduler) as client:
        engine = open_engine(table, ReadOptions(**reading), client)
        if target is None:
            fit_detector(engine, model, SeriesOptions.of(by, time))
            cut_detector(engine, model)
        else:
            model = fit_guard(engine, choice, Roles(target, groups, weights))
        save(model, out)
    info(out, json)
