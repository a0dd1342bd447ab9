"""Applying a file's rules to the table in hand."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import RULE, Suspects
from backcheck.regularities.readings import cells_of
from backcheck.regularities.repeats import Hashed, by_original, whole
from backcheck.rules import keys
from backcheck.rules.cells import Cells
from backcheck.rules.evaluation import Test
from backcheck.rules.file import Rule, RulesFile
from backcheck.table.names import check_known
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.columns import ignored_names
from backcheck.table.schema.encoded import EncodedTable

_QUOTED = 160  # characters of a condition
_MOST_SENTENCES = 10_000  # for one rule; with more, they are made without their values
_FOUND = pl.Schema(
    {"rule": pl.Int32(), "row": pl.Int64()}
    | dict.fromkeys(["column", "value", "unread"], pl.String())
)


class Breaches(NamedTuple):
    """Of one batch."""

    keys: Hashed
    cells: pl.DataFrame  # rule, row, column, value unless it is ignored, and a type that it is not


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
        cells, hashes, found = Cells(table, self.digits), {}, [pl.DataFrame(schema=_FOUND)]
        ignored = ignored_names(table.columns)
        for at, (rule, test) in enumerate(zip(self.rules, self.tests, strict=True)):
            if not test:
                hashes[rule.name] = keys.hashed(cells, rule.columns, rule.is_loose)
                continue
            with self.file.at(rule.section, rule.name) if self.file else nullcontext():
                faults = [one for one in test.faults(cells) if len(one[2])]
            for stray, unread, rows in faults:
                column = stray if unread else rule.columns[0]
                values = texts_of(cells_of(table, column).gather(rows))
                values = values.clear(len(rows)) if column in ignored else values.fill_null("")
                own = {"rule": at, "row": rows + places.first_row, "column": column}
                found.append(pl.DataFrame(own | {"value": values, "unread": unread}).cast(_FOUND))
        return [Breaches(Hashed(places, hashes), pl.concat(found))]

    def merge(self, summaries: Sequence[list[Breaches]]) -> list[Breaches]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Breaches]) -> Iterator[Suspects]:
        cells, hashed = pl.concat(one.cells for one in summary), [one.keys for one in summary]
        by_rule = cells.partition_by("rule", as_dict=True)
        for at, rule in enumerate(self.rules):
            if not rule.condition:
                yield from _repeated(rule, hashed)
            elif (at,) in by_rule:
                yield from _broken(rule, rule.condition.text, by_rule[at,])


def _broken(rule: Rule, condition: str, cells: pl.DataFrame) -> Iterator[Suspects]:
    condition = " ".join(condition.split())
    condition = condition if len(condition) <= _QUOTED else condition[: _QUOTED - 1] + "…"
    is_spelt_out = cells["value"].n_unique() <= _MOST_SENTENCES
    alike = cells.group_by(
        "column",
        "unread",
        pl.col("value") if is_spelt_out else pl.lit(None, pl.String).alias("value"),
        maintain_order=True,
    )
    for (column, unread, value), own in alike:
        cell = f"{column} is {words.text(str(value))}, which" if value is not None else column
        fault = f"is not {unread} and so breaks" if unread else "breaks"
        reason = f'{cell} {fault} the rule "{rule.name}": {condition}'
        yield _suspects(rule, own["row"].to_numpy(), str(column), reason)


def _repeated(rule: Rule, hashed: Sequence[Hashed]) -> Iterator[Suspects]:
    rows, originals = keys.repeated(whole(hashed, rule.name))
    is_spelt_out = len(rows) <= _MOST_SENTENCES
    subject = words.listed(rule.columns) + (
        " are also those" if rule.columns[1:] else " is also that"
    )
    for place, own in (
        by_original(hashed, rows, originals) if is_spelt_out else [("an earlier row", rows)]
    ):
        reason = f'{subject} of {place}, which breaks the rule "{rule.name}"'
        yield _suspects(rule, own, rule.columns[0], reason)


def _suspects(rule: Rule, rows: np.ndarray, column: str, reason: str) -> Suspects:
    cause = f"{column} breaks the rule {rule.name}"
    probability = 1.0 if rule.severity == "error" else None
    return Suspects(
        rows,
        column,
        cause,
        reason,
        kind=RULE,
        compares_rows=True,
        probability=probability,
        is_stated=True,
    )
