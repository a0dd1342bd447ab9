"""A batch's levels against the fitted counts, by total variation distance."""

import math
from collections import Counter

import numpy as np
import polars as pl

from backcheck.parts import Floats
from backcheck.table.schema.column_readers import level_texts
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import BLANK_CODE, NEW_CODE
from backcheck.workflows.drift.change import Change, Share, sampling_scale

NEW_LEVELS_KEPT = 10_000  # bounds the memory when a column holds identifiers
LEVELS_LISTED = 20  # for each column: about a screen
COMMON = 5  # a level is rare when either side should hold it in fewer rows than this
MISSED = 10  # a level has vanished when the batch should hold it in this many rows, and has none


class LevelTally:
    """Counts by code, then one count for all the levels that the model does not know."""

    def __init__(self, feature: Feature, rows: int) -> None:
        self.levels = feature.levels
        self.has_names = feature.role == "category"  # a weekday is written as a whole date
        self.fitted = np.array([*feature.counts, max(rows - sum(feature.counts), 0)])
        self.batch = np.zeros_like(self.fitted)
        self.new: Counter[str] = Counter()

    def add(self, codes: Floats, written: pl.Series) -> None:
        new = codes == NEW_CODE
        slots = np.where(new, len(self.levels), codes).astype(np.int64)
        self.batch += np.bincount(slots, minlength=len(self.batch))
        if self.has_names and new.any():
            names = level_texts(written.filter(new), padded=False).drop_nulls()
            self.new.update(names.sort().to_list())
            self.new = Counter(dict(self.new.most_common(NEW_LEVELS_KEPT)))

    def change(self, risk: float) -> Change:
        """`risk` is how often two samples of one table may pass the change's `chance`."""
        fitted_rows, batch_rows = self.fitted.sum(), self.batch.sum()
        fitted, batch = self._pooled()
        distance = float(np.abs(fitted / fitted_rows - batch / batch_rows).sum() / 2)
        scale = sampling_scale(fitted_rows, batch_rows)
        both = (fitted + batch) / (fitted_rows + batch_rows)
        noise = scale * float(np.sqrt(both * (1 - both)).sum()) / math.sqrt(2 * math.pi)
        chance = noise + scale * math.sqrt(math.log(1 / risk) / 2)  # McDiarmid's inequality
        shares = self._widest_gaps()
        words = "; ".join(share.words for share in shares[:2])
        return Change(distance, noise, chance, words, shares)

    def appeared(self) -> list[Share]:
        """New levels. Where the model kept only a column's commonest, they must be commoner."""
        rows = int(self.batch.sum())
        floor = MISSED * rows * min(self.fitted[1:-1], default=0) / self.fitted.sum()
        return [
            Share(level, 0.0, count / rows)
            for level, count in self.new.most_common(LEVELS_LISTED)
            if not self.fitted[-1] or count > max(floor, MISSED)
        ]

    def vanished(self) -> list[Share]:
        shares = self.fitted[:-1] / self.fitted.sum()
        missed = np.minimum(shares * self.batch.sum(), self.fitted[:-1]) >= MISSED
        codes = [code for code in np.flatnonzero(missed & (self.batch[:-1] == 0)) if code]
        return [
            Share(self.levels[code], float(shares[code]), 0.0) for code in codes[:LEVELS_LISTED]
        ]

    def _pooled(self) -> tuple[Floats, Floats]:
        """Counts of each common level, of all rare levels, and of all new ones.

        A column of many levels always brings new ones. By Good and Turing's estimate, it brings
        about as many as the fitted rows hold levels that occur once.
        """
        fitted, batch = self.fitted[:-1], self.batch[:-1]
        common = fitted * min(1, self.batch.sum() / self.fitted.sum()) >= COMMON
        once = np.count_nonzero(fitted[1:] == 1)
        return (
            np.r_[fitted[common], fitted[~common].sum() - once, self.fitted[-1] + once],
            np.r_[batch[common], batch[~common].sum(), self.batch[-1]],
        )

    def _widest_gaps(self) -> list[Share]:
        fitted, batch = self.fitted / self.fitted.sum(), self.batch / self.batch.sum()
        codes = np.argsort(-np.abs(fitted - batch)[:-1], kind="stable")[:6]
        shares = [
            Share("blank" if code == BLANK_CODE else self.levels[code], fitted[code], batch[code])
            for code in codes
            if fitted[code] + batch[code]
        ]
        new = self.appeared()
        if self.batch[-1] and not 0 < len(new) == len(self.new) <= 3:
            new = [Share("any new level", fitted[-1], batch[-1]), *new]
        return sorted([*new, *shares], key=lambda share: -share.gap)[:6]
