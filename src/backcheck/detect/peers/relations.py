"""Sums and ratios that hold between numeric columns, such as total = fare + tip + tolls."""

from functools import cached_property

import numpy as np

from backcheck.detect.peers import tails
from backcheck.parts import Floats, Ints, Mask, Part, require, require_array, require_within

TERMS = 4

_SEARCH_ROWS = 1024
_LEAST_ROWS = 30
_CANDIDATES = 48
_TIGHT = 0.2  # a relation must leave at most this share of the column's spread
_WORTH_A_TERM = 0.8
_FINEST = 1e-3


class Relations(Part, frozen=True):
    """Each says: feature = offset + sum of weight * term, on plain values or on their logs."""

    features: Ints
    logged: Mask
    terms: Ints  # unused places repeat the feature, with a weight of 0
    weights: Floats
    spreads: Floats  # the offset, the spread about it, and the feature's own middle and spread
    tails: Ints

    def __post_init__(self) -> None:
        count = len(self.features)
        require_array(self.features, np.int64, count)
        require_array(self.logged, np.bool_, count)
        require_array(self.terms, np.int64, count, TERMS)
        require_array(self.weights, np.float64, count, TERMS)
        require_array(self.spreads, np.float64, 4, count)
        require(np.all(self.spreads[1::2] > 0), "a spread is not positive")
        require_array(self.tails, np.int64, count)
        require_within(self.tails, 0, len(tails.FREEDOMS))

    @classmethod
    def fit(cls, values: Floats, numeric: Mask) -> "Relations":
        plain = np.where(numeric & (np.abs(values) < 1e100), values, np.nan)[:_SEARCH_ROWS]
        best: dict[int, tuple[float, bool, Ints, Floats, Floats, int]] = {}
        for logged in (False, True):
            search = _Search(_log(plain) if logged else plain)
            for feature in search.usable:
                if found := search.explain(feature):
                    looseness, *relation = found
                    if feature not in best or looseness < _WORTH_A_TERM * best[feature][0]:
                        best[feature] = (looseness, logged, *relation)  # type: ignore[assignment]
        kept = [best[feature] for feature in sorted(best)]
        return cls(
            np.array(sorted(best), np.int64),
            np.array([relation[1] for relation in kept], np.bool_),
            np.array([relation[2] for relation in kept], np.int64).reshape(-1, TERMS),
            np.array([relation[3] for relation in kept], np.float64).reshape(-1, TERMS),
            np.array([relation[4] for relation in kept], np.float64).reshape(-1, 4).T.copy(),
            np.array([relation[5] for relation in kept], np.int64),
        )

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """The features that need a log, and where `sides` finds each feature and term."""
        wanted = np.column_stack([self.features, self.terms])
        logs = np.unique(wanted[self.logged])
        return logs, np.where(
            self.logged[:, None], np.searchsorted(logs, wanted), wanted + len(logs)
        ).T

    def sides(self, values: Floats) -> tuple[Floats, Floats]:
        """Rows by relations: the feature, and the weighted sum of its terms."""
        logs, places = self._places
        values = np.clip(values, -1e100, 1e100)
        scaled = np.hstack([_log(values.take(logs, axis=1)), values])
        total = np.zeros((len(values), len(self.features)))
        for place, weights in zip(places[1:], self.weights.T, strict=True):
            total += scaled.take(place, axis=1) * weights
        return scaled.take(places[0], axis=1), total

    def implied(self, values: Floats) -> Floats:
        total = self.sides(values)[1] + self.spreads[0]
        return np.where(self.logged, np.exp(np.minimum(total, 700)), total)

    def judge(self, values: Floats) -> tuple[Floats, Floats]:
        """As `NumberPeers.judge`, with one view."""
        own, total = self.sides(values)
        offset, spread, middle, unit = self.spreads
        honest = tails.log_density((own - total - offset) / spread, self.tails)
        return honest - np.log(spread / unit), tails.log_error_density((own - middle) / unit)


