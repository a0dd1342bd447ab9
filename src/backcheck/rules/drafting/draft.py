"""A draft: the proposals, tried on the whole table, and written as a file that reads back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
from backcheck.rules.backtest import Backtest, Parts, Stretch, stretches
from backcheck.rules.check import Breaches, Rules
from backcheck.rules.conditions import parse_condition
from backcheck.rules.drafting import ranges, relations, sizes, texts
from backcheck.rules.drafting.evidence import FILLED, Evidence, Proposal, wrong_cells
from backcheck.rules.drafting.record import Record, held
from backcheck.rules.drafting.sizes import Batching
from backcheck.rules.evaluation import Test
from backcheck.rules.file import Rule, filled
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.text import printable

_PROPOSERS = [ranges.ranges, texts.levels, texts.shapes, texts.required]
_PROPOSERS += [relations.sums, relations.orders, relations.dependencies, relations.keys]
_OF_LIMITS = [ranges.ranges, texts.levels]  # these take their limits from the very rows they pass
_SELDOM = 0.001  # of the rows; a rule that so few break for no known reason is kept as odd
_OPENING = """\
# Drafted by `backcheck rules` from {rows:,} rows. Edit or delete any rule.
# A condition is SQL on the cells as written. A breach is an error unless the rule says odd.
"""


class Past(NamedTuple):
    """What is known of a table that is cut into batches."""

    batching: Batching
    earlier: Evidence | None  # of the batches that forerunners are drafted from
    latest: Evidence | None  # of the last, if a key need only hold within a batch


class Tried(NamedTuple):
    """On some rows."""

    breaches: Breaches
    explained: Counter[int]  # by rule: the breaches in rows that a check finds an error in
    stretches: list[Stretch]
    of_forerunners: list[Stretch]


@dataclass(frozen=True)
class Draft:
    proposals: Sequence[Proposal]
    rules: Rules
    checks: Checks
    scale: float  # rows of the table for each that the proposals come from
    forerunners: Rules
    batching: Batching | None

    @classmethod
    def of(cls, evidence: Evidence, past: Past | None = None) -> "Draft":
        made = [one for propose in _PROPOSERS for one in propose(evidence)]
        if past and past.latest:
            made += [one._replace(slips=0) for one in relations.keys(past.latest)]
        earlier = past and past.earlier
        forerunners = [one for propose in _OF_LIMITS for one in propose(earlier)] if earlier else []
        return cls(
            *_usable(made, evidence),
            evidence.checks,
            evidence.table.fitted_rows / len(evidence.table),
            _usable(forerunners, evidence)[1],
            past.batching if past else None,
        )

    def tried(self, table: EncodedTable, places: Places, parts: Parts = ()) -> Tried:
        rows_of = [rows for _, rows in parts]
        breaches, earlier = (
            one.breaches(table, places, rows_of) for one in (self.rules, self.forerunners)
        )
        wrong, explained = wrong_cells(self.checks, table), Counter[int]()
        for (at,), own in breaches.cells.group_by("rule"):
            rows = own["row"].to_numpy() - places.first_row
            marks = [wrong[column][rows] for column in self.rules.rules[at].columns]
            explained[at] = int(np.any(marks, axis=0).sum())
        return Tried(
            breaches,
            explained,
            list(stretches(self.rules, breaches, parts)),
            list(stretches(self.forerunners, earlier, parts)),
        )

    def written(self, trials: Sequence[Tried], rows: int) -> str:
        entries: dict[str, dict[str, Proposal]] = {"rules": {}, "unique": {}, "filled": {}}
        past = Backtest.of(self.rules, (one for trial in trials for one in trial.stretches))
        if self.batching and (count := sizes.row_count(past.sizes, self.batching)):
            entries["rules"][count.name] = count
        worst: dict[str, int] = {}
        for rule, one, broken, failed in self._borne_out(trials, rows, past):
            name, own = rule.name, entries[rule.section]
            if rule.section == "filled":
                if (name := _filled_name(one)) in own:  # their comment is that of the weakest
                    weakest = own[name] if worst[name] > failed else one
                    one = weakest._replace(says=(*own[name].says, *one.says))
                worst[name] = max(failed, worst.get(name, 0))
            elif broken:
                one = one._replace(evidence=f"{one.evidence}; broken by {words.rows(broken)} here")
            own[name] = one
        return _OPENING.format(rows=rows) + "".join(
            f"\n[{section}]\n" + "".join(_entry(name, one) for name, one in own.items())
            for section, own in entries.items()
            if own or section == "rules"
        )

    def _borne_out(
        self, trials: Sequence[Tried], rows: int, past: Backtest
    ) -> Iterator[tuple[Rule, Proposal, int, int]]:
        """With the rows that break each, and the batches that it fails."""
        explained = sum((trial.explained for trial in trials), Counter[int]())
        counts = Counter(chain.from_iterable(one.breaches.cells["rule"] for one in trials))
        earlier = Backtest.of(self.forerunners, (s for one in trials for s in one.of_forerunners))
        names = [rule.name for rule in self.forerunners.rules]
        of_forerunners = dict(zip(names, earlier.broken, strict=True))
        for at, (rule, one) in enumerate(zip(self.rules.rules, self.proposals, strict=True)):
            broken, by_batch = counts[at], past.broken[at]
            if not rule.condition and self.batching and not self.batching.period:
                broken = int(by_batch.sum())
            elif not rule.condition:  # a table that is cut by time may also be scanned whole
                hashes = whole([trial.breaches.keys for trial in trials], rule.name)
                broken = len(keys.repeated(hashes)[0])
            kept = self._on_whole(one, broken - explained[at], rows)
            if not self.batching:
                yield from [(rule, kept, broken, 0)] if kept else ()
            elif kept or rule.condition:  # what often repeats is no key, not even mostly
                own = Record(past.sizes, by_batch, of_forerunners.get(rule.name))
                if found := held(rule, one, kept, own):
                    yield rule, found[0], broken, found[1]

    def _on_whole(self, one: Proposal, unexplained: int, rows: int) -> Proposal | None:
        if unexplained <= one.slips * self.scale:
            return one
        return one._replace(severity="odd") if unexplained <= _SELDOM * rows else None


def _usable(proposals: Iterable[Proposal], evidence: Evidence) -> tuple[list[Proposal], Rules]:
    kinds = {column.name: column.kind for column in evidence.table.columns}
    found: dict[tuple[str, ...], tuple[Proposal, Rule, Test | None]] = {}
    for one in proposals:
        with suppress(InputError):  # it is past the limits of a condition
            rule = _as_rule(one)
            test = rule.condition and Test.of(rule.condition, kinds, rule.is_loose)
            found.setdefault((rule.name, *rule.columns * (one.name == FILLED)), (one, rule, test))
    kept, rules, tests = zip(*found.values(), strict=True) if found else ((), (), ())
    return list(kept), Rules(rules, tests)


def _filled_name(one: Proposal) -> str:
    if one.mostly:
        return f"filled in {100 * one.mostly:g}% of rows"
    return FILLED if one.severity == "error" else "usually filled"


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
    fields += [f"mostly = {one.mostly}"] * bool(one.mostly)
    if fields:
        main = "must" if isinstance(one.says, str) else "columns"
        says = f"{{ {main} = {says}, {', '.join(fields)} }}"
    return f"# {printable(one.evidence)}\n{_value(name)} = {says}\n"


def _value(text: str) -> str:
    return tomli_w.dumps({"v": text}).removeprefix("v = ").removesuffix("\n")
