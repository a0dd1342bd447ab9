"""Rows as points, with numbers on one scale and levels that match or don't; and a stored few."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backcheck.detect.sampling import commonest_first
from backcheck.detect.scaling import robust_scale
from backcheck.kernels.mixed_neighbours import Rows
from backcheck.kernels.points import place_numbers
from backcheck.parts import (
    Floats,
    Ints,
    Mask,
    Part,
    Singles,
    require,
    require_array,
    require_positive,
)
from backcheck.table.schema.encoded import EncodedTable

Codes = NDArray[np.int16]

_COMMON_WEIGHT = 0.3  # in nats, so that a level that every row has still weighs something


class Points(NamedTuple):
    numbers: Singles
    codes: Codes
    weights: Singles

    def head(self, rows: int) -> "Points":
        return Points(self.numbers[:rows], self.codes[:rows], self.weights[:rows])

    def where(self, kept: Mask) -> "Points":
        return Points(self.numbers[kept], self.codes[kept], self.weights[kept])


class Space(Part, tag="space", frozen=True):
    """A blank number sits at its column's middle. Where blanks occur, a code marks them too."""

    numeric: Ints
    middles: Floats
    spreads: Floats
    coded: Ints
    ranks: Codes  # a run for each coded feature: a new level, then each code; -1 if not fitted on
    weights: Singles  # in the same runs; a rare level lies further from the others
    starts: Ints
    with_blanks: Ints
    linear_reach: float = 3.0  # in spreads; past it, where normal values end, growth is logarithmic

    def __post_init__(self) -> None:
        for features in (self.numeric, self.coded, self.with_blanks):
            require_array(features, np.int64, None)
        require_array(self.middles, np.float64, len(self.numeric))
        require_array(self.spreads, np.float64, len(self.numeric))
        require_array(self.starts, np.int64, len(self.coded) + 1)
        require_array(self.ranks, np.int16, int(self.starts[-1]))
        require_array(self.weights, np.float32, len(self.ranks))
        require(self.starts[0] == 0 and np.all(np.diff(self.starts) > 0), "bad runs")
        require(np.all(self.spreads > 0), "a spread is not positive")
        require_positive(self.linear_reach)

    @classmethod
    def fit(cls, encoded: EncodedTable, rarity_power: float) -> "Space":
        roles = np.array([feature.role for feature in encoded.features])
        numeric = np.flatnonzero(np.isin(roles, ["number", "hour"]))
        scales = np.array([robust_scale(encoded.values[:, index]) for index in numeric]).reshape(
            -1, 2
        )
        coded = np.flatnonzero(np.isin(roles, ["category", "weekday"]))
        runs = [
            _ranks(encoded.values[:, index], len(encoded.features[index].levels)) for index in coded
        ]
        ranks = np.concatenate([np.empty(0, np.int16), *(ranks for ranks, _ in runs)])
        shares = np.concatenate([np.empty(0), *(counts / len(encoded) for _, counts in runs)])
        weights = (_COMMON_WEIGHT - np.log(np.maximum(shares, 0.5 / len(encoded)))) ** rarity_power
        weights *= len(coded) / max(weights @ shares, 1e-9)
        return cls(
            numeric,
            scales[:, 0].copy(),
            scales[:, 1].copy(),
            coded,
            ranks,
            weights.astype(np.float32),
            np.cumsum([0, *(len(ranks) for ranks, _ in runs)]),
            np.flatnonzero(np.isnan(encoded.values).any(axis=0)),
        )

    def points(self, values: Floats) -> Points:
        values = np.ascontiguousarray(values)
        numbers = np.empty((len(values), len(self.numeric)), np.float32)
        place_numbers(values, self.numeric, self.middles, self.spreads, self.linear_reach, numbers)
        width = len(self.coded)
        shape = len(values), width + len(self.with_blanks)
        codes, weights = np.empty(shape, np.int16), np.ones(shape, np.float32)
        places = values[:, self.coded].astype(np.int64) + 1 + self.starts[:-1]
        codes[:, :width] = self.ranks.take(places, mode="clip")
        codes[:, width:] = np.isnan(values[:, self.with_blanks])
        weights[:, :width] = self.weights.take(places, mode="clip")
        return Points(numbers, codes, weights)


def _ranks(codes: Floats, levels: int) -> tuple[Codes, Ints]:
    """The rank and count of a new level and then of each code."""
    ranks, counts = np.full(levels + 1, -1, np.int16), np.zeros(levels + 1, np.int64)
    seen, counts_seen = commonest_first(codes)
    ranks[seen + 1], counts[seen + 1] = np.arange(len(seen)), counts_seen
    return ranks, counts


class Reference(Part, tag="reference", frozen=True):
    """Columns by rows."""

    numbers: Singles
    codes: Codes
    weights: Singles

    def __post_init__(self) -> None:
        require_array(self.numbers, np.float32, None, None)
        require_array(self.codes, np.int16, None, self.size)
        require_array(self.weights, np.float32, *self.codes.shape)
        require(self.size > 0, "there are no reference rows")

    @classmethod
    def of(cls, points: Points) -> "Reference":
        # A level that was never counted must not match a new one.
        codes = np.where(points.codes < 0, np.int16(-2), points.codes)
        return cls(points.numbers.T.copy(), codes.T.copy(), points.weights.T.copy())

    @property
    def size(self) -> int:
        return self.numbers.shape[1]

    @property
    def columns(self) -> Rows:
        return self.numbers, self.codes, self.weights

    def check(self, numbers: int, codes: int) -> None:
        require((len(self.numbers), len(self.codes)) == (numbers, codes), "columns disagree")
