"""A draft: the proposals, tried on the whole table, and written as a file that reads back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import tomli_w

from backcheck import words
from backcheck.checks.learned import Checks
from backcheck.errors import InputError
from backcheck.evidence.protocols import Places
from backcheck.regularities.repeats import whole
from backcheck.rules import keys
from backcheck.rules.check import Breaches, Rules
from backcheck.rules.conditions import parse_condition
from backcheck.rules.drafting import ranges, relations, texts
from backcheck.rules.drafting.evidence import FILLED, Evidence, Proposal, wrong_cells
from backcheck.rules.evaluation import Test
from backcheck.rules.file import Rule, filled
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.text import printable

_PROPOSERS = [ranges.ranges, texts.levels, texts.shapes, texts.required]
_PROPOSERS += [relations.sums, relations.orders, relations.dependencies, relations.keys]
_SELDOM = 0.001  # of the rows; a rule that so few break for no known reason is kept as odd
_OPENING = """\
# Drafted by `backcheck rules` from {rows:,} rows. Edit or delete any rule.
# A condition is SQL on the cells as written. A breach is an error unless the rule says odd.
"""


class Tried(NamedTuple):
    """On some rows."""

    breaches: list[Breaches]
    explained: Counter[int]  # by rule: the breaches in rows that a check finds an error in


@dataclass(frozen=True)
class Draft:
    proposals: Sequence[Proposal]
    rules: Rules
    checks: Checks
    scale: float  # rows of the table for each that the proposals come from

    @classmethod
    def of(cls, evidence: Evidence) -> "Draft":
        kinds = {column.name: column.kind for column in evidence.table.columns}
        found: dict[tuple[str, ...], tuple[Proposal, Rule, Test | None]] = {}
        for one in chain.from_iterable(propose(evidence) for propose in _PROPOSERS):
            with suppress(InputError):  # it is past the limits of a condition
                rule = _as_rule(one)
                test = rule.condition and Test.of(rule.condition, kinds, rule.is_loose)
                found.setdefault(
                    (rule.name, *rule.columns * (one.name == FILLED)), (one, rule, test)
                )
        proposals, rules, tests = zip(*found.values(), strict=True) if found else ((), (), ())
        scale = evidence.table.fitted_rows / len(evidence.table)
        return cls(proposals, Rules(rules, tests), evidence.checks, scale)

    def tried(self, table: EncodedTable, places: Places) -> Tried:
        (breaches,), wrong = self.rules.summarise(table, places), wrong_cells(self.checks, table)
        explained: Counter[int] = Counter()
        for (at,), own in breaches.cells.group_by("rule"):
            rows = own["row"].to_numpy() - places.first_row
            marks = [wrong[column][rows] for column in self.rules.rules[at].columns]
            explained[at] = int(np.any(marks, axis=0).sum())
        return Tried([breaches], explained)

    def written(self, trials: Sequence[Tried], rows: int) -> str:
        entries: dict[str, dict[str, Proposal]] = {"rules": {}, "unique": {}, "filled": {}}
        for rule, one, broken in self._borne_out(trials, rows):
            name, own = rule.name, entries[rule.section]
            if rule.section == "filled":
                name = name if one.severity == "error" else "usually filled"
                one = one._replace(says=(*(own[name].says if name in own else ()), *one.says))
            elif broken:
                one = one._replace(evidence=f"{one.evidence}; broken by {words.rows(broken)} here")
            own[name] = one
        return _OPENING.format(rows=rows) + "".join(
            f"\n[{section}]\n" + "".join(_entry(name, one) for name, one in own.items())
            for section, own in entries.items()
            if own or section == "rules"
        )

    def _borne_out(
        self, trials: Sequence[Tried], rows: int
    ) -> Iterator[tuple[Rule, Proposal, int]]:
        batches = [one for trial in trials for one in trial.breaches]
        explained = sum((trial.explained for trial in trials), Counter[int]())
        counts = Counter(chain.from_iterable(one.cells["rule"] for one in batches))
        for at, (rule, one) in enumerate(zip(self.rules.rules, self.proposals, strict=True)):
            broken = counts[at]
            if not rule.condition:
                broken = len(keys.repeated(whole([batch.keys for batch in batches], rule.name))[0])
            if (unexplained := broken - explained[at]) <= one.slips * self.scale:
                yield rule, one, broken
            elif unexplained <= _SELDOM * rows:
                yield rule, one._replace(severity="odd"), broken


def _as_rule(one: Proposal) -> Rule:
    if isinstance(one.says, str):
        condition = parse_condition(one.says)
        return Rule("rules", printable(one.name), tuple(condition.columns), condition)
    if one.name == FILLED:
        return filled(FILLED, one.says[0])
    return Rule("unique", printable(one.name), one.says, None)


def _entry(name: str, one: Proposal) -> str:
    says = (
        _value(one.says) if isinstance(one.says, str) else f"[{', '.join(map(_value, one.says))}]"
    )
    fields = [f"column = {_value(one.blamed)}"] if one.blamed else []
    fields += ['severity = "odd"'] * (one.severity == "odd")
    if fields:
        main = "must" if isinstance(one.says, str) else "columns"
        says = f"{{ {main} = {says}, {', '.join(fields)} }}"
    return f"# {printable(one.evidence)}\n{_value(name)} = {says}\n"


def _value(text: str) -> str:
    return tomli_w.dumps({"v": text}).removeprefix("v = ").removesuffix("\n")
