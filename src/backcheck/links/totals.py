"""A number that sums or counts the rows that refer to its row, and the cells that do not."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.links.codes import rows_named
from backcheck.links.reference import Reference, Sum
from backcheck.links.tables import Placed, Stack, Tables, judged
from backcheck.parts import Floats, Ints, Mask

LINES_TOTAL = "lines_total"

_MOST_TOTALS, _MOST_AMOUNTS = 12, 8  # columns
_PROBED_ROWS = 500  # of the totals, on which every formula is tried
_FEWEST_PROOFS, _FEWEST_VALUES = 4, 3  # totals of several lines that agree, and different ones
_LEAST_AGREEING = 0.8
_FIRM, _FEW = 0.95, 2  # of the totals agree, or all but so many, where a difference is an error
_DECIMALS = 6


class Total(NamedTuple):
    sum: Sum
    is_firm: bool
    found: list[Placed]


class _Lines(NamedTuple):
    owners: Ints  # by line, the row that it belongs to
    amounts: dict[str, Floats]
    rows: int

    @classmethod
    def of(
        cls, tables: Tables, reference: Reference, stack: Stack, names: Sequence[str]
    ) -> "_Lines":
        key = tables.key(reference.targets, reference.target_columns)
        owners = rows_named(tables.key(stack, reference.columns), key)
        amounts = dict(zip(names, tables.numbers(stack, names) if names else (), strict=True))
        return cls(owners, amounts, len(key)).only(owners >= 0)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.owners, minlength=self.rows)

    def sums(self, factors: Sequence[str]) -> Floats:
        each = np.ones(len(self.owners))
        for name in factors:
            each = each * self.amounts[name]
        return np.bincount(self.owners, each, self.rows).astype(np.float64)

    def only(self, wanted: Mask) -> "_Lines":
        amounts = {name: own[wanted] for name, own in self.amounts.items()}
        return _Lines(self.owners[wanted], amounts, self.rows)


def find_totals(tables: Tables, reference: Reference, stack: Stack) -> Iterator[Total]:
    """The `stack` is all the files of one header that have this reference."""
    for one in reference.sums:
        lines = _Lines.of(tables, reference, stack, one.factors)
        (stated,) = tables.numbers(reference.targets, [one.total])
        yield _judged(tables, reference, one, stated, lines)
    known = [*reference.target_columns, *(one.total for one in reference.sums)]
    totals = _amounts(tables, reference.targets, known)[-_MOST_TOTALS:]
    totals = [
        name
        for name in totals
        if sum(tables.profiles[one].columns[name].distinct for one in reference.targets)
        >= _FEWEST_VALUES
    ]
    first = tables.profiles[stack[0]].columns[reference.columns[0]]
    if not totals or (first.is_unique and not stack[1:]):
        return
    names = _amounts(tables, stack, reference.columns)[-_MOST_AMOUNTS:]
    lines = _Lines.of(tables, reference, stack, names)
    counts = lines.counts
    probed = np.flatnonzero(counts)
    probed = probed[:: len(probed) // _PROBED_ROWS + 1]
    if np.sum(counts[probed] > 1) < _FEWEST_PROOFS:
        return
    some = lines.only(np.isin(lines.owners, probed))
    formulas = [own for size in (0, 1, 2) for own in combinations(names, size)]
    with np.errstate(all="ignore"):
        tried = np.array([some.sums(one)[probed] for one in formulas])
        for column, stated in zip(totals, tables.numbers(reference.targets, totals), strict=True):
            slack = _slack(stated)
            agrees = _agree(stated[probed], tried, slack, counts[probed])
            # Two zeros agree under any formula.
            is_telling = np.isfinite(stated[probed]) & ((stated[probed] != 0) | (tried != 0))
            agrees &= is_telling
            best = int((2 * agrees.sum(axis=1) - is_telling.sum(axis=1)).argmax())
            proofs = stated[probed][agrees[best] & (counts[probed] > 1)]
            is_likely = agrees[best].sum() >= _LEAST_AGREEING * is_telling[best].sum()
            if len(proofs) >= _FEWEST_PROOFS and len(set(proofs)) >= _FEWEST_VALUES and is_likely:
                yield _judged(tables, reference, Sum(column, formulas[best], False), stated, lines)


def _amounts(tables: Tables, stack: Stack, key: Sequence[str]) -> list[str]:
    profiles = [tables.profiles[name] for name in stack]
    return [
        name
        for name, own in profiles[0].columns.items()
        if name not in key
        and not own.name.is_keyed
        and all(one.columns[name].column.kind == "number" for one in profiles)
    ]


def _slack(stated: Floats) -> float:
    """Half of the last place that the totals are written to."""
    stated = stated[np.isfinite(stated)]
    fitting = (d for d in range(_DECIMALS) if np.allclose(stated, stated.round(d), 1e-12, 1e-9))
    return 0.5 * 10.0 ** -next(fitting, _DECIMALS)


def _agree(stated: Floats, added: Floats, slack: float, counts: Ints) -> Mask:
    """Each line may have been rounded before it was added, but whole numbers add up exactly."""
    is_exact = np.abs(added / slack / 2 - np.round(added / slack / 2)) < 1e-6
    allowed = np.where(is_exact, slack, slack * (counts + 1)) + 1e-12 * np.abs(stated)
    return np.abs(stated - added) <= allowed


def _judged(
    tables: Tables,
    reference: Reference,
    formula: Sum,
    stated: Floats,
    lines: _Lines,
) -> Total:
    (column, factors, is_everywhere), counts = formula, lines.counts
    added = lines.sums(factors)
    # A row with no lines is doubted only if those are rare, as they are not in an extract.
    is_bare = (counts == 0) & (stated != 0) & np.isfinite(stated)
    compared = np.isfinite(stated) & np.isfinite(added) & (counts > 0)
    is_everywhere |= bool(is_bare.sum() <= max(_FEW, (1 - _FIRM) * compared.sum()))
    compared |= is_bare & is_everywhere
    differing = np.flatnonzero(compared & ~_agree(stated, added, _slack(stated), counts))
    total, telling = int(compared.sum()), np.sum(compared & (stated != 0))
    is_firm = bool(len(differing) <= max(_FEW, (1 - _FIRM) * telling))
    is_firm |= formula in reference.sums
    basis = f"{total - len(differing):,} of {total:,} agree"
    found: list[Placed] = []
    for row in differing.tolist():
        own = f"{words.rows(int(counts[row]))} in {reference.table}"
        expected = words.number(round(added[row], _DECIMALS))
        has = f"{' * '.join(factors)} adds up to {expected} over its {own}"
        one = Suspects(
            [row],
            column,
            f"{column} disagrees with its rows in {reference.table}",
            f"{column} is {words.number(stated[row])}, but "
            f"{has if factors and counts[row] else f'it has {own}'}; {basis}",
            expected=expected,
        )
        found += tables.placed(reference.targets, judged(one, LINES_TOTAL, is_firm))
    return Total(Sum(column, factors, is_everywhere), is_firm, found)
