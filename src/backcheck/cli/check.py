"""`backcheck check`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from click.exceptions import Exit

from backcheck.cli import messages, options, shell
from backcheck.cli.declaring import Argument, Option
from backcheck.errors import InputError

if TYPE_CHECKING:
    from backcheck.report.check import CheckSummary

Format = Literal["concise", "github", "sarif", "json"]


def check(
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH]...",
            help="Files, folders, quoted globs or databases. By default those of the settings, "
            "or all the tables below this folder.",
        ),
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="The settings, in place of the nearest.")
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Leave out what is recorded there.")
    ] = None,
    write_baseline: Annotated[
        bool, Option("--write-baseline", help="Record what is there, so that only new errors fail.")
    ] = False,
    cells: options.Cells = None,
    format: Annotated[Format, Option(help="How to print the errors.")] = "concise",
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write one HTML page for all the tables.")
    ] = None,
    fail_on: Annotated[
        Literal["error", "odd"], Option(help="With odd, print and fail on every suspect cell.")
    ] = "error",
    schema: Annotated[
        str | None, Option(metavar="NAME", help="Of a database, read only this schema.")
    ] = None,
    no_cache: Annotated[
        bool, Option(help="Check every file anew, and keep nothing for the next run.")
    ] = False,
    verbose: Annotated[
        bool, Option("--verbose", help="Also show the references, and notes on the reading.")
    ] = False,
) -> None:
    """Check any number of tables and the references between them, with a line for each error."""
    from backcheck.cli import progress
    from backcheck.workflows.check.job import CheckOptions, run_check

    prints_cells = options.prints_table(False, cells=cells)
    if prints_cells and format != "concise":
        raise InputError(
            f"--format {format} and --cells - both want standard output; give only one"
        )
    chosen = CheckOptions(config, baseline, write_baseline, (), schema, cells, report, not no_cache)
    with progress.working():
        summary, _ = run_check(paths or None, chosen)
    if not prints_cells:
        _print(summary, format, fail_on)
    _sum_up(summary, verbose, fail_on)
    if summary.unreadable:
        raise Exit(shell.BAD_INPUT)
    if len(summary.failing(fail_on)):
        raise Exit(shell.FOUND)


def _print(summary: "CheckSummary", format: Format, fail_on: str) -> None:
    from importlib.metadata import version

    from backcheck.report import annotations

    cells = summary.failing(fail_on)
    if format == "json":
        messages.show_json(summary.to_dict())
    elif format == "sarif":
        messages.show_json(annotations.sarif(summary, cells, version("backcheck")))
    elif format == "github":
        messages.show_lines(annotations.github_lines(summary, cells))
    else:
        messages.show_lines(annotations.concise_lines(cells))
    sys.stdout.flush()


def _sum_up(summary: "CheckSummary", verbose: bool, fail_on: str) -> None:
    """On standard error, so that standard output holds the mistakes and nothing else."""
    from backcheck.report.wording import counted

    for one in summary.references.iter_rows(named=True) if verbose else ():
        sides = f"{one['table']}: {one['column']} refers to {one['target']}: {one['target_column']}"
        messages.notice(f"{sides}, since {one['why']}")
    for notice in summary.notices if verbose else ():
        messages.notice(notice)
    for message in summary.unreadable.values():
        messages.complain(message)
    known, odd, notes = summary.total("known"), summary.total("odd"), len(summary.notices)
    said = [summary.headline]
    if summary.is_baseline_new:
        tables = counted(len(summary.tables), "table")
        said = [f"Wrote {summary.baseline}, with {counted(known, 'error')} of {tables}"]
    elif known:
        said.append(f"{known:,} in the baseline")
    said += [f"{odd:,} odd"] * (fail_on == "odd" and odd > 0)
    said += [f"{counted(notes, 'note')}, which --verbose shows"] * (notes > 0 and not verbose)
    messages.conclude("; ".join(said))
