"""`backcheck predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from click.exceptions import Exit

from backcheck.cli import budgets, messages, options, shell
from backcheck.cli.declaring import Option

if TYPE_CHECKING:
    from backcheck.workflows.decisions import Decisions

LABELS = 20  # about a screen; --json has the rest


def predict(
    model: options.Model,
    table: options.Table,
    reading: dict[str, Any],
    out: options.Out = None,
    cells: options.Cells = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write an HTML page of the findings, or of the new classes."),
    ] = None,
    json: options.Json = False,
    unfamiliar_rate: options.UnfamiliarRate = None,
    max_error: budgets.MaxError = None,
    max_missed: budgets.MaxMissed = None,
    costs: budgets.Costs = None,
    candidate_coverage: budgets.CandidateCoverage = None,
    coverage: budgets.Coverage = None,
    max_width: budgets.MaxWidth = None,
    new_classes: Annotated[
        bool, Option("--new-classes", help="Group the unfamiliar rows into candidate classes.")
    ] = False,
    summaries: options.Summaries = None,
    add: options.Add = False,
    accept_batch: options.AcceptBatch = False,
    accepted: options.Accepted = None,
    rules: options.Rules = None,
    by: options.By = None,
    time: options.Time = None,
    fail_on: options.FailOn = None,
    fail_on_findings: Annotated[
        bool,
        Option("--fail-on-findings", help="Exit with status 1 if a row is flagged or unfamiliar."),
    ] = False,
    id: options.Id = None,
    verbatim: options.Verbatim = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Take a table through a saved detector or guard."""
    from backcheck.cli import progress, terminal
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.feed.options import FeedOptions
    from backcheck.workflows.options import RunOptions
    from backcheck.workflows.outputs import Outputs
    from backcheck.workflows.predict import predict_table
    from backcheck.workflows.series import SeriesOptions

    prints_table = options.prints_table(json, out=out, cells=cells)
    outputs = Outputs(out, cells, report, verbatim)
    series = SeriesOptions.of(by, time)
    feed = FeedOptions(summaries, add, accept_batch)
    run = RunOptions(
        ReadOptions(**reading), outputs, scheduler, id, accepted, rules, series, feed=feed
    )
    budget = {"unfamiliar_rate": unfamiliar_rate, "candidate_coverage": candidate_coverage}
    budget |= budgets.given(max_error, max_missed, costs)
    budget |= {"coverage": coverage, "max_width": max_width}
    with progress.working():
        result, candidates = predict_table(model, table, run, budget, new_classes, bool(fail_on))
    if json:
        messages.show_json(
            result.to_dict() | ({"new_classes": candidates.to_dict()} if candidates else {})
        )
    elif not prints_table:
        _show(result, candidates)
        terminal.show_written(out, cells, report)
    is_found = (fail_on_findings and result.flagged) or (fail_on and result.holds(fail_on))
    if is_found and not accept_batch:
        raise Exit(shell.FOUND)


def _show(result: Any, candidates: Any) -> None:
    from backcheck.cli.findings import show_scan
    from backcheck.workflows.decisions import Decisions

    if isinstance(result, Decisions):
        _show_decisions(result)
    else:
        show_scan(result)
    if candidates:
        from backcheck.cli.new_classes import show_new_classes

        show_new_classes(candidates)


def _show_decisions(result: "Decisions") -> None:
    from backcheck.cli.terminal import grid, heading, plain, show

    rows, labels = result.rows, result.labels
    totals = [(status, count, f"{count / rows:.1%}") for status, count in result.totals.items()]
    show(plain(f"{result.name}: {rows:,} row{'s' * (rows != 1)}", "bold"))
    if labels is None:
        show(f"Each has a number, with an interval for a coverage of {result.coverage:.4g}.")
    show(grid(["status", "rows", "share"], totals, right=["rows", "share"]))
    if labels is None:
        return
    commonest = sorted(labels.rows(), key=lambda row: -sum(row[1:]))[:LABELS]
    aside = f"the commonest {LABELS}; --json lists them all" if len(labels) > LABELS else ""
    lines = [(str(label), *counts) for label, *counts in commonest]
    show(heading("By predicted label", aside), grid(labels.columns, lines, labels.columns[1:]))
