"""`backcheck evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

from backcheck.cli import budgets, messages
from backcheck.cli.declaring import Option
from backcheck.cli.options import (
    Contamination,
    Ignore,
    Json,
    Kinds,
    Method,
    Report,
    Seed,
    Table,
    UnfamiliarRate,
    parse_kinds,
)

if TYPE_CHECKING:
    from backcheck.workflows.evaluate.detector import DetectorEvaluation
    from backcheck.workflows.evaluate.guard_result import GuardEvaluation
    from backcheck.workflows.evaluate.regressor_result import RegressorEvaluation

LINES = 30  # about a screen; --json has the rest
GROUPS = 8
DOUBTED = 5  # enough to judge whether the rest are worth reading


def evaluate(
    table: Table,
    reading: dict[str, Any],
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Cross-validate a guard for this column.")
    ] = None,
    outliers: Annotated[
        str | None, Option(metavar="COLUMN", help="Test a detector on the rows marked here.")
    ] = None,
    unfamiliar_rate: UnfamiliarRate = None,
    max_error: budgets.MaxError = None,
    max_missed: budgets.MaxMissed = None,
    costs: budgets.Costs = None,
    per_class: budgets.PerClass = False,
    task: budgets.Task = None,
    coverage: budgets.Coverage = None,
    max_width: budgets.MaxWidth = None,
    folds: Annotated[int, Option(metavar="N", help="Folds of cross-validation.")] = 5,
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="Keep rows that share this column in one fold.")
    ] = None,
    contamination: Contamination = None,
    method: Method = "auto",
    ignore: Ignore = None,
    kind: Kinds = None,
    seed: Seed = 0,
    report: Report = None,
    json: Json = False,
) -> None:
    """Measure how well a guard, or a detector, does on a labelled table."""
    from backcheck.cli import progress, terminal
    from backcheck.workflows.evaluate import job
    from backcheck.workflows.evaluate.guard_result import GuardEvaluation
    from backcheck.workflows.evaluate.regressor_result import RegressorEvaluation
    from backcheck.workflows.outputs import check_outputs

    check_outputs([report], [table, costs])
    with progress.working():
        result = job.evaluate(
            table,
            target,
            outliers=outliers,
            unfamiliar_rate=unfamiliar_rate,
            task=task,
            per_class=per_class,
            coverage=coverage,
            max_width=max_width,
            folds=folds,
            groups=groups,
            contamination=contamination,
            method=method,
            ignore=ignore or (),
            kinds=parse_kinds(kind),
            seed=seed,
            **budgets.given(max_error, max_missed, costs),
            **reading,
        )
        if report:
            result.to_html(report)
    if json:
        messages.show_json(result.to_dict())
        return
    terminal.show(terminal.plain(result._headline, "bold"), result._summary)
    terminal.show(terminal.plain(result._settings, "dim"))
    if result._choice:
        terminal.show(terminal.plain(f"{result._choice}.", "dim"))
    if isinstance(result, GuardEvaluation):
        _show_guard(result)
    elif isinstance(result, RegressorEvaluation):
        _show_regressor(result)
    else:
        _show_detector(result)


def _show_guard(result: "GuardEvaluation") -> None:
    from backcheck.cli.terminal import grid, heading, plain, show
    from backcheck.report.wording import percent

    def table(title: str, headers: list[str], rows: list[tuple[Any, ...]]) -> None:
        cut = f"the {LINES} largest of {len(rows):,}" if len(rows) > LINES else ""
        shown = [[*row[:2], *map(percent, row[2:])] for row in rows[:LINES]]
        show(heading(title, cut), grid(headers, shown, right=headers[1:]))

    table(
        "Each class",
        [name.replace("_", " ") for name in result.classes.columns],
        result.classes.rows(),
    )
    if len(result.left_out):
        headers = ["class", "rows", "unfamiliar", "turned away", "by a plain threshold"]
        table("When left out of training", headers, result.left_out[:, :5].rows())
    if len(result._advice.budgets):
        headers = ["max error", "answered", "error"]
        lines = [list(map(percent, row)) for row in result._advice.budgets.rows()]
        show(heading("Error budgets"), grid(headers, lines, right=headers))
    if len(doubted := result.mislabelled):
        first = doubted["line", "label", "suggestion"].head(DOUBTED).rows()
        aside = f"the first {len(first)} of {len(doubted):,}" * (len(doubted) > len(first))
        shown = [[str(cell) for cell in row] for row in first]
        show(
            heading("Labels to check", aside),
            grid([result.unit, "label", "suggestion"], shown, [result.unit]),
        )
    advice = result._advice
    show(heading("Suggested settings"))
    show(grid(["", ""], advice.changes) if advice.changes else f"  {advice.verdict}")
    if result._given or advice.groups:
        show(plain(f"  In all: {advice.options}"))


def _show_regressor(result: "RegressorEvaluation") -> None:
    from backcheck.cli.terminal import grid, heading, show
    from backcheck.report.wording import number, percent

    def table(title: str, aside: str, frame: Any) -> None:
        shown = dict.fromkeys(["coverage", "accepted"], percent) | {
            "short": {True: "short", False: ""}.get
        }
        lines = [
            [
                shown.get(name, number if isinstance(own, float) else lambda own: own)(own)
                for name, own in row.items()
            ]
            for row in frame.to_dicts()
        ]
        headers = [name.replace("_", " ").replace("short", "") for name in frame.columns]
        right = [
            name for name, kind in zip(headers, frame.dtypes, strict=True) if kind.is_numeric()
        ]
        if lines:
            show(heading(title, aside), grid(headers, lines, right))

    table("By predicted range", "", result.ranges)
    cut = f"the {GROUPS} least covered of {len(result.groups):,}" * (len(result.groups) > GROUPS)
    table("By group", cut, result.groups.head(GROUPS))
    table("Choosing a width", "for the rows that would be accepted", result.widths)


def _show_detector(result: "DetectorEvaluation") -> None:
    from backcheck.cli.terminal import grid, heading, show

    headers = ["member", "precision", "recall", "F1", "accuracy", "error", "AUROC", "AP"]
    rows = [
        [member, *(f"{figure:.3f}" for figure in figures)]
        for member, _, *figures in result.metrics.rows()
    ]
    show(heading("The detector and its members"), grid(headers, rows, right=headers[1:]))
