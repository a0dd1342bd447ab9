"""Which of a batch's moves matter, and how far each is past its share of the false alarms."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from backcheck.feeds import relations
from backcheck.feeds.statistics import QUANTILES, Statistic
from backcheck.feeds.yardstick import Move
from backcheck.parts import lazy

# The commonest faults get a part of the false alarms each, and all other statistics share one.
_FAMILIES = {
    "rows": "rows",
    "repeats": "rows",
    "blank": "blank",
    "decimals": "form",
    "seen": "form",
}
_FAMILIES |= dict.fromkeys(relations.NAMES, "relations")
_PARTS = len(set(_FAMILIES.values())) + 2  # the last is for faults that have a name

# These, and the least changes below, were chosen on the tuning feeds of the benchmark of the gate.
_RESTLESS, _FURTHER = (1.3, 2.5), 2.5
_OF_AMOUNT = {"mean", "size", "spread", "level", "same", "zero", "hour", *QUANTILES}
_OF_FORM, _FAMILIAR = {"length", "shape", "small"}, 0.9
_OF_BULK = {"mean", "size", "spread", *QUANTILES}
_NEW_NUMBERS = 0.5
_MEAN_SPREADS, _QUANTILE_SPREADS = 1, 5


def _factor(move: Move) -> float:
    return max(move.now, move.expected) / max(min(move.now, move.expected), 1e-300)


def _times(factor: float) -> Callable[[Move], bool]:
    return lambda move: _factor(move) >= factor


def _risen(by: float) -> Callable[[Move], bool]:
    return lambda move: move.now - move.expected >= by


def _moved(by: float) -> Callable[[Move], bool]:
    return lambda move: abs(move.now - move.expected) >= by


def _fallen(to: float, least: float) -> Callable[[Move], bool]:
    return lambda move: move.expected >= least and move.now <= to * move.expected


def _is_unseen(move: Move) -> bool:
    """A column that never brings new values may bring few, and any other must bring many."""
    least = min(0.1 + 5 * (1 - move.past[-10:].min()), 0.75 * move.expected)
    return move.expected >= 0.3 and move.expected - move.now >= least


def _is_uncorrelated(move: Move) -> bool:
    is_firm = np.quantile(move.past * np.sign(move.expected), 0.1) >= 0.45
    return bool(is_firm and move.now / move.expected <= 0.25)


def _is_cut_short(move: Move) -> bool:
    return bool(move.now <= 0.6 * move.past.min() and np.ptp(move.past) <= 0.3 * move.expected)


# However steady a feed, a smaller change than these breaks nothing.
_MATTERS: dict[str, Callable[[Move], bool]] = {
    "rows": lambda move: _factor(move) >= (1.4 if move.now < move.expected else 1.7),
    "repeats": _risen(0.05),
    "blank": _risen(0.1),
    "stray": _risen(0.02),
    "size": _times(1.3),
    "spread": _times(3),
    "negative": _moved(0.25),
    "zero": _risen(0.15),
    "same": _risen(0.2),
    "decimals": lambda move: _factor(move) >= 10 and max(move.now, move.expected) >= 0.5,
    "seen": _is_unseen,
    "distinct": lambda move: _factor(move) >= 2 or (move.past.min() > 0.99 and move.now < 0.9),
    "level": lambda move: _moved(0.3)(move) and bool(move.past.any()),
    "shape": _moved(0.25),
    "small": _moved(0.3),
    "length": _times(1.3),
    "midnight": _moved(0.5),
    "hour": lambda move: 1.5 <= abs(move.now - move.expected) <= 22.5,
    "covers": _is_cut_short,
    "moves with": _is_uncorrelated,
    "follows": _fallen(0.9, 0.95),
    "goes with": _fallen(0.75, 0.8),
}


def to_none(move: Move) -> float:
    """The excess of a fall to 0: from its smallest so far, beside how far that is from usual."""
    return float(move.past.min() / (np.median(move.past) or 1) * np.sqrt(len(move.past)) / 2)


@dataclass(frozen=True)
class Moves:
    by_statistic: Mapping[Statistic, Move]

    def __iter__(self) -> Iterator[Move]:
        return iter(self.by_statistic.values())

    def get(self, column: str, name: str) -> Move | None:
        return self.by_statistic.get(Statistic(column, name))

    def of(self, column: str) -> list[Move]:
        """Without its relations."""
        return self._by_column.get(column, [])

    def matters(self, move: Move) -> bool:
        column, name, _ = move.statistic
        spread, same, seen = (self.get(column, one) for one in ("spread", "same", "seen"))
        if name in _OF_FORM and seen and seen.now >= _FAMILIAR:
            return False  # known values, in other shares
        if name == "seen" and spread and move.now > _NEW_NUMBERS * move.expected:
            return False  # a season brings some
        if name in ("zero", "same") and np.count_nonzero(move.past >= move.now) > 1:
            return False  # dry weeks have come before
        is_sparse = same is not None and same.expected > 0.5
        if name in _OF_BULK and is_sparse and not self.has_strange_values(column):
            return False  # a few cells decide these
        if name != "mean" and name not in QUANTILES:
            return name in _MATTERS and bool(_MATTERS[name](move))
        usual = max(spread.expected, np.median(spread.past)) if spread else abs(move.expected) / 10
        least = usual * (_MEAN_SPREADS if name == "mean" else _QUANTILE_SPREADS)
        return bool(abs(move.now - move.expected) >= least > 0)

    def excess(self, move: Move) -> float:
        """Over 1, it is beyond its share."""
        family = _FAMILIES.get(move.statistic.name)
        excess = move.excess(_PARTS * self._counts[family])
        if move.statistic.name == "decimals" and move.now == 0:
            return max(excess, to_none(move))
        return excess / self._room(move)

    def for_each_sigma(self, move: Move) -> float:
        return self.excess(move._replace(sigmas=1.0))

    def as_named(self, move: Move) -> float:
        """The same for a fault with a name, which only a few statistics are asked about."""
        excess = move.excess(len(self._by_column)) * self.matters(move)
        return excess / self._room(move) ** 0.5

    def _room(self, move: Move) -> float:
        """Weather and the like move a column far, but leave it the sort of values that it had."""
        column, name, _ = move.statistic
        if name not in _OF_AMOUNT or self.has_strange_values(column):
            return 1.0
        return float(np.interp(move.restless, _RESTLESS, (1, _FURTHER)))

    def has_strange_values(self, column: str) -> bool:
        seen, decimals = self.get(column, "seen"), self.get(column, "decimals")
        is_unseen = seen is not None and self.matters(seen)
        return is_unseen or (
            decimals is not None and decimals.excess(1) > 1 and _moved(0.5)(decimals)
        )

    @lazy
    def _counts(self) -> Counter[str | None]:
        return Counter(_FAMILIES.get(one.name) for one in self.by_statistic)

    @lazy
    def _by_column(self) -> dict[str, list[Move]]:
        found: dict[str, list[Move]] = {}
        for one, move in self.by_statistic.items():
            if one.name not in relations.NAMES:
                found.setdefault(one.column, []).append(move)
        return found
