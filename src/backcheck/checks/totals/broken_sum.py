"""A number that is not the exact sum or product that it is in most rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_total
from backcheck.parts import Floats, Mask, Part, require
from backcheck.regularities.identities import LEAST_SHARE, Candidate, identities
from backcheck.regularities.readings import last_place
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS = 40  # every three of them are added up
_LARGEST = 1e100  # so that a product is finite
_FIRM_SHARE = 0.99  # a sum that more rows break may lack a term that the table does not have
_SELDOM_ROUNDED = 0.05  # of the rows; two rounded terms miss their rounded total in a quarter
_FAR_OUT = 1.0  # in widths of its usual range; a term this far out takes the blame from the total


class Identity(NamedTuple):
    columns: tuple[str, ...]  # the total, and then the terms
    is_product: bool
    slack: float  # what rounding each cell to its last place can explain
    kept: int
    filled: int
    ranges: tuple[tuple[float, float], ...]  # of each column, in the rows that keep it

    @property
    def formula(self) -> str:
        return (" * " if self.is_product else " + ").join(self.columns[1:])


class BrokenSum(Part, tag="sum", frozen=True):
    """A column is exactly the sum of some others, or the product of two, but not in this row.

        revenue is 1130, but costs + profit is 1103; the two agree in 39 of 53 complete rows

    It needs only 20 rows. A miss that rounding explains does not count, and where over one row in a
    hundred breaks the sum, they are only odd. The total is named, unless a term lies far outside
    its own range.
    """

    identities: tuple[Identity, ...]

    def __post_init__(self) -> None:
        for one in self.identities:
            require(2 < len(one.columns) == len(one.ranges), "a sum lacks its terms")
            require(0 < one.kept <= one.filled < 2**62, "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        names = [c for c, at in table.numbers.items() if len(table.tally(at)[0]) > 1][
            :_MOST_COLUMNS
        ]
        if len(names) < 3:
            return None
        found = (_identity(table, one, names) for one in identities(_values(table, names)))
        kept = tuple(one for one in found if one.kept >= LEAST_SHARE * one.filled)
        return cls(kept) if kept else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for one in self.identities:
            if set(one.columns) <= table.numbers.keys():
                values = _values(table, one.columns)
                for row in np.flatnonzero(_is_broken(values, one.is_product, one.slack)).tolist():
                    yield _report(one, row, values[row])


def _report(one: Identity, row: int, values: Floats) -> Suspects:
    total, result = float(values[0]), float(_results(values[None], one.is_product)[0])
    low, high = np.array(one.ranges).T
    with np.errstate(all="ignore"):
        implied = values * total / result if one.is_product else values + total - result
        implied[0] = result
        before, after = (
            np.maximum(low - own, own - high).clip(0) / (high - low) for own in (values, implied)
        )
    gains = np.nan_to_num(before - after)
    at = int(gains.argmax()) if gains.max() > _FAR_OUT else 0
    shown = words.number(words.rounded(result, 10))
    others = [name for name in one.columns if name != one.columns[at]]
    return Suspects(
        [row],
        one.columns[at],
        cause=f"{one.columns[at]} does not match {words.listed(sorted(others))}",
        reason=lambda: (
            f"{one.columns[0]} is {words.number(total)}, but {one.formula} is {shown}; "
            f"the two agree in {one.kept:,} of {one.filled:,} complete rows"
        ),
        expected=words.number(words.rounded(float(implied[at]), 10)),
        peers=one.filled,
        matches=one.kept,
        usual="add up",
        relies_on=others,
        is_notable=True,
        measures={
            "agreeing": agreeing(one.kept, one.filled, 5),
            "is_named_as_total": names_total(one.columns[0]),
        },
    ).clear_if(one.kept >= _FIRM_SHARE * one.filled and (one.slack > 0 or abs(total - result) > 1))


def _identity(table: EncodedTable, found: Candidate, names: list[str]) -> Identity:
    columns = tuple(names[at] for at in (found.total, *found.terms))
    values = _values(table, columns)
    values = values[~np.isnan(values).any(axis=1)]
    slack = last_place(values[:, 0]) * len(columns) / 2 * 0.99
    # Counts are not rounded, so among them a total that is off by one is off.
    if not found.is_product and not np.any(values % 1):
        is_rounded = _is_broken(values, False, 0.0) & ~_is_broken(values, False, slack)
        slack = 0.0 if is_rounded.mean() <= _SELDOM_ROUNDED else slack
    kept = values[~_is_broken(values, found.is_product, slack)]
    ranges = tuple(zip(*np.quantile(kept, [0.01, 0.99], axis=0).tolist(), strict=True))
    return Identity(columns, found.is_product, slack, len(kept), len(values), ranges)


def _values(table: EncodedTable, columns: Sequence[str]) -> Floats:
    values = table.numbers_of(columns)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def _results(values: Floats, is_product: bool) -> Floats:
    return values[:, 1:].prod(axis=1) if is_product else values[:, 1:].sum(axis=1)


def _is_broken(values: Floats, is_product: bool, slack: float) -> Mask:
    misses = np.abs(values[:, 0] - _results(values, is_product))
    return misses > slack + 1e-7 * np.abs(values).max(axis=1)
