"""The cube or sphere around a table's rows in which a background is generated."""

import numpy as np

from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.parts import Floats, Mask, Part, require, require_array
from backcheck.table.schema.encoded import EncodedTable

_MARGIN = 0.1  # of each range, so that background lies on every side of the rows


class Region(Part, tag="region", frozen=True):
    """A box on every axis. With a radius, the axes of numbers are bounded by a ball instead."""

    low: Floats
    high: Floats
    numbers: int  # how many of the first axes are numbers
    radius: float | None

    def __post_init__(self) -> None:
        require_array(self.low, np.float64, None)
        require_array(self.high, np.float64, len(self.low))
        require(0 <= self.numbers <= len(self.low), "an index is out of range")

    @classmethod
    def around(cls, points: Floats, numbers: int, sphere: bool) -> "Region":
        low, high = points.min(axis=0), points.max(axis=0)
        margin = _MARGIN * (high - low)
        offsets = (points - (low + high) / 2)[:, :numbers]
        radius = (1 + 2 * _MARGIN) * float(np.linalg.norm(offsets, axis=1).max())
        return cls(low - margin, high + margin, numbers, radius if sphere and radius else None)

    def holds(self, points: Floats) -> Mask:
        within = (points >= self.low) & (points <= self.high)
        if self.radius is None:
            return np.asarray(within.all(axis=1))
        offsets = points[:, : self.numbers] - self._centre
        return within[:, self.numbers :].all(axis=1) & ((offsets**2).sum(axis=1) <= self.radius**2)

    def draw(
        self, coordinates: Coordinates, encoded: EncodedTable, count: int, seed: int
    ) -> Floats:
        """Points that are even in numbers and in levels, and blank as often as `encoded` are."""
        rng = np.random.default_rng(seed)
        drawn = encoded.take(rng.integers(len(encoded), size=count))
        for position in coordinates.coded:
            drawn.values[:, position] = rng.choice(np.unique(encoded.values[:, position]), count)
        points = coordinates.place(drawn)
        blank = np.isnan(drawn.values[:, coordinates.numbers])
        points[:, : self.numbers] = np.where(blank, 0.0, self._draw_numbers(count, rng))
        return points

    def _draw_numbers(self, count: int, rng: np.random.Generator) -> Floats:
        shape = (count, self.numbers)
        if self.radius is None:
            return rng.uniform(self.low[: self.numbers], self.high[: self.numbers], shape)
        directions = rng.standard_normal(shape)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return self._centre + directions * self.radius * rng.random((count, 1)) ** (
            1 / self.numbers
        )

    @property
    def _centre(self) -> Floats:
        return (self.low + self.high)[: self.numbers] / 2
