"""Running a condition on a table's rows.

A column is read as the condition uses it: as a number beside a number, and as text beside text. So
a rule means the same in every batch, whatever kind a few rows may suggest for the column.
"""

import datetime as dt
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sqlglot import exp

from backcheck.errors import InputError
from backcheck.parts import Ints, lazy
from backcheck.rules.aggregates import Aggregate, BatchPlanner, label_of
from backcheck.rules.cells import Cells, Holds
from backcheck.rules.conditions import Condition
from backcheck.rules.planning import Planner
from backcheck.rules.sql import values
from backcheck.rules.sql.totals import Total
from backcheck.rules.steps import UNDEFINED, Faults, Step, merged
from backcheck.table.text import printable

# What a kind of column may hold. Only its cells tell a duration from a number, or 517 from a date.
_MEANINGS: list[dict[str, Holds]] = [
    {"number": "number", "date": "date"},
    {"number": "span", "date": "date"},
    {},
]


Breaking = tuple[str, str, Ints]  # a column and what its cell is not, if that is why, and the rows


class Totals(NamedTuple):
    """Of some rows, for a condition on the whole batch."""

    holds: tuple[Holds, ...]
    each: Sequence[Total]  # by aggregate


class _Plan(NamedTuple):
    step: Step
    aggregates: Sequence[Aggregate] = ()


@dataclass(frozen=True)
class Test:
    condition: Condition
    is_loose: bool
    now: dt.datetime  # one moment for every batch
    _plans: dict[tuple[Holds, ...], _Plan] = field(default_factory=dict)

    @classmethod
    def of(cls, condition: Condition, kinds: Mapping[str, str], is_loose: bool = False) -> "Test":
        """Refuses now what no column of these kinds could answer."""
        test = cls(condition, is_loose, dt.datetime.now().astimezone())
        errors = []
        for meanings in _MEANINGS:
            try:
                test._plan(tuple(meanings.get(kinds.get(one, ""), "") for one in test._columns))
                return test
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def faults(self, cells: Cells) -> Iterator[Breaking]:
        """The rows that break it, with the column whose cell is not what it needs, if one is.

        As in SQL, a condition that a blank leaves undecided is met.
        """
        plan = self._plan(tuple(map(cells.holds, self._columns)))
        if not len(cells.table):
            return
        with _running():
            met, faults = plan.step.run(cells)
        yield from _breaking(met, faults, cells)

    def totals(self, cells: Cells, parts: Sequence[Ints]) -> tuple[list[Totals], list[Breaking]]:
        """For each part of the rows. A row that an aggregate cannot read is a breach by itself."""
        holds = tuple(map(cells.holds, self._columns))
        with _running():
            found = [one.totals(cells, parts) for one in self._plan(holds).aggregates]
        by_part = zip(*(totals for totals, _ in found), strict=True)
        unread = _breaking(pl.Series([True]), merged(faults for _, faults in found), cells)
        return [Totals(holds, each) for each in by_part], list(unread) if self._columns else []

    def breach(self, parts: Sequence[Totals], ignored: Collection[str] = ()) -> list[str] | None:
        """None if the rows of all these parts meet it, and otherwise what its aggregates are."""
        step, aggregates = self._plan(parts[0].holds)
        totals = [own[0].merged(own) for own in zip(*(one.each for one in parts), strict=True)]
        results: Any = [t.result(one.function) for one, t in zip(aggregates, totals, strict=True)]
        with _running():
            met, faults = step.run(results)
        if met.item() is not False and not any(rows.any() for rows in faults.values()):
            return None
        said: dict[str, tuple[int, str]] = {}
        for one, total, result in zip(aggregates, totals, results, strict=True):
            if one.node is None or any(c.name in ignored for c in one.node.find_all(exp.Column)):
                continue
            # Codes are read as numbers and as text, and the numbers count if they miss no cell.
            if total.filled > said.get(label := label_of(one.node), (-1, ""))[0]:
                said[label] = total.filled, f"{label} is {one.shown(result)}"
        return [sentence for _, sentence in said.values()]

    @lazy
    def is_of_batch(self) -> bool:
        return self.condition.is_of_batch

    @lazy
    def _columns(self) -> list[str]:
        return self.condition.columns

    def _plan(self, holds: tuple[Holds, ...]) -> _Plan:
        if holds not in self._plans:
            known, tree = dict(zip(self._columns, holds, strict=True)), self.condition.tree
            if self.is_of_batch:
                planner = BatchPlanner(known, self.now, self.is_loose)
                self._plans[holds] = _Plan(planner.condition(tree), planner.aggregates)
            else:
                self._plans[holds] = _Plan(Planner(known, self.now, self.is_loose).condition(tree))
        return self._plans[holds]


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition(":")[0][:200]  # the rest may quote a cell
        raise InputError(printable(f"the condition cannot be run: {cause}")) from None


def _breaking(met: pl.Series, faults: Faults, cells: Cells) -> Iterator[Breaking]:
    is_broken: Any = ~met | faults.pop(UNDEFINED) if UNDEFINED in faults else ~met
    for (column, needed), is_stray in faults.items():
        is_broken &= ~values.is_true(is_stray)
        yield column, needed, _rows(is_stray, cells)
    yield "", "", _rows(is_broken, cells)


def _rows(marks: pl.Series, cells: Cells) -> Ints:
    if not marks.any():
        return np.empty(0, np.int64)
    return np.flatnonzero(np.broadcast_to(values.is_true(marks).to_numpy(), len(cells.table)))
