"""Cells as finite numbers on one scale, for the guard's own classifier and detector."""

from collections.abc import Callable

import numpy as np

from backcheck.checks.dates.date_slip import believable_days
from backcheck.detect.scaling import standard_scale
from backcheck.guard.defaults.indicators import Indicators
from backcheck.kernels.surprises import LARGEST
from backcheck.parts import (
    Floats,
    Ints,
    Part,
    lazy,
    require,
    require_array,
    require_positive,
    require_within,
)
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import EncodedTable

_BLOCK_CELLS = 2**22  # 32 MB of points


class Coordinates(Part, tag="coordinates", frozen=True):
    """Axes in order: z-scores of numbers, gross slips of moments, then indicators."""

    numbers: Ints  # positions among the features
    centres: Floats
    scales: Floats
    moments: Ints
    usual_moments: Floats  # by (earliest, latest)
    coded: Ints
    indicators: Indicators
    linear_reach: float = (
        10.0  # z-scores grow as a logarithm past this, so that no square overflows
    )

    def __post_init__(self) -> None:
        for positions in (self.numbers, self.moments, self.coded):
            require_array(positions, np.int64, None)
            require_within(positions, 0, len(self.indicators.starts))
        require_array(self.centres, np.float64, len(self.numbers))
        require_array(self.scales, np.float64, len(self.numbers))
        require_array(self.usual_moments, np.float64, len(self.moments), 2)
        require(np.all(self.scales > 0), "a scale is out of range")
        require_positive(self.linear_reach)
        for sizes in (self.centres, self.scales, self.usual_moments):
            require(np.isfinite(sizes).all(), "a number is not finite")

    @classmethod
    def fit(cls, encoded: EncodedTable) -> "Coordinates":
        numbers, moments, coded = _positions(encoded.features)
        spreads = np.array([standard_scale(encoded.values[:, at]) for at in numbers])
        centres, scales = spreads.reshape(-1, 2).T.copy()
        usual = np.array([_usual_moments(encoded.values[:, at]) for at in moments]).reshape(-1, 2)
        return cls(numbers, centres, scales, moments, usual, coded, Indicators.fit(encoded))

    def suits(self, features: tuple[Feature, ...]) -> bool:
        pairs = zip(_positions(features), (self.numbers, self.moments, self.coded), strict=True)
        return self.indicators.suits(features) and all(np.array_equal(*pair) for pair in pairs)

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.moments) + self.indicators.width

    def place(self, encoded: EncodedTable, *, show_gaps: bool = False) -> Floats:
        """The rows as points. With `show_gaps`, an everyday blank is NaN on its feature's axes."""
        points, slots = (
            np.zeros((len(encoded), self.width)),
            self.indicators.slots(encoded, self.coded),
        )
        numbers, first_indicator = len(self.numbers), self.width - self.indicators.width
        points[:, :numbers] = self._z_scores(encoded.values[:, self.numbers])
        if len(self.moments):
            points[:, numbers:first_indicator] = self._slips(encoded.values[:, self.moments])
        self.indicators.write_to(points[:, first_indicator:], slots)
        if show_gaps and np.count_nonzero(gaps := self.indicators.gaps[slots]):
            unknown = gaps[:, self._owners]
            unknown[:, first_indicator] = False
            points[unknown] = np.nan
        return points

    def in_blocks(self, encoded: EncodedTable, measure: Callable[[EncodedTable], Floats]) -> Floats:
        """`measure(cells)`, a block at a time, since points can be far wider than the table."""
        size = max(_BLOCK_CELLS // self.width, 1)
        if len(encoded) <= size:
            return measure(encoded)
        blocks = np.split(np.arange(len(encoded)), range(size, len(encoded), size))
        return np.concatenate([measure(encoded.take(block)) for block in blocks])

    @lazy
    def _owners(self) -> Ints:
        return np.concatenate([self.numbers, self.moments, [0], self.indicators.owners])

    def _z_scores(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            z = (numbers - self.centres) / self.scales
        z[np.isnan(z)] = 0.0
        if np.count_nonzero(far := np.abs(z) > self.linear_reach):
            sizes = np.minimum(np.abs(z[far]), LARGEST) / self.linear_reach
            z[far] = np.copysign(self.linear_reach * (1 + np.log(sizes)), z[far])
        return z

    def _slips(self, moments: Floats) -> Floats:
        days = np.maximum(self.usual_moments[:, 0] - moments, moments - self.usual_moments[:, 1])
        return np.where(days > 0, self.linear_reach + np.log1p(np.clip(days, 0, LARGEST)), 0.0)


def _positions(features: tuple[Feature, ...]) -> list[Ints]:
    roles = np.array([feature.role for feature in features])
    groups = (("number", "hour"), ("moment",), ("category", "weekday"))
    return [np.flatnonzero(np.isin(roles, group)).astype(np.int64) for group in groups]


def _usual_moments(days: Floats) -> tuple[float, float]:
    known = days[~np.isnan(days)]
    return believable_days(known) if len(known) else (-LARGEST, LARGEST)
