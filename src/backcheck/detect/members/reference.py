"""Fitted rows that a member measures distances to."""

import numpy as np

from backcheck.detect.members.space import Codes, Points
from backcheck.kernels.mixed_neighbours import Rows
from backcheck.parts import Part, Singles, require, require_array


class Reference(Part, frozen=True):
    """Columns by rows."""

    numbers: Singles
    codes: Codes
    weights: Singles

    def __post_init__(self) -> None:
        require_array(self.numbers, np.float32, None, None)
        require_array(self.codes, np.int16, None, self.size)
        require_array(self.weights, np.float32, *self.codes.shape)
        require(self.size >= 4, "too few reference rows")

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
