"""Ranges that each hold about a fifth of some predictions."""

from itertools import pairwise

import numpy as np

from backcheck.parts import Floats, Ints
from backcheck.workflows.drift.digits import distinctly


class Fifths:
    """
    >>> Fifths(np.arange(10.0)).names
    ['up to 1', '1 to 3', '3 to 5', '5 to 7', 'over 7']
    """

    def __init__(self, numbers: Floats) -> None:
        edges = np.unique(np.quantile(numbers, [0.2, 0.4, 0.6, 0.8], method="inverted_cdf"))
        self._edges = edges[edges < numbers.max()]
        ends = distinctly(self._edges.tolist()) if len(self._edges) else []
        between = [f"{low} to {high}" for low, high in pairwise(ends)]
        self.names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"] if ends else ["of any size"]

    def of(self, numbers: Floats) -> Ints:
        return self._edges.searchsorted(numbers)
