"""Finding the few columns whose weighted sum gives another."""

from collections.abc import Iterator

import numpy as np

from backcheck.detect.scaling import middle_band
from backcheck.parts import Floats, Ints

TERMS = 4  # a longer formula is hard to check by eye, and easy to fit by chance

_LEAST_ROWS = 30  # six for each weight that is fitted
_LEAST_VALUES = 12  # a column with fewer is discrete, and the trees predict it
_MOST_TARGETS = 32  # each costs a search, so this bounds the time on a wide table
_LEAST_LIKENESS = 0.3  # a sum of four equal terms still correlates 0.5 with each
_TIGHT = 0.3  # a relation leaves at most this share of its column's spread
_HOPELESS = [1.6, 0.8, 0.5, 0.0]  # the share left after each term at which the search gives up
_WORTH_A_TERM = 0.8  # a term must take a fifth off what is left
_EXACT = 1e-3  # of the spread: about what rounding to cents leaves


class RelationSearch:
    """Forward selection by least squares, in which rows far from the fit lose their weight."""

    def __init__(self, values: Floats, products: Ints | None = None) -> None:
        """The last columns of `values` are the `products` of these pairs of the others."""
        self._products = np.empty((0, 2), np.int64) if products is None else products
        self._first_product = values.shape[1] - len(self._products)
        self._known = ~np.isnan(values.T)
        self._scaled = np.zeros(self._known.shape)
        self._units = np.ones(len(self._known))
        self._usable: list[int] = []
        self._targets: list[int] = []
        for feature, known in enumerate(self._known):
            own = values[known, feature]
            if len(own) < max(_LEAST_ROWS, 0.8 * len(known)) or own.min() == own.max():
                continue
            middle, spread = middle_band(own)
            self._units[feature] = max(spread or float(np.abs(own - middle).mean()), 1e-100)
            self._scaled[feature, known] = ((own - middle) / self._units[feature]).clip(-1e6, 1e6)
            self._usable.append(feature)
            counts = np.unique(own, return_counts=True)[1]
            varied = spread and len(counts) >= _LEAST_VALUES and counts.max() < 0.6 * len(own)
            if varied and feature < self._first_product:
                self._targets.append(feature)
        self._calm = 1 / (1 + (self._scaled / 4) ** 2)
        self._tamed = self._scaled * self._calm
        self._pools = [(pool, pool * pool) for pool in (self._scaled, self._tamed)]

    def found(self) -> Iterator[tuple[int, list[int], Floats]]:
        """Each feature that others give, with those terms and their weights."""
        for feature in self._promising():
            terms, looseness = self._choose(feature)
            if looseness > _TIGHT:
                continue
            for term in terms[:]:
                fewer = [other for other in terms if other != term]
                if fewer and looseness > _WORTH_A_TERM * (loose := self._fit(feature, fewer)[2]):
                    terms, looseness = fewer, loose
            weights = self._fit(feature, terms)[0][1:]
            yield feature, terms, weights * self._units[feature] / self._units[terms]

    def _promising(self) -> list[int]:
        """The targets that go with some other column, and in a wide table those that do so best."""
        centred = self._tamed - self._tamed.mean(axis=1, keepdims=True)
        centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
        likeness = np.abs(centred[self._targets] @ centred.T)
        likeness[np.arange(len(self._targets)), self._targets] = 0
        best = likeness.max(axis=1, initial=0)
        places = np.argsort(-best, kind="stable")[:_MOST_TARGETS]
        return [self._targets[place] for place in places if best[place] > _LEAST_LIKENESS]

    def _choose(self, feature: int) -> tuple[list[int], float]:
        free = np.zeros(len(self._scaled), np.bool_)
        free[self._usable], free[feature] = True, False
        free[self._first_product :] &= (self._products != feature).all(axis=1)
        trust = self._known[feature] * self._calm[feature]
        terms: list[int] = []
        looseness = 1.0
        for hopeless in _HOPELESS[: int(free.sum())]:
            root = np.sqrt(trust)
            basis = np.linalg.qr((self._design(terms) * root).T)[0]
            left = self._scaled[feature] * root
            left -= basis @ (left @ basis)
            # A candidate's own errors could hide it, so it is also tried with them pulled in.
            gains = [_gains(*pool, root, basis, left) for pool in self._pools]
            terms.append(int(np.where(free, np.maximum(*gains), -1).argmax()))
            free[terms[-1]] = False
            _, trust, looseness = self._fit(feature, terms)
            if not _EXACT < looseness <= hopeless:
                break
        return terms, looseness

    def _design(self, terms: list[int]) -> Floats:
        return np.vstack([np.ones_like(self._scaled[0]), self._scaled[terms]])

    def _fit(self, feature: int, terms: list[int]) -> tuple[Floats, Floats, float]:
        """Weights with the offset first, each row's trust, and the share of spread that is left."""
        design, own = self._design(terms), self._scaled[feature]
        known = self._known[[feature, *terms]].all(axis=0)
        trust = known * self._calm[[feature, *terms]].min(axis=0) ** 2
        if known.sum() < _LEAST_ROWS:
            return np.zeros(len(design)), trust, np.inf
        rank = int(0.8 * known.sum())
        for _ in range(4):
            weighted = design * trust
            gram = weighted @ design.T
            weights = np.linalg.solve(
                gram + np.diag(1e-10 * gram.diagonal() + 1e-12), weighted @ own
            )
            misses = np.abs(own - weights @ design)
            usual = max(float(np.partition(misses[known], rank)[rank]), _EXACT)
            trust = known / (1 + (misses / (2 * usual)) ** 2) ** 2
        return weights, trust, usual


def _gains(
    candidates: Floats, squares: Floats, root: Floats, basis: Floats, left: Floats
) -> Floats:
    """How much of `left` each candidate, times `root`, explains beyond what `basis` spans."""
    along = candidates @ (np.column_stack([left, basis]) * root[:, None])
    lengths = squares @ root**2 - (along[:, 1:] ** 2).sum(axis=1)
    return along[:, 0] ** 2 / np.maximum(lengths, 1e-6)
