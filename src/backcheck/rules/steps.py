"""The steps that a condition is made of. Each gives a value, and the rows that have none."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from backcheck.rules.cells import Cells, Reader
from backcheck.rules.sql import values

# The rows on which a database would stop: by the column and what its cell should be, or under
# `UNDEFINED`. They count only where the condition needs that step.
Faults = dict[tuple[str, str], pl.Series]
UNDEFINED = ("", "")
Result = tuple[Any, Faults]


class Step(Protocol):
    def run(self, cells: Cells) -> Result: ...


class Constant(NamedTuple):
    value: Any

    def run(self, cells: Cells) -> Result:
        return self.value, {}


class Column(NamedTuple):
    name: str
    reader: Reader
    needed: str = ""

    def run(self, cells: Cells) -> Result:
        value, strays = cells.read(self.name, self.reader)
        return value, {} if strays is None else {(self.name, self.needed): strays}


class Call(NamedTuple):
    function: Callable[..., Any]
    arguments: Sequence[Step]
    is_undefined: Callable[..., pl.Series] | None = None

    def run(self, cells: Cells) -> Result:
        given, faults = zip(*(one.run(cells) for one in self.arguments), strict=True)
        if self.is_undefined and (rows := self.is_undefined(*given)).any():
            faults += ({UNDEFINED: rows},)
        return self.function(*given), merged(faults)


class Junction(NamedTuple):
    """OR, which one true side settles, or AND, which one false side does."""

    settled_by: bool
    sides: Sequence[Step]

    def run(self, cells: Cells) -> Result:
        truths, faults = zip(*(one.run(cells) for one in self.sides), strict=True)
        found = (values.any_of if self.settled_by else values.all_of)(*truths)
        if not any(faults):
            return found, {}
        is_open = values.all_of(
            *(
                values.any_of(own.ne_missing(self.settled_by), *map(values.is_true, bad.values()))
                for own, bad in zip(truths, faults, strict=True)
            )
        )
        return found, _within(merged(faults), is_open)


class Case(NamedTuple):
    tests: Sequence[Step]
    results: Sequence[Step]  # one more than the tests

    def run(self, cells: Cells) -> Result:
        truths, of_tests = zip(*(one.run(cells) for one in self.tests), strict=True)
        results, of_results = zip(*(one.run(cells) for one in self.results), strict=True)
        faults, is_open = [], pl.Series([True])
        if any(of_tests) or any(of_results):
            for truth, of_test, of_result in zip(truths, of_tests, of_results, strict=False):
                faults += [_within(of_test, is_open), _within(of_result, is_open & truth)]
                is_open = is_open & ~values.is_true(truth)
            faults.append(_within(of_results[-1], is_open))
        return values.chosen(truths, results), merged(faults)


def _within(faults: Faults, rows: pl.Series) -> Faults:
    return {cause: own & rows for cause, own in faults.items()}


def merged(all_faults: Iterable[Faults]) -> Faults:
    found: Faults = {}
    for faults in all_faults:
        for cause, rows in faults.items():
            found[cause] = found[cause] | rows if cause in found else rows
    return found
