"""`backcheck rules`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from backcheck.cli import options
from backcheck.cli.declaring import Option
from backcheck.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from backcheck.workflows.rules.backtest import Outcome, Replay

_NAMED_BATCHES = 5  # the latest of those that fail


def rules(
    table: options.Table,
    reading: dict[str, Any],
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="The file to write, or dbt's folder. Without it, it is printed."
        ),
    ] = None,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="Backtest or export these rules, and draft none.")
    ] = None,
    backtest: Annotated[
        bool, Option("--backtest", help="Say how often each rule would have failed past batches.")
    ] = False,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="The dates that cut it into batches, or none.")
    ] = None,
    every: Annotated[
        Literal["hour", "day", "week", "month"] | None, Option(help="The time that a batch covers.")
    ] = None,
    export: Annotated[
        Literal["sql", "dbt"] | None, Option(help="Write the rules as queries, or as dbt tests.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="What the export calls the table.")
    ] = None,
    ignore: options.Ignore = None,
    kind: options.Kinds = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Draft rules from a table, try them on its past batches, or export them."""
    from backcheck.cli import progress, terminal
    from backcheck.report.wording import counted
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.options import ModelOptions
    from backcheck.workflows.rules.job import RulesOptions, run_rules
    from backcheck.workflows.rules.opened import BatchOptions

    if not export:
        options.refuse("needs --export", name=name)
        if rules and not backtest:
            raise InputError("--rules needs --backtest or --export")
        if rules:
            options.refuse("needs --export, since --rules drafts nothing", out=out)
    out = None if options.prints_table(False, out=out) else out
    model = ModelOptions("auto", ignore or (), options.parse_kinds(kind), seed)
    asked = RulesOptions(rules, backtest, BatchOptions(time, every), export, name)
    with progress.working():
        file, text, replay = run_rules(table, out, asked, model, ReadOptions(**reading), scheduler)
    parts = _backtest(replay, is_draft=not rules) if replay else []
    if out is None and text:
        sys.stdout.buffer.write(text.encode())
        for part in parts:
            terminal.console(stderr=True).print(part)
        return
    terminal.show(*parts, *[""] * bool(parts and out))
    if out:
        count = counted(len({rule.name for rule in file.rules}), "rule")
        terminal.show(
            f"{count} exported" if rules else f"{count} drafted; read them before you rely on them"
        )
        terminal.show_written(out)


def _backtest(replay: "Replay", is_draft: bool) -> list["RenderableType"]:
    from backcheck.cli import terminal
    from backcheck.report.wording import counted

    names, batches = replay.batches, counted(len(replay.batches), "batch", "batches")
    worst_first = sorted(replay.outcomes, key=lambda one: -len(one.failed or ()))
    headers = ["failed", "rows", "last failed", "severity", "rule"]
    failed = replay.failed
    latest = ["…"] * (len(failed) > _NAMED_BATCHES) + failed[-_NAMED_BATCHES:]
    said = [f"{len(failed):,} of {batches} would have had an error"]
    said[0] += f": {', '.join(latest)}" if failed else "."
    if replay.left_out:
        rows = counted(replay.left_out, "row")
        said.append(f"Left out: {rows} with no date, or in no whole batch.")
    if is_draft:
        said.append("The rules were drafted from these batches, so new ones may fail more often.")
    return [
        terminal.plain(f"{batches}, each {replay.cut}, from {names[0]} to {names[-1]}", "bold"),
        "",
        terminal.grid(headers, map(_line, worst_first), right=["failed", "rows"]),
        "",
        *map(terminal.plain, said),
    ]


def _line(one: "Outcome") -> list[object]:
    rule = one.rule
    if one.failed is None:
        return [None, None, "not tried", rule.severity, f"{rule.title} (it reads the clock)"]
    latest = one.failed[-1] if one.failed else None
    return [len(one.failed), one.broken or None, latest, rule.severity, rule.title]
