"""Cells as small bin numbers, which trees split on and reasons can put into words."""

import numpy as np
from numpy.typing import NDArray

from backcheck.detect.sampling import commonest_first
from backcheck.kernels.peer_lookups import bin_rows
from backcheck.parts import Floats, Ints, Mask, Part, lazy, require, require_array
from backcheck.table.schema.encoded import BLANK_CODE, EncodedTable

Bins = NDArray[np.uint8]

_NUMBER_BINS = 32  # about 3% of the rows each, finer than the groups that a tree makes
_LEVEL_BINS = 250  # so that a bin's number fits in a byte
_LEVEL_ROWS = 4  # rarer levels share the last bin
_DISCRETE_VALUES = 12  # months, ratings and small counts have no more
_DISCRETE_COVER = 0.95  # allows for such a column's errors
SPIKE_SHARE = 0.25  # a value this common, such as a toll of 0, would squeeze the quartiles


class Grid(Part, tag="grid", frozen=True):
    """Bin 0 is the blank. A number's other bins lie between its marks, which are lower edges.

    A category's marks are the codes that have a bin, and its last bin takes all other levels.
    A value that many rows share is a spike. It has a bin to itself, closed by the next float up.
    """

    coded: Mask
    starts: Ints
    marks: Floats

    def __post_init__(self) -> None:
        require_array(self.coded, np.bool_, None)
        require_array(self.starts, np.int64, len(self.coded) + 1)
        require_array(self.marks, np.float64, int(self.starts[-1]))
        counts = np.diff(self.starts)
        require(self.starts[0] == 0 and np.all((counts >= 0) & (counts < 254)), "bad bins")

    @classmethod
    def fit(cls, encoded: EncodedTable) -> "Grid":
        marks = [
            _level_marks(values)
            if feature.is_coded
            else _number_marks(values, feature.role == "hour")
            for feature, values in zip(encoded.features, encoded.values.T, strict=True)
        ]
        coded = np.array([feature.is_coded for feature in encoded.features])
        return cls(coded, np.cumsum([0, *map(len, marks)]), np.concatenate(marks))

    @lazy
    def widths(self) -> Ints:
        return np.diff(self.starts) + np.where(self.coded, 1, 2)

    def marks_of(self, feature: int) -> Floats:
        return self.marks[self.starts[feature] : self.starts[feature + 1]]

    def spikes(self, feature: int) -> Ints:
        """The bins of a number that each hold one value: the mark before the bin's own."""
        marks = self.marks_of(feature)
        return np.flatnonzero(np.nextafter(marks[:-1], np.inf) == marks[1:]) + 2

    def single_valued(self, feature: int) -> Ints:
        """A number's blank bin and its spikes."""
        return np.append(0, self.spikes(feature))

    def value_of(self, feature: int) -> Floats:
        """By bin: the level code, or the lowest number, that it holds. NaN where there is none."""
        marks = self.marks_of(feature)
        return np.append(marks, np.nan) if self.coded[feature] else np.append([np.nan] * 2, marks)

    def bins(self, values: Floats) -> Bins:
        bins = np.empty(values.shape, np.uint8)
        bin_rows(np.ascontiguousarray(values), self.coded, self.starts, self.marks, bins)
        return bins


def class_by_bin(named: Ints) -> Ints:
    """The `named` bins are classes 1, 2 and so on, and class 0 takes all the others."""
    classes = np.zeros(256, np.int64)
    classes[named] = np.arange(1, len(named) + 1)
    return classes


def _level_marks(codes: Floats) -> Floats:
    levels, counts = commonest_first(codes)
    return np.union1d([BLANK_CODE], levels[counts >= _LEVEL_ROWS][:_LEVEL_BINS]).astype(np.float64)


def _number_marks(values: Floats, hours: bool) -> Floats:
    values = np.sort(values[np.abs(values) < 1e300])
    if len(values) == 0:
        return values
    distinct, counts = np.unique(values, return_counts=True)
    common = counts >= max(_LEVEL_ROWS, 0.005 * len(values))
    if hours:
        spikes, edges = distinct[:24], values[:0]
    elif common.sum() <= _DISCRETE_VALUES and counts[common].sum() >= _DISCRETE_COVER * len(values):
        spikes, edges = distinct[common], values[:0]
    else:
        spikes = distinct[counts >= max(_LEVEL_ROWS, SPIKE_SHARE * len(values))]
        rest = values[~np.isin(values, spikes)]
        edges = _round_edges(rest) if len(rest) else rest
    return np.unique(np.concatenate([edges, spikes, np.nextafter(spikes, np.inf)]))


def _round_edges(ascending: Floats) -> Floats:
    """Quantiles, each written with no more digits than the width of its bins calls for."""
    quantiles = ascending[np.arange(_NUMBER_BINS + 1) * (len(ascending) - 1) // _NUMBER_BINS]
    quantiles = np.unique(quantiles)
    gaps = np.diff(quantiles)
    narrower = np.minimum(gaps, np.append(gaps[1:], np.inf))
    digits = np.ceil(-np.log10(np.maximum(narrower / 2, 1e-300)))
    edges = [
        round(float(edge), int(places)) for edge, places in zip(quantiles[1:], digits, strict=True)
    ]
    return np.array(edges[:-1] if len(quantiles) > _NUMBER_BINS else edges)
