"""`backcheck fit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from backcheck.cli import options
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
    max_error: options.MaxError = None,
    min_probability: Annotated[
        float | None, Option(metavar="P", help="The least probability that a guard accepts.")
    ] = None,
    per_class: Annotated[
        bool, Option("--per-class", help="Hold a guard's unfamiliar rate within each class.")
    ] = False,
    groups: Annotated[
        str | None,
        Option(metavar="COLUMN", help="For a guard: hold out rows that share this together."),
    ] = None,
    ignore: options.Ignore = None,
    kind: options.Kinds = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit and save a detector, or with --target a guard."""
    from backcheck.cli import progress
    from backcheck.cli.info import info
    from backcheck.store.models import save
    from backcheck.table.options import ReadOptions
    from backcheck.workflows.fit import fit_detector, fit_guard, new_guard
    from backcheck.workflows.learning import new_detector
    from backcheck.workflows.outputs import check_outputs
    from backcheck.workflows.passes import connected, open_passes

    settings: dict[str, Any] = {"unfamiliar_rate": unfamiliar_rate, "seed": seed}
    settings |= {"ignore": tuple(ignore or ()), "kinds": options.parse_kinds(kind)}
    for_guard: dict[str, Any] = {"max_error": max_error, "min_probability": min_probability}
    for_guard |= {"per_class": per_class or None}
    if target is None:
        options.refuse("needs --target", **for_guard, groups=groups)
        if not novelty:
            options.refuse("needs --novelty or --target", unfamiliar_rate=unfamiliar_rate)
        model = new_detector(method, novelty=novelty, contamination=contamination, **settings)
    else:
        for_detector = {"novelty": novelty or None, "method": None if method == "auto" else method}
        options.refuse("does not go with --target", contamination=contamination, **for_detector)
        model = new_guard(**settings, **for_guard)
    if out.is_char_device() or out.is_fifo():
        raise InputError("a model is written to a file, not to a stream")
    check_outputs([out], [table])
    with progress.working(), connected(scheduler) as client:
        passes = open_passes(table, ReadOptions(**reading), client)
        if target is None:
            save(fit_detector(passes, model), out)
        else:
            save(fit_guard(passes, model, target, groups), out)
    info(out, json)
