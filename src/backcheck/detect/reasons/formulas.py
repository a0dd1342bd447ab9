"""A relation between columns, written and computed as a person would."""

from collections.abc import Sequence

import numpy as np

from backcheck import words
from backcheck.detect.peers.relations import Relations
from backcheck.kernels.uncompiled.surprises import with_products
from backcheck.parts import Floats


class Formula:
    """`gaps` are the fitted rows' sorted differences from it or, if `logged`, ratios to it."""

    def __init__(
        self, relations: Relations, feature: int, names: Sequence[str], rows: Floats
    ) -> None:
        place = int(relations.features.searchsorted(feature))
        used = relations.weights[place] != 0
        self._products = relations.products
        self._terms, self._weights = relations.terms[place, used], relations.weights[place, used]
        self.logged = bool(relations.logged[place])
        offset, spread = relations.spreads[place, :2]
        self._constant = _constant(offset, spread, self.logged)
        self.is_simple = bool(np.all(np.abs(self._weights) == 1))

        factors = [[name] for name in names] + [[names[a], names[b]] for a, b in self._products]
        self.columns = sorted({name for term in self._terms for name in factors[term]})
        terms = [" * ".join(factors[term]) for term in self._terms]
        self.text = written(terms, self._weights, self._constant, self.logged)
        gaps = self.gap(rows[:, feature], self.of(rows))
        self.gaps = np.sort(gaps[np.isfinite(gaps)])

    def of(self, rows: Floats) -> Floats:
        terms = with_products(rows, self._products).take(self._terms, axis=1)
        with np.errstate(all="ignore"):
            if self.logged:
                powers = np.where(terms > 0, terms, np.nan) ** self._weights
                return self._constant * powers.prod(axis=1)
            return self._constant + (terms * self._weights).sum(axis=1)

    def gap(self, own: Floats, results: Floats) -> Floats:
        """Less the rounding error that would hide an exact relation."""
        with np.errstate(all="ignore"):
            gaps = own / results if self.logged else own - results
            size = 1.0 if self.logged else np.maximum(np.abs(own), np.abs(results)).clip(1e-100)
            grain = 10.0 ** (np.floor(np.log10(size)) - 10)
            return np.round(gaps / grain) / np.round(1 / grain, 100)


def _constant(offset: float, spread: float, logged: bool) -> float:
    """The factor or offset to as many digits as matter, and none where the spread covers it."""
    if abs(offset) <= 3 * spread:
        return float(logged)
    if logged:
        return words.rounded(float(np.exp(np.clip(offset, -600, 600))), 3)
    return words.rounded(offset, min(int(np.log10(abs(offset) / spread)) + 2, 10))


def written(names: Sequence[str], weights: Floats, constant: float, logged: bool) -> str:
    """
    >>> written(["tip", "fare"], np.array([-1.0, 2.5]), 3.0, logged=False)
    '2.5 * fare - tip + 3'
    >>> written(["hours", "miles"], np.array([-1.0, 1.0]), 1.0, logged=True)
    'miles / hours'
    """
    terms = sorted(zip(weights, names, strict=True), key=lambda term: term[0] < 0)
    if logged:
        text = words.number(constant)
        for weight, name in terms:
            power = "" if abs(weight) == 1 else f"^{words.number(abs(weight))}"
            text += f" {'*' if weight > 0 else '/'} {name}{power}"
        return text.removeprefix("1 * ")
    text = ""
    for weight, name in terms:
        factor = "" if abs(weight) == 1 else f"{words.number(abs(weight))} * "
        text += f" {'+' if weight > 0 else '-'} {factor}{name}"
    if constant:
        text += f" {'+' if constant > 0 else '-'} {words.number(abs(constant))}"
    return text[3:] if text[1:2] == "+" else f"-{text[3:]}"
