"""Trying a file's rules on each of a table's batches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backcheck.errors import InputError
from backcheck.evidence.protocols import Places
from backcheck.feeds.periods import NAMED
from backcheck.rules.backtest import Backtest, Stretch, stretches
from backcheck.rules.check import Rules
from backcheck.rules.file import Rule, RulesFile
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.text import quoted
from backcheck.workflows.feed.cutting import Cutting, require
from backcheck.workflows.rules.opened import Opened


class Outcome(NamedTuple):
    rule: Rule
    failed: Sequence[str] | None  # the batches; None if it depends on when the rule is run
    broken: int = 0  # rows


class Replay(NamedTuple):
    batches: Sequence[str]
    cut: str  # what one batch is
    left_out: int  # rows that are in none
    outcomes: Sequence[Outcome]

    @property
    def failed(self) -> list[str]:
        """The batches that would have had an error."""
        errors = (one for one in self.outcomes if one.rule.severity == "error")
        failed = {batch for one in errors for batch in one.failed or ()}
        return [batch for batch in self.batches if batch in failed]


def replayed(table: Opened, file: RulesFile) -> Replay:
    engine, cutting = table.engine, require(table.cutting, table.engine.source.name)
    table.bound(file)  # for the faults of the rules that are not tried
    timeless = [rule for rule in file.rules if not _reads_clock(rule)]
    rules = table.bound(replace(file, rules=timeless))
    held = map(engine.hold, (table.schema, rules, cutting))
    shares = engine.fetch(engine.each("Trying rules", _try, *held))
    past = Backtest.of(rules, (one for share in shares for one in share))
    if not past.batches:
        raise InputError(f"{quoted(engine.source.name)} holds no whole batch; try a shorter period")
    names = list(map(cutting.name, past.batches))
    tried = (
        Outcome(rule, [names[at] for at in np.flatnonzero(failed)], int(broken.sum()))
        for rule, failed, broken in zip(timeless, past.failed, past.broken, strict=True)
    )
    outcomes = [Outcome(rule, None) if _reads_clock(rule) else next(tried) for rule in file.rules]
    period = period_name(cutting)
    cut = f"one {period} of {cutting.time.name}" if period and cutting.time else "one file"
    left_out = table.schema.rows - int(past.sizes.sum())
    return Replay(names, cut, left_out, outcomes)


def period_name(cutting: Cutting) -> str | None:
    return next((name for name, period in NAMED.items() if period == cutting.period), None)


def _reads_clock(rule: Rule) -> bool:
    return rule.condition is not None and rule.condition.reads_clock


def _try(batches: Iterable[Batch], schema: Schema, rules: Rules, cutting: Cutting) -> list[Stretch]:
    found: list[Stretch] = []
    for batch in batches:
        parts, places = list(cutting.parts(batch)), Places(0, batch.line_numbers, "")
        breaches = rules.breaches(
            schema.encode(batch.for_model), places, [rows for _, rows in parts]
        )
        found += stretches(rules, breaches, parts)
    return found
