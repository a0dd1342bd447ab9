"""Counts and ranges of the fitted rows, with the latest ones remembered."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from backcheck import words
from backcheck.detect.peers.grid import Bins, Grid
from backcheck.detect.reasons import conditions
from backcheck.detect.reasons.conditions import Bits, Condition, pack
from backcheck.parts import Floats, Mask, lazy
from backcheck.table.schema.columns import Feature

_REMEMBERED = 2048  # conditions of 8 kB each, at the most rows


class Evidence:
    """`values` and `bins` are features by rows."""

    def __init__(
        self, features: Sequence[Feature], grid: Grid, values: Floats, bins: Bins, counted: int
    ) -> None:
        self.features, self.grid, self.values, self.bins = features, grid, values, bins
        self.size, self.counted = values.shape[1], counted
        self.everyone = pack(np.ones(self.size, np.bool_))
        self._within = lru_cache(_REMEMBERED)(self._find_within)
        self.equal_to = lru_cache(_REMEMBERED)(self._find_equal_to)
        self.unspiked = lru_cache(_REMEMBERED)(self._find_unspiked)
        self.beyond = lru_cache(_REMEMBERED)(self._find_beyond)
        self.peer_values = lru_cache(_REMEMBERED // 16)(self._find_peer_values)
        self.peer_counts = lru_cache(_REMEMBERED)(self._find_peer_counts)

    def rows(self, count: int) -> str:
        return words.rows(count, self.size < self.counted)

    def within(self, feature: int, allowed: Mask) -> Condition:
        return self._within(feature, allowed.tobytes())

    def meeting(self, where: Sequence[Condition]) -> Bits:
        return np.bitwise_and.reduce([self.everyone, *(condition.rows for condition in where)])

    def _find_within(self, index: int, allowed_bytes: bytes) -> Condition:
        allowed, feature = np.frombuffer(allowed_bytes, np.bool_), self.features[index]
        rows = allowed.take(self.bins[index])
        ascending = np.empty(0) if feature.is_coded else self.peer_values(index, ())
        return Condition(
            feature.name,
            conditions.phrase(self.grid, index, feature, allowed, ascending),
            pack(rows),
            is_level=feature.is_coded and not allowed[-1],
        )

    def _find_equal_to(self, index: int, value: float | None, negated: bool = False) -> Condition:
        """`None` is a blank number."""
        feature, values = self.features[index], self.values[index]
        equal = np.isnan(values) if value is None else values == value
        wording = f"{feature.name} is {'not ' if negated else ''}{self.show(index, value)}"
        return Condition(feature.name, wording, pack(equal != negated))

    def _find_unspiked(self, index: int) -> Bits:
        """The rows whose number is neither blank nor one of the values that many rows share."""
        return pack(~np.isin(self.bins[index], self.grid.single_valued(index)))

    def _find_beyond(self, index: int, bound: float, above: bool) -> Condition:
        values, name = self.values[index], self.features[index].name
        wording = f"{name} is at {'least' if above else 'most'} {words.number(bound)}"
        return Condition(name, wording, pack(values >= bound if above else values <= bound))

    def _find_peer_values(self, index: int, where: tuple[Condition, ...]) -> Floats:
        """Sorted, without blanks."""
        values = self.values[index].compress(conditions.unpack(self.meeting(where), self.size))
        return np.sort(values[~np.isnan(values)])

    def _find_peer_counts(
        self, index: int, where: tuple[Condition, ...]
    ) -> tuple[int, float | None, int]:
        """The number of peers, their commonest value (`None` for a blank number) and its count."""
        peers, values = int(conditions.count(self.meeting(where))), self.peer_values(index, where)
        starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
        runs = np.diff(starts, append=len(values))
        if peers - len(values) >= runs.max():
            return peers, None, peers - len(values)
        return peers, float(values[starts[runs.argmax()]]), int(runs.max())

    def show(self, index: int, value: float | None) -> str:
        feature = self.features[index]
        if value is None or np.isnan(value):
            return "blank"
        if feature.is_coded:
            return words.text(feature.levels[int(value)]) if value >= 0 else "a new level"
        return words.day(value) if feature.role == "moment" else words.number(value)

    def as_written(self, index: int, value: float) -> str | None:
        """An expected value, written as the column's own cells are."""
        feature = self.features[index]
        if np.isnan(value) or feature.role not in ("number", "category"):
            return None
        if feature.is_coded:
            return feature.levels[int(value)] or None
        return words.number(round(words.rounded(value, 5), self._decimals[index]))

    @lazy
    def _decimals(self) -> list[int]:
        """The decimal places to which nearly all of each feature's values are written."""
        some = np.nan_to_num(self.values[:, :256], posinf=0, neginf=0).clip(-1e100, 1e100)
        exact = np.array(
            [(np.round(some, places) == some).mean(axis=1) > 0.95 for places in range(7)]
        )
        return np.where(exact.any(axis=0), exact.argmax(axis=0), 300).tolist()
