"""Sums and ratios that hold between numeric columns, such as total = fare + tip + tolls."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backcheck.detect.peers import tails
from backcheck.detect.peers.relation_search import TERMS, RelationSearch
from backcheck.detect.scaling import middle_band
from backcheck.kernels.surprises import breaches, relation_sides
from backcheck.kernels.uncompiled.surprises import with_products
from backcheck.parts import (
    Floats,
    Ints,
    Mask,
    Part,
    lazy,
    require,
    require_array,
    require_positive,
)

_SEARCH_ROWS = 1024  # a relation that holds in most rows shows in these, and search is slow
_LOGS_MUST_BEAT = 0.8  # a sum is easier to check than a product
_MUST_WIN = 0.5  # the share of rows on which it is nearer than the guess, or as good as
_EXACT_SHARE = 0.95  # of rows with next to no miss; the rest may be errors
_EXACT_FREEDOMS = 3.3  # light enough that a broken total clears the default cut
_EXCEPTIONS = 2  # such as a surcharge and its double
_EXCEPTION_REACH = 2.5  # in spreads
_EXCEPTION_SHARE = 0.002  # fewer rows than this may share one slip


class _Relation(NamedTuple):
    logged: bool
    terms: list[int]
    weights: list[float]
    spreads: list[float]
    freedoms: float
    exceptions: Floats
    is_exact: bool

    @property
    def looseness(self) -> float:
        return self.spreads[1] / self.spreads[3]


class Relations(Part, tag="relations", frozen=True):
    """Each says: feature = offset + sum of weight * term, on plain values or on their logs.

    Many rows that miss by the same amount, as with a surcharge or a clock that passes midnight,
    are an exception to the rule and less of a surprise.
    """

    products: Ints  # pairs of features whose product can be a term, numbered after the features
    features: Ints
    logged: Mask
    terms: Ints  # unused places repeat the first, with a weight of 0
    weights: Floats
    spreads: Floats  # the offset, the spread about it, and the feature's own middle and spread
    freedoms: Floats  # of the misses' tails
    exceptions: Floats  # each one's miss in spreads, and the most surprise that it can cause
    exception_reach: float = _EXCEPTION_REACH
    error_cost: float = tails.ERROR_COST

    def __post_init__(self) -> None:
        count = len(self.features)
        require_array(self.products, np.int64, None, 2)
        require_array(self.features, np.int64, count)
        require(np.all(np.diff(self.features) > 0), "features are out of order")
        require_array(self.logged, np.bool_, count)
        require_array(self.terms, np.int64, count, None)
        require_array(self.weights, np.float64, *self.terms.shape)
        require_array(self.spreads, np.float64, count, 4)
        require(np.all(self.spreads[:, 1::2] > 0), "a spread is not positive")
        require_array(self.freedoms, np.float64, count)
        require_positive(self.freedoms / 2, self.exception_reach, self.error_cost)
        require_array(self.exceptions, np.float64, count, None, 2)

    @classmethod
    def fit(cls, values: Floats, guesses: Floats, exact: Sequence[set[int]]) -> "Relations":
        """A relation is kept where it beats the `guesses`, which are NaN for all but numbers.

        Where some features are bound by an `exact` identity, a rougher formula among them is not.
        """
        plain = np.where(~np.isnan(guesses) & (np.abs(values) < 1e100), values, np.nan)
        ratios = list(RelationSearch(_log(plain[:_SEARCH_ROWS])).found())
        products = _likely_products(ratios)
        plain = with_products(plain, products)
        sums = RelationSearch(plain[:_SEARCH_ROWS], products).found()
        best = {relation[0]: _tune(plain, False, *relation) for relation in sums}
        logs = _log(plain)
        for feature, terms, weights in ratios:
            new = _tune(logs, True, feature, terms, weights)
            if feature not in best or new.looseness < _LOGS_MUST_BEAT * best[feature].looseness:
                best[feature] = new
        for feature, relation in list(best.items()):
            own = {feature, *relation.terms}
            if any(
                feature in one and len(own & one) > 1 and not (own == one and relation.is_exact)
                for one in exact
            ):
                del best[feature]
        found = cls._of(products, best)
        misses, rivals = (
            np.nan_to_num(np.abs(guess - plain[:, found.features]), nan=np.inf)
            for guess in (found.implied(values), guesses[:, found.features])
        )
        better = (
            np.mean(misses <= rivals + 0.01 * found.spreads[:, 3] * ~found.logged, axis=0)
            >= _MUST_WIN
        )
        return cls._of(products, {feature: best[feature] for feature in found.features[better]})

    @classmethod
    def _of(cls, products: Ints, relations: dict[int, _Relation]) -> "Relations":
        kept = [relations[feature] for feature in sorted(relations)]
        return cls(
            products,
            np.array(sorted(relations), np.int64),
            np.array([relation.logged for relation in kept], np.bool_),
            np.array([relation.terms for relation in kept], np.int64).reshape(-1, TERMS),
            np.array([relation.weights for relation in kept], np.float64).reshape(-1, TERMS),
            np.array([relation.spreads for relation in kept], np.float64).reshape(-1, 4),
            np.array([relation.freedoms for relation in kept], np.float64),
            np.array([relation.exceptions for relation in kept]).reshape(-1, _EXCEPTIONS, 2),
        )

    @lazy
    def _tails(self) -> Floats:
        stretch, power, log_peak = tails.Tails.of(self.freedoms)
        log_width = np.log(self.spreads[:, 1] / self.spreads[:, 3])
        return np.column_stack([stretch, power, log_peak - log_width])

    @lazy
    def _places(self) -> Ints:
        return np.column_stack([self.features, self.terms])

    def _sides(self, values: Floats) -> Floats:
        """Rows by relations, twice: the feature, and the weighted sum of its terms."""
        sides = np.empty((2, len(values), len(self.features)))
        values = np.ascontiguousarray(values)
        relation_sides(values, self.products, self._places, self.weights, self.logged, sides)
        return sides

    def implied(self, values: Floats) -> Floats:
        total = self._sides(values)[1] + self.spreads[:, 0]
        return np.where(self.logged, np.exp(np.minimum(total, 700)), total)

    def surprises(self, values: Floats) -> Floats:
        """Rows by relations; NaN where a cell is blank."""
        found = np.empty((len(values), len(self.features)))
        if len(self.features):
            excepted = self.exceptions, self.exception_reach
            breaches(
                self._sides(values), self.spreads, self._tails, *excepted, self.error_cost, found
            )
        return found


def _likely_products(ratios: list[tuple[int, list[int], Floats]]) -> Ints:
    """Where total is roughly quantity * price, it may be exactly that plus shipping."""
    pairs = set()
    for _, terms, weights in ratios:
        factors = sorted(
            term for term, weight in zip(terms, weights, strict=True) if 0.5 < weight < 1.3
        )
        if len(factors) == 2:
            pairs.add(tuple(factors))
    return np.array(sorted(pairs), np.int64).reshape(-1, 2)


def _log(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _tune(
    values: Floats, logged: bool, feature: int, terms: list[int], weights: Floats
) -> _Relation:
    """Take the shortest weights that fit about as well, so that people can check the formula."""
    values = values[:, [feature, *terms]]
    values = values[~np.isnan(values).any(axis=1)]
    own, others = values[:, 0], values[:, 1:]
    middle, unit = middle_band(own)
    unit = max(unit, 1e-100)
    limit = 1.1 * middle_band(own - others @ weights)[1] + 1e-3 * unit
    for digits in (1, 2, 3, 4, 8):
        short = [float(f"{weight:.{digits}g}") for weight in weights]
        offset, spread = middle_band(misses := own - others @ short)
        if spread <= limit:
            break
    step = np.median(np.diff(np.unique(own))) if own.min() < own.max() else unit
    spread = float(np.hypot(spread, max(0.005 * unit, 0.3 * step)))
    z = (misses - offset) / spread
    exceptions = _exceptions(z)
    excepted = (np.abs(z[:, None] - exceptions[:, 0]) < _EXCEPTION_REACH).any(axis=1)
    widening = max(np.quantile(np.abs(z) * ~excepted, 0.95) / tails.COMPANY_REACH, 1.0)
    spread, z, exceptions[:, 0] = spread * widening, z / widening, exceptions[:, 0] / widening
    errors = tails.log_error_density((own - middle) / unit) + np.log(spread / unit)
    # Misses that are all but nil would choose the heaviest tail, for its sharp peak alone.
    is_exact = np.mean(np.abs(z) < 0.1) > _EXACT_SHARE
    padding = TERMS - len(terms)
    return _Relation(
        logged,
        terms + terms[:1] * padding,
        short + [0.0] * padding,
        [offset, spread, middle, unit],
        _EXACT_FREEDOMS if is_exact else tails.best_tail(z, errors)[0],
        exceptions,
        bool(is_exact),
    )


def _exceptions(z: Floats) -> Floats:
    found = np.tile([0.0, np.inf], (_EXCEPTIONS, 1))
    far = np.sort(z[np.abs(z) > 2 * _EXCEPTION_REACH])
    for exception in found:
        company = far.searchsorted(far + 1.0) - far.searchsorted(far - 1.0)
        if company.max(initial=0) < max(4, _EXCEPTION_SHARE * len(z)):
            break
        exception[:] = far[company.argmax()], np.log(len(z) / company.max()) - 1
        far = far[np.abs(far - exception[0]) >= _EXCEPTION_REACH]
    return found
