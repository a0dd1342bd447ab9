"""`backcheck fix`."""

from pathlib import Path
from typing import Annotated, Any

from backcheck.cli import messages, options
from backcheck.cli.declaring import Option
from backcheck.errors import InputError


def fix(
    table: options.Table,
    reading: dict[str, Any],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The mended copy: in the table's own format, or any of scan."),
    ] = None,
    diff: Annotated[
        bool, Option("--diff", help="Show what would change, and write nothing.")
    ] = False,
    suggested: Annotated[
        bool, Option("--suggested", help="Also apply the suggestions for errors.")
    ] = False,
    verdicts: options.Verdicts = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="The log of changes. By default, beside --out.")
    ] = None,
    verbatim: options.Verbatim = False,
    reference: Annotated[
        str | None, Option(metavar="TRUSTED", help="Learn what is right from these rows.")
    ] = None,
    accepted: options.Accepted = None,
    rules: options.Rules = None,
    by: options.By = None,
    time: options.Time = None,
    ignore: options.Ignore = None,
    kind: options.Kinds = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Write a copy of a table with the safe fixes and the confirmed ones, and a log."""
    from backcheck.cli import mending, progress, terminal
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.fix.job import Mending, run_fix
    from backcheck.workflows.fix.log import default_log
    from backcheck.workflows.options import ModelOptions, RunOptions
    from backcheck.workflows.series import SeriesOptions

    if diff:
        options.refuse("cannot go with --diff, which writes nothing", out=out, log=log)
    elif out is None:
        raise InputError("give --out FILE for a mended copy, or --diff to see what would change")
    prints_table = options.prints_table(False, out=out, log=log)
    if out and not log:
        log = default_log(out)
    model = ModelOptions("auto", ignore or (), options.parse_kinds(kind), seed)
    series = SeriesOptions.of(by, time)
    run = RunOptions(
        ReadOptions(**reading),
        scheduler=scheduler,
        accepted=accepted,
        rules=rules,
        series=series,
        verdicts=verdicts,
    )
    with progress.working():
        done = run_fix(
            table, reference, model, run, Mending(out, log, verbatim, suggested=suggested)
        )
    if prints_table:
        for line in mending.what_waits(done):
            messages.notice(line)
        return
    if diff:
        mending.show_diff(done)
    else:
        mending.show_summary(done)
        terminal.show_written(out, log)
    if waiting := mending.what_waits(done):
        terminal.show("", *waiting)
