"""`backcheck scan`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from backcheck.cli import options, shell


def scan(
    table: options.Table,
    reading: dict[str, Any],
    out: options.Out = None,
    report: options.Report = None,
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
    accepted: Annotated[
        Path | None, Option(metavar="FILE", help="Causes to count and leave out, one a line.")
    ] = None,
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
    """Rank a table's odd rows, flag those that stand out, and say why."""
    from backcheck.cli import progress, terminal
    from backcheck.cli.findings import show_columns, show_scan
    from backcheck.workflows.scan.job import run_scan

    prints_rows = options.prints_rows(out, json)
    with progress.working():
        found = run_scan(
            table,
            top=top,
            contamination=contamination,
            reference=reference,
            unfamiliar_rate=unfamiliar_rate,
            fdr=fdr,
            accepted=accepted,
            method=method,
            ignore=ignore or (),
            kinds=options.parse_kinds(kind),
            id=id,
            seed=seed,
            out=out,
            verbatim=verbatim,
            report=report,
            scheduler=scheduler,
            keeps_rows=False,
            **reading,
        )
    if json:
        terminal.show_json(found.to_dict())
    elif not prints_rows:
        show_columns(found._columns.to_dicts())
        show_scan(found)
        terminal.show_written(out, report)
    if fail_on_findings and found._flagged:
        raise Exit(shell.FOUND)
