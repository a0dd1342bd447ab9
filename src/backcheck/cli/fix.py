"""`backcheck fix`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from backcheck.cli import options

if TYPE_CHECKING:
    from backcheck.workflows.fix.job import Mended

COLUMNS = 20  # about a screen; the log has the rest


def fix(
    table: options.Table,
    reading: dict[str, Any],
    out: Annotated[
        Path, Option(metavar="FILE", help="The mended table to write, in any format of scan.")
    ],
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
    from backcheck.cli import progress, terminal
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.fix.job import Mending, log_beside, run_fix
    from backcheck.workflows.options import ModelOptions, RunOptions
    from backcheck.workflows.series import SeriesOptions

    prints_table = options.prints_table(False, out=out, log=log)
    if log is None and str(out) != "-" and not (out.is_char_device() or out.is_fifo()):
        log = log_beside(out)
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
        done = run_fix(table, reference, model, run, Mending(out, log, verbatim))
    if not prints_table:
        _show(done)
        terminal.show_written(out, log)


def _show(done: "Mended") -> None:
    import polars as pl

    from backcheck.cli.terminal import grid, plain, show
    from backcheck.report.wording import clipped, counted

    dropped = done.log.filter(pl.col("column").is_null())["row"]
    cells = done.log.filter(~pl.col("row").is_in(dropped.implode()))
    said = (
        f"{counted(len(cells), 'cell')} changed"
        + f", {counted(len(dropped), 'repeated row')} dropped" * bool(len(dropped))
    )
    show(plain(f"{done.found.name}: {said}", "bold"))
    by_column = cells.group_by("column", maintain_order=True).agg(pl.len(), pl.first("old", "new"))
    lines = [
        (count, clipped(name), clipped(old), clipped(new))
        for name, count, old, new in by_column.sort("len", descending=True, maintain_order=True)
        .head(COLUMNS)
        .rows()
    ]
    if lines:
        show(grid(["cells", "column", "such as", "is now"], lines, right=["cells"]))
    if (left := done.found.errors - len(cells) - len(dropped)) > 0:
        show(plain(f"With no safe fix: {counted(left, 'error')}. Review them with scan --report."))