def _log(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _middle_and_spread(values: Floats) -> tuple[float, float]:
    ascending = np.sort(values)
    low, middle, high = ascending[(np.array([0.1, 0.5, 0.9]) * len(values)).astype(np.int64)]
    return float(middle), float(high - low) / 2


class _Search:
    """Forward selection by least squares, in which rows far from the fit lose their weight."""

    def __init__(self, values: Floats) -> None:
        self.values, self.known = values.T, ~np.isnan(values.T)
        self.middles, self.units = np.zeros(len(self.values)), np.ones(len(self.values))
        self.usable: list[int] = []
        for feature, known in enumerate(self.known):
            own = self.values[feature, known]
            if len(own) >= max(_LEAST_ROWS, 0.8 * len(known)) and own.min() < own.max():
                middle, spread = _middle_and_spread(own)
                self.middles[feature] = middle
                self.units[feature] = max(spread, float(np.abs(own - middle).mean()), 1e-100)
                self.usable.append(feature)
        scaled = (self.values - self.middles[:, None]) / self.units[:, None]
        self.scaled = np.where(self.known, scaled, 0.0)
        self.leverage = 1 / (1 + (self.scaled / 4) ** 2)

    def explain(self, feature: int) -> tuple[float, Ints, Floats, Floats, int] | None:
        if len(np.unique(self.scaled[feature])) < 12:
            return None
        terms, looseness = self._choose(feature)
        if looseness > _TIGHT:
            return None
        for term in terms[:]:
            fewer = [other for other in terms if other != term]
            if fewer and looseness > _WORTH_A_TERM * (loose := self._fit(feature, fewer)[2]):
                terms, looseness = fewer, loose
        weights = self._fit(feature, terms)[0][1:] * self.units[feature] / self.units[terms]
        return self._state(feature, terms, weights)

    def _choose(self, feature: int) -> tuple[list[int], float]:
        others = np.array([other for other in self.usable if other != feature], np.int64)
        trust = self.known[feature] * self.leverage[feature]
        pool = self.scaled[others] * self.leverage[others]
        terms: list[int] = []
        looseness = 1.0
        for step in range(min(TERMS, len(others))):
            root = np.sqrt(trust)
            basis = np.linalg.qr((self._design(terms) * root).T)[0]
            own = self.scaled[feature] * root
            own -= basis @ (own @ basis)
            # Candidates are tried both as they are and with their extremes pulled in.
            gains = [_gains(rest * root, basis, own) for rest in (self.scaled[others], pool)]
            terms.append(int(others[np.maximum(*gains).argmax()]))
            _, trust, looseness = self._fit(feature, terms)
            keep = others != terms[-1]
            others, pool = others[keep], pool[keep]
            if looseness <= _FINEST or looseness > (2.0, 0.8, 0.5, 0.0)[step]:
                break
        return terms, looseness

    def _design(self, terms: list[int]) -> Floats:
        return np.vstack([np.ones(self.scaled.shape[1]), self.scaled[terms]])

    def _fit(self, feature: int, terms: list[int]) -> tuple[Floats, Floats, float]:
        """Weights with the offset first, each row's trust, and the share of spread that is left."""
        design, own = self._design(terms), self.scaled[feature]
        known = self.known[[feature, *terms]].all(axis=0)
        trust = known * self.leverage[[feature, *terms]].min(axis=0) ** 2
        for _ in range(4):
            weighted = design * trust
            gram = weighted @ design.T + 1e-9 * np.eye(len(design))
            weights = np.linalg.solve(gram, weighted @ own)
            misses = np.abs(own - weights @ design)
            usual = (
                np.partition(misses[known], rank := int(0.9 * known.sum()))[rank]
                if known.any()
                else 1.0
            )
            usual = max(float(usual), _FINEST)
            trust = known / (1 + (misses / usual) ** 2) ** 2
        return weights, trust, usual

    def _state(
        self, feature: int, terms: list[int], weights: Floats
    ) -> tuple[float, Ints, Floats, Floats, int]:
        """The relation with the shortest weights that fit about as well, so that people can check it."""
        known = self.known[[feature, *terms]].all(axis=0)
        own, others = self.values[feature, known], self.values[terms][:, known]
        unit = self.units[feature]
        floor = _FINEST * unit
        limit = 1.1 * _middle_and_spread(own - weights @ others)[1] + floor
        for digits in (1, 2, 3, 4, 8):
            short = np.array([float(f"{weight:.{digits}g}") for weight in weights])
            if _middle_and_spread(own - short @ others)[1] <= limit:
                break
        misses = own - short @ others
        offset, spread = _middle_and_spread(misses)
        spread = float(np.hypot(spread, max(5 * floor, 0.3 * np.median(np.diff(np.unique(own))))))
        errors = tails.log_error_density((own - self.middles[feature]) / unit) + np.log(
            spread / unit
        )
        tail, _ = tails.best_tail((misses - offset) / spread, errors)
        padding = TERMS - len(terms)
        return (
            spread / unit,
            np.array(terms + [feature] * padding),
            np.pad(short, (0, padding)),
            np.array([offset, spread, self.middles[feature], unit]),
            tail,
        )


def _gains(candidates: Floats, basis: Floats, own: Floats) -> Floats:
    """How much of `own` each candidate explains beyond what `basis` spans."""
    lengths = np.einsum("ij,ij->i", candidates, candidates) - ((candidates @ basis) ** 2).sum(
        axis=1
    )
    return (candidates @ own) ** 2 / np.maximum(lengths, 1e-6)
