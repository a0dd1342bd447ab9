"""A batch's numbers against the fitted profile, by Kuiper's statistic."""

import math
from itertools import pairwise

import numpy as np

from backcheck.detect.profile import QUANTILES, Profile, bin_counts, quantiles_of, sorted_numbers
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import State
from backcheck.workflows.drift.change import Change, Share, sampling_scale
from backcheck.workflows.drift.digits import distinctly

CUTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles that cut a column into few enough ranges to read


class Sketch:
    """The quantiles of a stream, from those of each piece."""

    def __init__(self) -> None:
        self.pieces: list[Floats] = []
        self.sizes: list[int] = []

    def add(self, ordered: Floats) -> None:
        if size := int(np.isfinite(ordered).sum()):
            self.pieces.append(quantiles_of(ordered))
            self.sizes.append(size)

    def quantiles(self) -> Floats | None:
        if not self.pieces:
            return None
        ranks = (np.arange(QUANTILES) + 0.5) / QUANTILES
        weights = np.repeat(self.sizes, QUANTILES)
        return np.quantile(np.ravel(self.pieces), ranks, weights=weights, method="inverted_cdf")


class NumberTally:
    """Counts of the batch's numbers in the profile's bins, then of blanks and of stray text."""

    def __init__(self, profile: Profile, slot: int) -> None:
        self.quantiles = profile.quantiles[slot]
        self.fitted: Ints = np.r_[profile.counts[slot], profile.blanks[slot], profile.strays[slot]]
        self.batch = np.zeros_like(self.fitted)
        self.sketch = Sketch()

    def add(self, values: Floats, states: np.ndarray) -> None:
        ordered = sorted_numbers(values)
        blanks = np.count_nonzero(states == State.BLANK)
        strays = len(values) - len(ordered) - blanks
        self.batch += np.r_[bin_counts(ordered, self.quantiles), blanks, strays]
        self.sketch.add(ordered)

    def change(self, risk: float) -> Change:
        """`risk` is how often two samples of one table may pass the change's `chance`."""
        fitted, batch = self.fitted / self.fitted.sum(), self.batch / self.batch.sum()
        running = np.r_[0, np.cumsum(batch[:-2] - fitted[:-2])]
        gaps = [Share("blank", fitted[-2], batch[-2]), Share("not a number", fitted[-1], batch[-1])]
        widest = max(gaps, key=lambda share: share.gap)
        distance = max(float(np.ptp(running)), float(widest.gap))
        before = self.quantiles if self.fitted[:-2].any() else None
        after = self.sketch.quantiles()
        if widest.gap > distance / 2 or before is None or after is None:
            words = widest.words
        else:
            words = _in_words(before, after)
        scale = sampling_scale(int(self.fitted.sum()), int(self.batch.sum()))
        shares = [
            share for share in self._ranges(fitted, batch) + gaps if share.fitted + share.batch
        ]
        noise, chance = math.sqrt(math.pi / 2) * scale, _kuiper_quantile(risk) * scale
        return Change(distance, noise, chance, words, shares, _shift(before, after))

    def _ranges(self, fitted: Floats, batch: Floats) -> list[Share]:
        cuts = np.unique(self.quantiles[[int(cut * len(self.quantiles)) for cut in CUTS]])
        starts = np.r_[0, 2 * np.searchsorted(self.quantiles, cuts) + 2]
        names = distinctly(cuts)
        inner = [f"over {low}, to {high}" for low, high in pairwise(names)]
        labels = [f"up to {names[0]}", *inner, f"over {names[-1]}"]
        sums = (np.add.reduceat(shares[:-2], starts).tolist() for shares in (fitted, batch))
        return list(map(Share, labels, *sums))


def _kuiper_quantile(risk: float) -> float:
    """Solve 2 (4 v^2 - 1) exp(-2 v^2) = risk, the tail of Kuiper's distribution.

    >>> round(_kuiper_quantile(0.01), 2)
    2.0
    """
    value = 2.0
    for _ in range(10):
        value = math.sqrt(math.log(2 * (4 * value**2 - 1) / risk) / 2)
    return value


def _shift(before: Floats | None, after: Floats | None) -> float | None:
    """Taken over quantiles, so that a few wild cells on either side do not set it."""
    if before is None or after is None or before[0] == before[-1]:
        return None
    with np.errstate(all="ignore"):
        shift = float((after.mean() - before.mean()) / before.std())
    return shift if math.isfinite(shift) else None


def _in_words(before: Floats, after: Floats) -> str:
    ranks = (0.5, 0.1, 0.9)
    texts = distinctly(side[int(rank * len(side))] for side in (after, before) for rank in ranks)
    (median, *now), (old_median, *old) = texts[:3], texts[3:]
    most, old_most = (" to ".join(dict.fromkeys(ends)) for ends in (now, old))
    was = "as before" if median == old_median else f"was {old_median}"
    were = "as before" if most == old_most else f"were {old_most}"
    return f"median {median}, {was}; most are {most}, {were}"
