"""Cells as finite numbers on one scale, for the guard's own classifier and detector."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from backcheck.guard.flags import Flags
from backcheck.parts import Floats, Ints, Part, require, require_array, require_within
from backcheck.table.cells import Cells, Feature

_LINEAR = 10.0  # z-scores grow as a logarithm past this, so that no square overflows
_HUGE = 1e150
_SLIP_DAYS = 7305.0
_BLOCK_CELLS = 2**22


class Coordinates(Part, frozen=True):
    """Axes in order: z-scores of numbers, gross slips of moments, then flags."""

    numbers: Ints  # positions among the features
    centres: Floats
    scales: Floats
    moments: Ints
    usual_moments: Floats  # by (earliest, latest)
    coded: Ints
    flags: Flags

    def __post_init__(self) -> None:
        for positions in (self.numbers, self.moments, self.coded):
            require_array(positions, np.int64, None)
            require_within(positions, 0, len(self.flags.starts))
        require_array(self.centres, np.float64, len(self.numbers))
        require_array(self.scales, np.float64, len(self.numbers))
        require_array(self.usual_moments, np.float64, len(self.moments), 2)
        require(np.all(self.scales > 0), "a scale is out of range")
        for sizes in (self.centres, self.scales, self.usual_moments):
            require(np.isfinite(sizes).all(), "a number is not finite")

    @classmethod
    def fit(cls, cells: Cells) -> "Coordinates":
        numbers, moments, coded = _positions(cells.features)
        spreads = np.array([_centre_and_scale(cells.values[:, at]) for at in numbers])
        centres, scales = spreads.reshape(-1, 2).T.copy()
        usual = np.array([_usual_moments(cells.values[:, at]) for at in moments]).reshape(-1, 2)
        return cls(numbers, centres, scales, moments, usual, coded, Flags.fit(cells))

    def suits(self, features: tuple[Feature, ...]) -> bool:
        pairs = zip(_positions(features), (self.numbers, self.moments, self.coded), strict=True)
        return self.flags.suits(features) and all(np.array_equal(*pair) for pair in pairs)

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.moments) + self.flags.width

    def place(self, cells: Cells, *, show_gaps: bool = False) -> Floats:
        """The rows as points. With `show_gaps`, an everyday blank is NaN on its feature's axes."""
        points, slots = np.zeros((len(cells), self.width)), self.flags.slots(cells, self.coded)
        numbers, first_flag = len(self.numbers), self.width - self.flags.width
        points[:, :numbers] = self._z_scores(cells.values[:, self.numbers])
        if len(self.moments):
            points[:, numbers:first_flag] = self._slips(cells.values[:, self.moments])
        self.flags.raise_in(points[:, first_flag:], slots)
        if show_gaps and (gaps := self.flags.gaps[slots]).any():
            unknown = gaps[:, self._owners]
            unknown[:, first_flag] = False
            points[unknown] = np.nan
        return points

    def in_blocks(self, cells: Cells, measure: Callable[[Cells], Floats]) -> Floats:
        """`measure(cells)`, a block at a time, since points can be far wider than the table."""
        size = max(_BLOCK_CELLS // self.width, 1)
        if len(cells) <= size:
            return measure(cells)
        blocks = np.split(np.arange(len(cells)), range(size, len(cells), size))
        return np.concatenate([measure(cells.take(block)) for block in blocks])

    @cached_property
    def _owners(self) -> Ints:
        return np.concatenate([self.numbers, self.moments, [0], self.flags.owners])

    def _z_scores(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            z = (numbers - self.centres) / self.scales
        z[np.isnan(z)] = 0.0
        far = np.abs(z) > _LINEAR
        sizes = np.minimum(np.abs(z[far]), _HUGE)
        z[far] = np.copysign(_LINEAR * (1 + np.log(sizes / _LINEAR)), z[far])
        return z

    def _slips(self, moments: Floats) -> Floats:
        days = np.maximum(self.usual_moments[:, 0] - moments, moments - self.usual_moments[:, 1])
        return np.where(days > 0, _LINEAR + np.log1p(np.clip(days, 0, _HUGE)), 0.0)


def _positions(features: tuple[Feature, ...]) -> list[Ints]:
    roles = np.array([feature.role for feature in features])
    groups = (("number", "hour"), ("moment",), ("category", "weekday"))
    return [np.flatnonzero(np.isin(roles, group)).astype(np.int64) for group in groups]


def _centre_and_scale(column: Floats) -> tuple[float, float]:
    """The median, and the standard deviation unless a few gross values have blown that up."""
    finite = np.clip(column[np.isfinite(column)], -_HUGE, _HUGE)
    if not len(finite):
        return 0.0, 1.0
    low, centre, high = np.quantile(finite, [0.01, 0.5, 0.99], method="nearest")
    offsets = finite - centre
    trimmed = np.clip(offsets, low - centre, high - centre).std()
    scale = min(offsets.std(), 3 * trimmed or np.inf)
    return centre, scale or 0.03 * abs(centre) or 0.03


def _usual_moments(column: Floats) -> tuple[float, float]:
    """Wide enough that rows from the years to come are never odd for their date."""
    finite = column[np.isfinite(column)]
    if not len(finite):
        return -_HUGE, _HUGE
    early, late = np.quantile(finite, [0.01, 0.99], method="nearest")
    margin = _SLIP_DAYS + late - early
    return early - margin, late + margin
