"""`backcheck scan`."""

from pathlib import Path
from typing import Annotated, Any

from click.exceptions import Exit

from backcheck.cli import messages, options, shell
from backcheck.cli.declaring import Option


def scan(
    table: options.Table,
    reading: dict[str, Any],
    out: options.Out = None,
    cells: options.Cells = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write an HTML page, or as .xlsx a marked workbook."),
    ] = None,
    json: options.Json = False,
    top: Annotated[int | None, Option(metavar="N", help="Flag the N oddest rows.")] = None,
    contamination: options.Contamination = None,
    reference: Annotated[
        str | None,
        Option(metavar="TRUSTED", help="Judge against these trusted rows, and give p-values."),
    ] = None,
    unfamiliar_rate: options.UnfamiliarRate = None,
    fdr: Annotated[
        float | None,
        Option(metavar="SHARE", help="The share of the flagged rows that may be ordinary."),
    ] = None,
    every: Annotated[
        str | None,
        Option(metavar="PERIOD", help="Cut the reference into batches: hour, day, week or month."),
    ] = None,
    summaries: options.Summaries = None,
    add: options.Add = False,
    accept_batch: options.AcceptBatch = False,
    accepted: options.Accepted = None,
    verdicts: options.Verdicts = None,
    rules: options.Rules = None,
    by: options.By = None,
    time: options.Time = None,
    fail_on: options.FailOn = None,
    fail_on_findings: Annotated[
        bool, Option("--fail-on-findings", help="Exit with status 1 if a row is flagged.")
    ] = False,
    method: options.Method = "auto",
    ignore: options.Ignore = None,
    kind: options.Kinds = None,
    id: options.Id = None,
    seed: options.Seed = 0,
    verbatim: options.Verbatim = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Find a table's wrong cells and odd rows, and say why."""
    from backcheck.cli import progress, terminal
    from backcheck.cli.findings import show_columns, show_scan
    from backcheck.detect.cuts import Cut
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.feed.options import FeedOptions
    from backcheck.workflows.options import ModelOptions, RunOptions
    from backcheck.workflows.outputs import Outputs
    from backcheck.workflows.scan.job import run_scan
    from backcheck.workflows.series import SeriesOptions

    prints_table = options.prints_table(json, out=out, cells=cells)
    model = ModelOptions(method, ignore or (), options.parse_kinds(kind), seed)
    cut = Cut(top, fdr, contamination, unfamiliar_rate)
    series = SeriesOptions.of(by, time)
    run = RunOptions(
        ReadOptions(**reading),
        Outputs(out, cells, report, verbatim),
        scheduler,
        id,
        accepted,
        rules,
        series,
        verdicts,
        FeedOptions(summaries, add, accept_batch, every),
    )
    with progress.working():
        found = run_scan(table, reference, model, cut, run)._summary
    if json:
        messages.show_json(found.to_dict())
    elif not prints_table:
        show_columns(found.columns.to_dicts())
        show_scan(found)
        terminal.show_written(out, cells, report)
    is_found = (fail_on_findings and found.flagged) or (fail_on and found.holds(fail_on))
    if is_found and not accept_batch:
        raise Exit(shell.FOUND)
