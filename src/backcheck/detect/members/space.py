"""Rows as points: numbers on one scale, and categories as codes that match or don't."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backcheck.detect.peers.tails import LARGEST
from backcheck.parts import Floats, Ints, Part, Singles, require, require_array
from backcheck.table.cells import Cells

Codes = NDArray[np.int16]

_KNEE = 3.0  # in spreads; past it, distances grow as a logarithm


class Points(NamedTuple):
    numbers: Singles
    codes: Codes

    def head(self, rows: int) -> "Points":
        return Points(self.numbers[:rows], self.codes[:rows])


class Space(Part, frozen=True):
    """A blank number sits at its column's middle. Where blanks occur, a code marks them too."""

    numeric: Ints
    middles: Floats
    spreads: Floats
    coded: Ints
    with_blanks: Ints

    def __post_init__(self) -> None:
        for features in (self.numeric, self.coded, self.with_blanks):
            require_array(features, np.int64, None)
        require_array(self.middles, np.float64, len(self.numeric))
        require_array(self.spreads, np.float64, len(self.numeric))
        require(np.all(self.spreads > 0), "a spread is not positive")

    @classmethod
    def fit(cls, cells: Cells) -> "Space":
        roles = np.array([feature.role for feature in cells.features])
        numeric = np.flatnonzero(np.isin(roles, ["number", "hour"]))
        scales = np.array([_scale(cells.values[:, index]) for index in numeric]).reshape(-1, 2)
        return cls(
            numeric,
            scales[:, 0].copy(),
            scales[:, 1].copy(),
            np.flatnonzero(np.isin(roles, ["category", "weekday"])),
            np.flatnonzero(np.isnan(cells.values).any(axis=0)),
        )

    def points(self, values: Floats) -> Points:
        with np.errstate(over="ignore"):
            scaled = (values.take(self.numeric, axis=1) - self.middles) / (_KNEE * self.spreads)
        bounded = scaled.clip(-1e30, 1e30).astype(np.float32)
        bounded[np.isnan(bounded)] = 0
        blanks = np.isnan(values.take(self.with_blanks, axis=1))
        codes = np.hstack([values.take(self.coded, axis=1).astype(np.int16), blanks])
        return Points(np.float32(_KNEE) * np.arcsinh(bounded), codes)


def _scale(values: Floats) -> tuple[float, float]:
    """The median, and a spread that neither a long tail nor one very common value can ruin."""
    values = values[np.abs(values) < LARGEST]
    if len(values) == 0:
        return 0.0, 1.0
    least, low, middle, high, most = np.quantile(values, [0.002, 0.25, 0.5, 0.75, 0.998])
    if least < most:
        values = values.clip(least, most)
    average = 1.25 * np.abs(values - middle).mean()
    spread = np.sqrt(max((high - low) / 1.35, average / 2)) * np.sqrt(average)
    if low == high or len(np.unique(values)) == 2:
        spread = max(spread, values.std())
    return float(middle), float(spread) if spread > 1 / LARGEST else max(abs(middle), 1.0)
