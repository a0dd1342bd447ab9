"""Rules, drafted or read, are tried on past batches if that is asked for, and then written."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

from backcheck.engines.choice import connected, open_engine
from backcheck.rules.cells import Cells
from backcheck.rules.export import dbt
from backcheck.rules.export.queries import name_parts, queries, script
from backcheck.rules.file import RulesFile, parse_rules
from backcheck.table.formats.options import ReadOptions
from backcheck.workflows.feed.cutting import require
from backcheck.workflows.options import ModelOptions, RunOptions
from backcheck.workflows.outputs import check_outputs
from backcheck.workflows.rules import files
from backcheck.workflows.rules.backtest import Replay, replayed
from backcheck.workflows.rules.drafting import drafted
from backcheck.workflows.rules.opened import BatchOptions, Opened


@dataclass(frozen=True)
class RulesOptions:
    rules: Path | None = None  # a file to take, in place of a draft
    backtest: bool = False
    batches: BatchOptions = field(default_factory=BatchOptions)
    export: Literal["sql", "dbt"] | None = None
    name: str | None = None  # of the table, in the export


class RulesResult(NamedTuple):
    file: RulesFile
    text: str | None  # the draft or its SQL, if either was asked for
    replay: Replay | None


def draft_rules(
    table: Any,
    out: Path | None = None,
    model: ModelOptions | None = None,
    reading: ReadOptions | None = None,
    scheduler: str | None = None,
) -> str:
    """The text of the file, which is also written to `out`."""
    return run_rules(table, out, RulesOptions(), model, reading, scheduler).file.text


def run_rules(
    table: Any,
    out: Path | None,
    options: RulesOptions,
    model: ModelOptions | None = None,
    reading: ReadOptions | None = None,
    scheduler: str | None = None,
) -> RulesResult:
    reading = reading or ReadOptions()
    _check(table, out, options)
    file = RunOptions(rules=options.rules).rules_file
    with connected(scheduler) as client:
        engine = open_engine(table, reading, client)
        opened = Opened.of(engine, model or ModelOptions(), options.batches)
        if options.backtest or options.batches.every:
            require(opened.cutting, engine.source.name)
        text = None if file else drafted(opened)
        file = file or parse_rules("the draft", text or "")
        replay = replayed(opened, file) if options.backtest else None
    if options.export:
        name = options.name or reading.from_table or _plain_name(engine.source.name)
        text = _exported(opened, file, options.export, name, out)
    if out and text:
        files.write_file(out, text)
    return RulesResult(file, text, replay)


def _check(table: Any, out: Path | None, options: RulesOptions) -> None:
    if options.export == "dbt":
        files.check_folder(out)
    else:
        check_outputs([out], [table, options.rules])
    if options.name is not None:
        (dbt.relation if options.export == "dbt" else name_parts)(options.name)


def _exported(table: Opened, file: RulesFile, form: str, name: str, out: Path | None) -> str | None:
    """The SQL. The tests of dbt go straight to their folder."""
    found = list(queries(file, Cells(table.sample, table.bound(file).digits)))
    if form == "sql":
        return script(found, name)
    assert out
    files.write_folder(out, dbt.tests(found, name), dbt.opening(name))
    return None


def _plain_name(source: str) -> str:
    """
    >>> _plain_name("data/Daily orders.csv.gz")
    'Daily_orders'
    """
    return re.sub(r"\W+", "_", PurePath(source).name.partition(".")[0]).strip("_") or "batch"
