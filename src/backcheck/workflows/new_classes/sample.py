"""A uniform sample of rows that come batch by batch."""

import numpy as np
import polars as pl

from backcheck.parts import Floats, Mask
from backcheck.table.sources.sampling import detached


class Sample:
    """The rows with the lowest random keys, in the order of those."""

    def __init__(self, most: int, seed: int) -> None:
        self.most, self.seen = most, 0
        self.table, self.places = pl.DataFrame(), pl.DataFrame()
        self._keys: Floats = np.empty(0)
        self._random = np.random.default_rng(seed)

    def add(self, table: pl.DataFrame, places: pl.DataFrame, wanted: Mask) -> None:
        at = np.flatnonzero(wanted)
        keys = np.r_[self._keys, self._random.random(len(at))]
        kept = np.argsort(keys)[: self.most]
        joined = pl.concat([self.table, table[at]], how="diagonal_relaxed")
        self.table = detached(joined[kept])
        self.places = pl.concat([self.places, places[at]], how="diagonal")[kept]
        self._keys = keys[kept]
        self.seen += len(at)

    @property
    def weight(self) -> float:
        """How many rows each one in the sample stands for."""
        return max(self.seen / self.most, 1.0)
