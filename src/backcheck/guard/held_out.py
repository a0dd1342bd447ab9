"""How the guard fared on rows that it had not seen. Budgets are solved on this record."""

import numpy as np
import polars as pl

from backcheck.guard import rule
from backcheck.guard.density import RankDensity
from backcheck.parts import Floats, Ints, Mask, Part, lazy, require, require_array


class HeldOut(Part, tag="held_out", frozen=True):
    predicted: Ints
    top: Floats  # the predicted class's probability
    log_q: Floats  # one column, or one for each class where the checks stand in for a classifier
    wrong: Mask  # empty where the rows had no labels

    def __post_init__(self) -> None:
        require_array(self.predicted, np.int64, None)
        rows = len(self.predicted)
        require_array(self.top, np.float64, rows)
        require_array(self.log_q, np.float64, rows, None)
        require_array(self.wrong, np.bool_, rows if self.is_labelled else 0)
        require(self.log_q.size and np.all(self.log_q <= 0), "a density is out of range")
        require(np.all((self.top >= 0) & (self.top <= 2)), "a probability is out of range")

    @property
    def is_labelled(self) -> bool:
        return len(self.wrong) > 0

    def log_sureness(self, top: Floats) -> Floats:
        """The log share of held-out rows on which the classifier was at most this sure."""
        return self._doubts.log_q(-top)

    @lazy
    def _doubts(self) -> RankDensity:
        return RankDensity.of(-self.top)

    def report(self, odds: Floats) -> pl.DataFrame:
        status = rule.status(self.top, odds)
        events = {
            "coverage": status == rule.ACCEPTED,
            "ambiguous": status == rule.AMBIGUOUS,
            "unfamiliar": status == rule.UNFAMILIAR,
        }
        if self.is_labelled:
            events |= {"error": self.wrong[events["coverage"]], "unguarded_error": self.wrong}
        lines = [(name, *share_with_interval(hits), len(hits)) for name, hits in events.items()]
        shares = dict.fromkeys(["value", "low", "high"], pl.Float64)
        return pl.DataFrame(lines, {"measure": pl.String, **shares, "rows": pl.Int64}, orient="row")


def share_with_interval(hits: Mask) -> tuple[float | None, float, float]:
    """A share and Wilson's 95% interval for it."""
    from scipy.stats import binomtest

    rows, count = len(hits), int(hits.sum())
    if not rows:
        return None, 0.0, 1.0
    low, high = binomtest(count, rows).proportion_ci(method="wilson")
    return count / rows, float(low), float(high)
