"""Finding the columns whose sum or product is exactly another, in most rows."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats, Mask

LEAST_SHARE = 0.7  # of the rows keep an identity, which leaves room for a very dirty table

_PROBES, _PROBED_ROWS = 12, 3  # an identity that 70% of rows keep is missed once in 150 tables
_TESTED_ROWS = 500
_MOST_TRIED = 100  # from each probe; small counts add up by chance in many ways
_LEAST_ROWS = 20
_LEAST_VALUES = 8  # different totals among the rows that keep it
_LEAST_TELLING = 8  # rows in which no term is the total itself
_ROUNDING, _HALF_A_CENT = 1e-9, 0.00500001


class Candidate(NamedTuple):
    total: int
    terms: tuple[int, ...]
    is_product: bool

    def results(self, values: Floats) -> Floats:
        terms = values[:, list(self.terms)]
        return terms.prod(axis=1) if self.is_product else terms.sum(axis=1)

    def holds(self, values: Floats) -> Mask:
        return _is_near(values[:, self.total], self.results(values), self.is_product)

    def share(self, values: Floats) -> float:
        """Of the rows that have all its cells. Nothing if too few, or too alike, bear it out."""
        filled, holds = (
            ~np.isnan(values[:, [self.total, *self.terms]]).any(axis=1),
            self.holds(values),
        )
        totals, terms = values[holds, self.total], values[holds][:, list(self.terms)]
        is_varied = len(totals) >= _LEAST_ROWS and len(np.unique(totals)) >= _LEAST_VALUES
        # A column that nearly always equals the total bears out no other term.
        telling = (terms != totals[:, None]).sum(axis=0).min()
        if not is_varied or telling < min(_LEAST_TELLING, len(totals) / 20):
            return 0.0
        return float(holds.sum() / filled.sum())


def identities(values: Floats) -> Iterator[Candidate]:
    """`values` are rows by columns. No two that are found share more than one column."""
    # In an order that does not depend on the table's.
    random = np.random.default_rng(0)
    keys = np.modf(np.nan_to_num(np.arcsinh(values)) @ random.random(values.shape[1]) * 1e6)[0]
    some = values[np.argsort(keys, kind="stable")[:_TESTED_ROWS]]
    fullest = some[np.argsort(np.isnan(some).mean(axis=1).round(1), kind="stable")]
    probes = np.resize(fullest, (_PROBES, _PROBED_ROWS, some.shape[1]))
    tried = {
        one
        for rows in probes
        for one in (*_sums(random.random(_PROBED_ROWS) @ rows), *_products(rows))
    }
    shares = {one: share for one in sorted(tried) if (share := one.share(some)) >= LEAST_SHARE}
    found: list[set[int]] = []
    for one in sorted(shares, key=lambda one: (-round(shares[one], 2), len(one.terms))):
        if all(len(columns & {one.total, *one.terms}) < 2 for columns in found):
            one = _completed(one, values)
            found.append({one.total, *one.terms})
            yield one


def _is_near(totals: Floats, results: Floats, is_product: bool) -> Mask:
    """A price times a weight is rounded to cents."""
    is_exact = np.isclose(totals, results, _ROUNDING, 0)
    if not is_product:
        return is_exact
    return is_exact | ((np.abs(totals - results) <= _HALF_A_CENT) & (np.abs(totals) >= 1))


def _sums(mixed: Floats) -> list[Candidate]:
    """Of up to five terms, met in the middle. `mixed` is a random mix of a few rows."""
    usable = np.flatnonzero(np.isfinite(mixed) & (mixed != 0)).tolist()
    groups = [group for size in range(4) for group in combinations(usable, size)]
    padded = np.array([group + (-1,) * (3 - len(group)) for group in groups])
    sums = np.append(mixed, 0)[padded].sum(axis=1)
    order, few = np.argsort(sums), 1 + len(usable) * (len(usable) + 1) // 2
    found: dict[Candidate, None] = {}
    for total in usable:
        wanted, slack = mixed[total] - sums[:few], _ROUNDING * abs(mixed[total])
        starts, stops = (sums[order].searchsorted(wanted + side * slack) for side in (-1, 1))
        for one in np.flatnonzero(stops > starts)[:_MOST_TRIED].tolist():
            for other in order[starts[one] : stops[one]][:3].tolist():
                terms = groups[one] + groups[other]
                if len({total, *terms}) == len(terms) + 1 > 2:
                    found[Candidate(total, tuple(sorted(terms)), False)] = None
    return sorted(found, key=lambda one: len(one.terms))[:_MOST_TRIED]


def _products(rows: Floats) -> list[Candidate]:
    products = rows[:, None, :, None] * rows[:, None, None, :]
    holds = _is_near(rows[:, :, None, None], products, is_product=True).all(axis=0)
    holds &= (rows != 0).any(axis=0)[:, None, None]
    found = (Candidate(total, (a, b), True) for total, a, b in np.argwhere(holds).tolist())
    return [one for one in found if one.terms[0] < one.terms[1] and one.total not in one.terms][
        :_MOST_TRIED
    ]


def _completed(one: Candidate, values: Floats) -> Candidate:
    """With the terms that are nearly always 0, which a probe cannot see."""
    while not one.is_product:
        others = (at for at in range(values.shape[1]) if at not in (one.total, *one.terms))
        rare = (at for at in others if np.mean(values[:, at] == 0) > LEAST_SHARE)
        longer = (Candidate(one.total, tuple(sorted((*one.terms, at))), False) for at in rare)
        best = max([one, *longer], key=lambda other: other.holds(values).sum())
        if best is one:
            break
        one = best
    return one
