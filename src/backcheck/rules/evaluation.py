"""Running a condition on a table's rows.

A column is read as the condition uses it: as a number beside a number, and as text beside text. So
a rule means the same in every batch, whatever kind a few rows may suggest for the column.
"""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.parts import Ints, lazy
from backcheck.rules.cells import Cells, Holds
from backcheck.rules.conditions import Condition
from backcheck.rules.planning import Planner
from backcheck.rules.sql import values
from backcheck.rules.steps import UNDEFINED, Step
from backcheck.table.text import printable

# What a kind of column may hold. Only its cells tell a duration from a number, or 517 from a date.
_MEANINGS: list[dict[str, Holds]] = [
    {"number": "number", "date": "date"},
    {"number": "span", "date": "date"},
    {},
]


@dataclass(frozen=True)
class Test:
    condition: Condition
    is_loose: bool
    now: dt.datetime  # one moment for every batch
    _plans: dict[tuple[Holds, ...], Step] = field(default_factory=dict)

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

    def faults(self, cells: Cells) -> Iterator[tuple[str, str, Ints]]:
        """The rows that break it, with the column whose cell is not what it needs, if one is.

        As in SQL, a condition that a blank leaves undecided is met.
        """
        plan = self._plan(tuple(map(cells.holds, self._columns)))
        if not len(cells.table):
            return
        try:
            met, faults = plan.run(cells)
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition(":")[0][:200]  # the rest may quote a cell
            raise InputError(printable(f"the condition cannot be run: {cause}")) from None
        is_broken: Any = ~met | faults.pop(UNDEFINED) if UNDEFINED in faults else ~met
        for (column, needed), is_stray in faults.items():
            is_broken &= ~values.is_true(is_stray)
            yield column, needed, _rows(is_stray, cells)
        yield "", "", _rows(is_broken, cells)

    @lazy
    def _columns(self) -> list[str]:
        return self.condition.columns

    def _plan(self, holds: tuple[Holds, ...]) -> Step:
        if holds not in self._plans:
            planner = Planner(dict(zip(self._columns, holds, strict=True)), self.now, self.is_loose)
            self._plans[holds] = planner.condition(self.condition.tree)
        return self._plans[holds]


def _rows(marks: pl.Series, cells: Cells) -> Ints:
    if not marks.any():
        return np.empty(0, np.int64)
    return np.flatnonzero(np.broadcast_to(values.is_true(marks).to_numpy(), len(cells.table)))
