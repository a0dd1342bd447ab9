"""`backcheck drift`."""

from typing import TYPE_CHECKING, Annotated, Any

from click.exceptions import Exit

from backcheck.cli import messages, shell
from backcheck.cli.declaring import Option
from backcheck.cli.options import Json, Model, Report, Table

if TYPE_CHECKING:
    from backcheck.workflows.drift.result import DriftResult

LINES = 20  # about a screen; --json has the rest


def drift(
    model: Model,
    table: Table,
    reading: dict[str, Any],
    tolerance: Annotated[
        float, Option(metavar="SHARE", help="The share of a column's rows that may move.")
    ] = 0.1,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Do not compare a column. Repeatable.")
    ] = None,
    earlier: Annotated[
        str | None,
        Option(
            metavar="BATCHES", help="Allow for how these varied: a folder, a table or summaries."
        ),
    ] = None,
    fail_on_drift: Annotated[
        bool, Option("--fail-on-drift", help="Exit with status 1 on drift.")
    ] = False,
    report: Report = None,
    json: Json = False,
) -> None:
    """Compare a table with the rows that a model was fitted on."""
    from backcheck.cli import progress
    from backcheck.workflows.drift import job
    from backcheck.workflows.outputs import check_outputs

    check_outputs([report], [model, table, earlier])
    with progress.working():
        result = job.drift(
            model, table, tolerance=tolerance, ignore=ignore or (), earlier=earlier, **reading
        )
        if report:
            result.to_html(report)
    if json:
        messages.show_json(result.to_dict())
    else:
        _show(result)
    if fail_on_drift and result.drifted:
        raise Exit(shell.FOUND)


def _show(result: "DriftResult") -> None:
    from backcheck.cli.terminal import grid, heading, plain, show
    from backcheck.report.wording import percent, shortened, signed

    show(plain(result._headline, "bold"), result._summary)
    if result.estimated_error is not None:
        show(plain(result.assumes, "dim"))
    moved = result.columns.filter("drifted")
    columns = (moved if len(moved) else result.columns.head(3)).head(LINES)
    if len(columns):
        title = "Columns that moved" if len(moved) else "Largest changes"
        figures = ["distance", "limit", "shift"]
        rows = [
            (shortened(name), _figure(distance), _figure(limit), signed(shift), change)
            for name, _, _, distance, limit, shift, change in columns.rows()
        ]
        show(heading(title, _cut(len(moved))), grid(["column", *figures, "change"], rows, figures))
    if len(result.levels):
        levels = [
            (shortened(name), change, percent(fitted), percent(batch), shortened(level, 60))
            for name, level, change, fitted, batch in result.levels.head(LINES).rows()
        ]
        show(
            heading("Levels that came or went", _cut(len(result.levels))),
            grid(["column", "change", "was", "now", "level"], levels, ["was", "now"]),
        )


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _cut(count: int) -> str:
    return f"the first {LINES} of {count:,}; --json has them all" if count > LINES else ""
