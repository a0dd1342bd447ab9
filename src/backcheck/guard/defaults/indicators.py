"""Axes for what is not a number: levels, blanks and stray text.

Each lies sqrt(-2 log share) along an axis of its own, which is where a normal value is as
surprising. A feature has a run of slots: one for each of plain, blank and stray if it is a number,
and if it is a category, one for a new level and then one for each code.
"""

import numpy as np

from backcheck.parts import Floats, Ints, Mask, Part, lazy, require, require_array, require_within
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import BLANK_CODE, EncodedTable, State

_LEVELS = 32  # the commonest levels of a column have an axis each, and the others share one
# A blank is a gap in what we know, unless it is so rare as to be news or is the usual value.
_GAP_SHARES = (0.002, 0.5)


class Indicators(Part, tag="indicators", frozen=True):
    """Axis 0 is shared by all blanks and stray text in numbers that never had any."""

    starts: Ints  # each feature's first slot
    axes: Ints  # by slot, as are the next two
    lengths: Floats
    gaps: Mask

    def __post_init__(self) -> None:
        require_array(self.starts, np.int64, None)
        require_array(self.axes, np.int64, None)
        require_array(self.lengths, np.float64, len(self.axes))
        require_array(self.gaps, np.bool_, len(self.axes))
        require_within(self.axes, 0, len(self.axes) + 1)
        require(len(self.axes) and np.all(np.abs(self.lengths) < 100), "a length is out of range")

    @classmethod
    def fit(cls, encoded: EncodedTable) -> "Indicators":
        runs, free = [], 1
        for feature, values, states in zip(
            encoded.features, encoded.values.T, encoded.states.T, strict=True
        ):
            groups, counts, missing = (
                _level_groups(values, len(feature.levels))
                if feature.is_coded
                else _state_groups(states)
            )
            shares = np.maximum(counts, 0.5) / len(encoded)
            gaps = missing & (shares >= _GAP_SHARES[0]) & (shares <= _GAP_SHARES[1]) & (counts > 0)
            lengths = np.sqrt(np.abs(2 * np.log(shares)))
            runs.append((np.where(groups < 0, 0, free + groups), lengths, gaps))
            free += int(groups.max()) + 1
        starts = np.cumsum([0, *map(_run_length, encoded.features[:-1])], dtype=np.int64)
        return cls(starts, *map(np.concatenate, zip(*runs, strict=True)))

    def suits(self, features: tuple[Feature, ...]) -> bool:
        edges = np.cumsum([0, *map(_run_length, features)])
        return np.array_equal(np.append(self.starts, len(self.axes)), edges)

    @lazy
    def width(self) -> int:
        return int(self.axes.max()) + 1

    @lazy
    def owners(self) -> Ints:
        """The feature of each axis but the shared one."""
        owners = np.zeros(self.width, np.int64)
        owners[self.axes] = np.searchsorted(self.starts, np.arange(len(self.axes)), "right") - 1
        return owners[1:]

    def slots(self, encoded: EncodedTable, coded: Ints) -> Ints:
        slots = np.minimum(encoded.states, int(State.STRAY)).astype(np.int64)
        if len(coded):
            slots[:, coded] = encoded.values[:, coded] + 1
        return slots + self.starts

    def write_to(self, points: Floats, slots: Ints) -> None:
        rows, features = self.lengths[slots].nonzero()
        raised = slots[rows, features]
        points[rows, self.axes[raised]] = self.lengths[raised]


def _run_length(feature: Feature) -> int:
    return len(feature.levels) + 1 if feature.is_coded else 3


def _state_groups(states: np.ndarray) -> tuple[Ints, Floats, Mask]:
    """Each slot's group, or -1 for the shared axis; its count; whether it is a missing value."""
    counts = np.bincount(np.minimum(states, int(State.STRAY)), minlength=3).astype(np.float64)
    missing = np.array([False, True, True])
    seen = missing & (counts > 0)
    counts[State.PLAIN] = len(states)  # so that a plain number sets no indicator
    return np.where(seen, np.cumsum(seen) - 1, -1), counts, missing


def _level_groups(codes: Floats, levels: int) -> tuple[Ints, Floats, Mask]:
    """As for states. Group 0 holds new levels and those seen just once.

    Levels seen once tell how often new ones come, so a new account number is no surprise.
    """
    counts = np.bincount(codes.astype(np.int64) + 1, minlength=levels + 1)
    missing = np.arange(levels + 1) == BLANK_CODE + 1
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    known = np.where(missing, counts > 0, counts > 1)
    groups = np.where(known, 1 + np.minimum(ranks, _LEVELS + missing), 0)
    groups[0] = 0
    groups = np.unique(groups, return_inverse=True)[1].astype(np.int64)
    return groups, np.bincount(groups, counts).astype(np.float64)[groups], missing & known
