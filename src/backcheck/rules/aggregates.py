"""Planning a condition on the whole batch: its aggregates, and the steps that take their values."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sqlglot import exp

from backcheck import words
from backcheck.errors import InputError
from backcheck.parts import Ints
from backcheck.regularities.repeats import NOTHING
from backcheck.rules import keys, literals
from backcheck.rules.cells import Cells, Holds, is_true_or_false, truth
from backcheck.rules.conditions import AGGREGATES, DIALECT
from backcheck.rules.inference import Type
from backcheck.rules.planning import Planner
from backcheck.rules.sql import exact, numbers, values
from backcheck.rules.sql.totals import Count, Distinct, Ends, Sums, Total
from backcheck.rules.sql.values import Value
from backcheck.rules.steps import Call, Case, Column, Constant, Faults, Result, Step
from backcheck.table.parse.dates import DAY

_EVERY_ROW = Constant(pl.Series([True]))
_TOTALS: dict[str, Any] = {"count": Count, "distinct": Distinct, "min": Ends, "max": Ends}


class Aggregate(NamedTuple):
    function: str
    argument: Step
    of_type: Type  # the argument's
    where: Step = _EVERY_ROW
    node: exp.Expr | None = None  # with none, it is our own, and no reason shows it

    def totals(self, cells: Cells, parts: Sequence[Ints]) -> tuple[list[Total], Faults]:
        """For each part of the rows."""
        where = Call(values.all_of, [self.where, Constant(_all_rows(cells))])
        value, faults = Case([where], [self.argument, _null(self.of_type)]).run(cells)
        total = _TOTALS.get(self.function, Sums)
        return [total.of(values.taken(value, rows), self.function) for rows in parts], faults

    def shown(self, value: Value) -> str:
        if values.is_null(value).item():
            return "null"
        is_count = self.function in ("count", "distinct")
        if self.of_type in ("text", "truth") and isinstance(value, pl.Series) and not is_count:
            return words.text(value.cast(pl.String).item())
        near = values.as_floats([value])[0].item()
        if is_count:
            return f"{int(near):,}"
        if self.of_type == "date":
            return words.moment(near / DAY) if np.isfinite(near) else str(near)
        number = _float_text(near) if isinstance(value, pl.Series) else exact.texts(value).item()
        return number + " seconds" * (self.of_type == "span")


class _DistinctCells(NamedTuple):
    """A column's cells as a key compares them, so that no cell is unreadable."""

    column: str

    def run(self, cells: Cells) -> Result:
        hashes = keys.hashed(cells, [self.column], False)
        first, second = (pl.Series(own).cast(pl.String) for own in hashes.T)
        return (first + " " + second).set(pl.Series(hashes[:, 0] == NOTHING), None), {}


class _Slot(NamedTuple):
    """An aggregate's value. It is run on the list of them all, in place of cells."""

    at: int

    def run(self, cells: Any) -> Result:
        return cells[self.at], {}


class BatchPlanner(Planner):
    def __init__(self, holds: Mapping[str, Holds], now: dt.datetime, is_loose: bool) -> None:
        super().__init__(holds, now, is_loose)
        self.aggregates: list[Aggregate] = []
        self._is_in_rows = False

    def _plan(self, node: exp.Expr, wanted: Type) -> Step:
        if isinstance(_call_in(node), exp.Min | exp.Max):
            return self._aggregate(node, wanted)
        return super()._plan(node, wanted)

    def _made(self, node: exp.Expr, made: Type) -> Step:
        if type(_call_in(node)) in AGGREGATES:
            return self._aggregate(node, made)
        return super()._made(node, made)

    def _of_rows(self, truths: Step, in_all: bool) -> Step:
        if self._is_in_rows:
            return truths
        return self._slot(Aggregate("min" if in_all else "max", truths, "truth"))

    def _aggregate(self, node: exp.Expr, wanted: Type) -> Step:
        call, self._is_in_rows = _call_in(node), True
        function, given = AGGREGATES[type(call)], call.this
        where = _EVERY_ROW if call is node else self.condition(node.expression.this)
        if isinstance(given, exp.Distinct):
            found = Aggregate("distinct", *self._distinct(given.expressions[0].unnest()))
        elif function == "count":
            found = Aggregate(function, self._is_filled(given), "truth")
        elif function in ("min", "max"):
            found = Aggregate(function, self._plan(given, wanted), wanted)
        else:
            found = Aggregate(function, self._amount(given.unnest(), wanted), wanted)
        self._is_in_rows = False
        return self._slot(found._replace(where=where, node=node))

    def _amount(self, node: exp.Expr, wanted: Type) -> Step:
        if self._types.likely(node) == "date":
            raise InputError(
                "a sum, mean or spread takes numbers or lengths of time, and not dates"
            )
        step = self._plan(node, wanted)
        if not isinstance(node, exp.Column) or self._holds.get(node.name):
            return step
        # A database counts true as 1, and a text file has it as a word.
        as_truth = Call(numbers.from_truth, [Column(node.name, truth)])
        return Case([Column(node.name, is_true_or_false)], [as_truth, step])

    def _distinct(self, node: exp.Expr) -> tuple[Step, Type]:
        if isinstance(node, exp.Column):
            return _DistinctCells(node.name), "text"
        own = self._types.shared([node]) or "text"
        return self._plan(node, own), own

    def _is_filled(self, node: exp.Expr | None) -> Step:
        if node is None or isinstance(node, exp.Star):
            return _EVERY_ROW
        return Call(pl.Series.not_, [self._is(node.unnest(), exp.Null())])

    def _slot(self, aggregate: Aggregate) -> Step:
        self.aggregates.append(aggregate)
        return _Slot(len(self.aggregates) - 1)


def label_of(node: exp.Expr) -> str:
    """
    >>> label_of(exp.Count(this=exp.Star()))
    'count(*)'
    """
    return node.sql(DIALECT, normalize_functions="lower", comments=False)


def _call_in(node: exp.Expr) -> exp.Expr:
    return node.this if isinstance(node, exp.Filter) else node


def _all_rows(cells: Cells) -> pl.Series:
    return pl.Series(np.ones(len(cells.table), np.bool_))


def _null(wanted: Type) -> Step:
    return Constant(literals.null(wanted))


def _float_text(number: float) -> str:
    """Short, unless that would hide that it is not the round number in the rule.

    >>> _float_text(22 / 7), _float_text(5.0000001)
    ('3.14286', '5.0000001')
    """
    short = words.rounded(number)
    return words.number(number if short == words.rounded(number, 4) else short)
