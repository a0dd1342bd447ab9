"""`backcheck rules`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from backcheck.cli import options


def rules(
    table: options.Table,
    reading: dict[str, Any],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The file to write. Without it, they are printed.")
    ] = None,
    ignore: options.Ignore = None,
    kind: options.Kinds = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Draft rules from a table, for `--rules` to hold later ones to."""
    import tomllib

    from backcheck.cli import progress, terminal
    from backcheck.report.wording import counted
    from backcheck.table.formats.options import ReadOptions
    from backcheck.workflows.options import ModelOptions
    from backcheck.workflows.rules import draft_rules

    out = None if options.prints_table(False, out=out) else out
    model = ModelOptions("auto", ignore or (), options.parse_kinds(kind), seed)
    with progress.working():
        text = draft_rules(table, out, model, ReadOptions(**reading), scheduler)
    if out is None:
        sys.stdout.buffer.write(text.encode())
        return
    count = sum(map(len, tomllib.loads(text).values()))
    terminal.show(
        terminal.plain(f"{counted(count, 'rule')} drafted; read them before you rely on them")
    )
    terminal.show_written(out)
