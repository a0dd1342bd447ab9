"""Applying a file's rules to the table in hand."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints
from backcheck.regularities.readings import cells_of
from backcheck.regularities.repeats import Hashed, whole
from backcheck.rules import findings, keys
from backcheck.rules.cells import Cells
from backcheck.rules.evaluation import Test, Totals
from backcheck.rules.file import Rule, RulesFile
from backcheck.table.names import check_known
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.columns import ignored_names
from backcheck.table.schema.encoded import EncodedTable

_FOUND = pl.Schema(
    {"rule": pl.Int32(), "row": pl.Int64()}
    | dict.fromkeys(["column", "value", "unread"], pl.String())
)


class Breaches(NamedTuple):
    """Of one batch."""

    keys: Hashed
    cells: pl.DataFrame  # rule, row, column, value unless it is ignored, and a type that it is not
    rows: int
    totals: Mapping[int, Sequence[Totals]]  # by rule on the whole batch
    ignored: Collection[str]


@dataclass(frozen=True)
class Rules:
    """A table check that is stated and not learned, so that no model holds it."""

    rules: Sequence[Rule]
    tests: Sequence[Test | None]
    file: RulesFile | None = None
    digits: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def bound(
        cls,
        file: RulesFile,
        names: Sequence[str],
        kinds: Mapping[str, str],
        digits: Mapping[str, int] | None = None,
    ) -> "Rules":
        """To a table with these columns. `digits` are its source's."""
        tests = []
        for rule in file.rules:
            with file.at(rule.section, rule.name):
                check_known(rule.columns, names)
                tests.append(rule.condition and Test.of(rule.condition, kinds, rule.is_loose))
        return cls(file.rules, tests, file, digits or {})

    def summarise(self, table: EncodedTable, places: Places) -> list[Breaches]:
        return [self.breaches(table, places, [np.arange(len(table))])]

    def breaches(self, table: EncodedTable, places: Places, parts: Sequence[Ints]) -> Breaches:
        """With the totals of each of these parts of its rows."""
        cells, hashes, found = Cells(table, self.digits), {}, [pl.DataFrame(schema=_FOUND)]
        ignored, totals = ignored_names(table.columns), dict[int, list[Totals]]()
        for at, (rule, test) in enumerate(zip(self.rules, self.tests, strict=True)):
            if not test:
                hashes[rule.name] = keys.hashed(cells, rule.columns, rule.is_loose)
                continue
            with self._at(rule):
                if not test.is_of_batch:
                    faults = list(test.faults(cells))
                else:
                    totals[at], faults = test.totals(cells, parts) if len(table) else ([], [])
            for stray, unread, rows in (one for one in faults if len(one[2])):
                column = stray if unread else rule.columns[0]
                values = texts_of(cells_of(table, column).gather(rows))
                values = values.clear(len(rows)) if column in ignored else values.fill_null("")
                own = {"rule": at, "row": rows + places.first_row, "column": column}
                found.append(pl.DataFrame(own | {"value": values, "unread": unread}).cast(_FOUND))
        return Breaches(Hashed(places, hashes), pl.concat(found), len(table), totals, ignored)

    def merge(self, summaries: Sequence[list[Breaches]]) -> list[Breaches]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Breaches]) -> Iterator[Suspects]:
        cells, hashed = pl.concat(one.cells for one in summary), [one.keys for one in summary]
        by_rule, rows = cells.partition_by("rule", as_dict=True), sum(one.rows for one in summary)
        ignored = summary[0].ignored
        for at, rule in enumerate(self.rules):
            if not rule.condition:
                repeats, originals = keys.repeated(whole(hashed, rule.name))
                broken = len(repeats)
                yield from findings.repeated(rule, hashed, repeats, originals)
            else:
                own = by_rule.get((at,), cells.clear())
                broken = own["row"].n_unique()
                yield from findings.broken(rule, own) if broken else ()
            if rule.mostly and not rule.tolerates(broken, rows):
                yield findings.too_often(rule, broken, rows, ignored)
            totals = [part for one in summary for part in one.totals.get(at, ())]
            if (said := self.of_batch(at, totals, ignored)) is not None:
                yield findings.of_batch(rule, said, ignored)

    def of_batch(
        self, at: int, totals: Sequence[Totals], ignored: Collection[str] = ()
    ) -> list[str] | None:
        """What the aggregates of a rule are, if they break it."""
        with self._at(self.rules[at]):
            return test.breach(totals, ignored) if totals and (test := self.tests[at]) else None

    def _at(self, rule: Rule) -> AbstractContextManager[None]:
        return self.file.at(rule.section, rule.name) if self.file else nullcontext()
