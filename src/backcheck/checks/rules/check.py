"""Applying a file's rules to the table in hand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks import words
from backcheck.checks.protocols import Places
from backcheck.checks.readings import cells_of
from backcheck.checks.repeats import NOTHING, Hashed, by_original, repeats, whole
from backcheck.checks.rules.evaluation import Cells, Test
from backcheck.checks.rules.file import Rule, RulesFile
from backcheck.checks.suspects import RULE, Suspects
from backcheck.parts import Mask
from backcheck.table.names import check_known
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.encoded import EncodedTable

_QUOTED = 160  # characters of a condition
_MOST_SENTENCES = 10_000  # for one rule; with more, they are made without their values
_NEEDED = {"number": "a number", "date": "a date", "instant": "a date", "truth": "true or false"}
_FOUND = pl.Schema(
    {"rule": pl.Int32(), "row": pl.Int64()}
    | dict.fromkeys(["column", "value", "unread"], pl.String())
)


class Breaches(NamedTuple):
    """Of one batch."""

    keys: Hashed
    cells: pl.DataFrame  # rule, row, column, value, and the type that the value is not, if any


@dataclass(frozen=True)
class Rules:
    """A table check that is stated and not learned, so that no model holds it."""

    rules: Sequence[Rule]
    tests: Sequence[Test | None]

    @classmethod
    def bound(cls, file: RulesFile, names: Sequence[str], kinds: Mapping[str, str]) -> "Rules":
        """To a table with these columns."""
        tests = []
        for rule in file.rules:
            with file.at(rule.section, rule.name):
                check_known(rule.columns, names)
                tests.append(rule.condition and Test.of(rule.condition, kinds))
        return cls(file.rules, tests)

    def summarise(self, table: EncodedTable, places: Places) -> list[Breaches]:
        cells, keys, found = Cells(table), {}, [pl.DataFrame(schema=_FOUND)]
        for at, (rule, test) in enumerate(zip(self.rules, self.tests, strict=True)):
            if not test:
                keys[rule.name] = _key(cells, rule.columns)
                continue
            for column, unread, is_broken in faults(rule, test, cells):
                if len(rows := np.flatnonzero(is_broken)):
                    values = texts_of(cells_of(table, column).gather(rows)) + ""
                    own = {"rule": at, "row": rows + places.first_row, "column": column}
                    found.append(
                        pl.DataFrame(own | {"value": values, "unread": unread}).cast(_FOUND)
                    )
        return [Breaches(Hashed(places, keys), pl.concat(found))]

    def merge(self, summaries: Sequence[list[Breaches]]) -> list[Breaches]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Breaches]) -> Iterator[Suspects]:
        cells, keys = pl.concat(one.cells for one in summary), [one.keys for one in summary]
        by_rule = cells.partition_by("rule", as_dict=True)
        for at, rule in enumerate(self.rules):
            if not rule.condition:
                yield from _repeated(rule, keys)
            elif (at,) in by_rule:
                yield from _broken(rule, rule.condition.text, by_rule[at,])


def _key(cells: Cells, columns: Sequence[str]) -> np.ndarray:
    """As in SQL, a key with a blank in it repeats no other."""
    given = ((name, cells_of(cells.table, name)) for name in columns)
    texts = (own if own.dtype.is_temporal() else cells.read(name, "text")[0] for name, own in given)
    parts = pl.DataFrame({f"c{at}": own for at, own in enumerate(texts)})
    has_blank = parts.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
    return np.where(has_blank, np.uint64(NOTHING), parts.hash_rows().to_numpy())


def faults(rule: Rule, test: Test, cells: Cells) -> Iterator[tuple[str, str, Mask]]:
    """A column, the type that its cells are not or else nothing, and the rows at fault."""
    yield rule.columns[0], "", test.breaches(cells)
    yield from ((column, own, cells.read(column, own)[1]) for column, own in test.reads)


def _broken(rule: Rule, condition: str, cells: pl.DataFrame) -> Iterator[Suspects]:
    condition = " ".join(condition.split())
    condition = condition if len(condition) <= _QUOTED else condition[: _QUOTED - 1] + "…"
    is_told = cells["value"].n_unique() <= _MOST_SENTENCES
    alike = cells.group_by(
        "column",
        "unread",
        pl.col("value") if is_told else pl.lit("").alias("value"),
        maintain_order=True,
    )
    for (column, unread, value), own in alike:
        cell = f"{column} is {words.text(str(value or ''))}, which" if is_told else column
        fault = f"is not {_NEEDED[str(unread)]} and so breaks" if unread else "breaks"
        reason = f'{cell} {fault} the rule "{rule.name}": {condition}'
        yield _suspects(rule, own["row"].to_numpy(), str(column), reason)


def _repeated(rule: Rule, keys: Sequence[Hashed]) -> Iterator[Suspects]:
    rows, originals = repeats(whole(keys, rule.name))
    is_told = len(rows) <= _MOST_SENTENCES
    subject = words.listed(rule.columns) + (
        " are also those" if rule.columns[1:] else " is also that"
    )
    for place, own in by_original(keys, rows, originals) if is_told else [("an earlier row", rows)]:
        reason = f'{subject} of {place}, which breaks the rule "{rule.name}"'
        yield _suspects(rule, own, rule.columns[0], reason)


def _suspects(rule: Rule, rows: np.ndarray, column: str, reason: str) -> Suspects:
    cause = f"{column} breaks the rule {rule.name}"
    return Suspects(rows, column, cause, reason, rule.severity, kind=RULE)
