"""Where to cut the scores. A row is flagged when its score is above the threshold."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from backcheck.detect import conformal
from backcheck.errors import InputError, warn
from backcheck.parts import Floats, Ints

# Tuned on real tables. The tests hold them to flagging at most 0.1% of clean generated tables, and
# at least 90% of gross errors added to those.
_TAIL_QUANTILES = (0.9, 0.97)
_TAIL_STEPS = 1.5
_MARGIN = 0.6
_STANDOUT_BOUNDS = (5.2, 6.0)
# Chosen by reading the findings on real tables. The longest is as many rows as a scan fits on.
_LONG_TABLES, _NATS_FOR_LENGTH = (4096, 65_536), 0.5
# Between a cut and the nearest score, so that a row which is scored again with other rounding, as
# by the compiled kernels after their NumPy versions, stays on its side.
_CLEARANCE = 1e-5
_RANKED_AT_ONCE = 2**18  # so that the working arrays stay small


@dataclass(frozen=True)
class Cut:
    """How to choose the flagged rows: by one of these or, with none, by what stands out."""

    top: int | None = None
    fdr: float | None = None
    contamination: float | None = None
    unfamiliar_rate: float | None = None

    def __post_init__(self) -> None:
        if len(self.given) > 1:
            raise InputError(f"{' and '.join(self.given)} each set the cut; give only one")
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 0):
            raise InputError(f"top must be a number of rows, not {self.top!r}")
        if self.fdr is not None and not (isinstance(self.fdr, Real) and 0 < self.fdr < 1):
            raise InputError(f"fdr must be a share between 0 and 1, not {self.fdr!r}")

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    @property
    def needs_every_score(self) -> bool:
        """The others are set by the fitted rows, so a saved model cuts as its scan did."""
        return self.given not in ([], ["unfamiliar_rate"])

    def check(self, *, trusted: bool) -> None:
        if not trusted and self.given in (["fdr"], ["unfamiliar_rate"]):
            raise InputError(
                f"{self.given[0]} needs a reference of trusted rows; "
                "to cut a table that is scanned against itself, use top or contamination"
            )
        if trusted and self.contamination is not None:
            raise InputError("with a reference, set the cut by unfamiliar_rate, fdr or top")

    def threshold(self, scores: Floats, held_out: Floats) -> float:
        """`held_out` are the sorted scores of trusted rows, if there are any."""
        if self.top is not None:
            return top_threshold(scores, self.top)
        if self.contamination is not None:
            return top_threshold(scores, round(self.contamination * len(scores)))
        if self.fdr is not None:
            selected = conformal.select(
                conformal.p_values(scores, held_out), self.fdr, len(held_out)
            )
            return top_threshold(scores, int(selected.sum()))
        if self.unfamiliar_rate is not None:
            return conformal.rate_threshold(held_out, self.unfamiliar_rate)
        return standout_threshold(scores)


def checked_share(name: str, share: Any) -> float:
    if not isinstance(share, Real) or not 0 <= float(share) <= 0.5:
        raise InputError(f"{name} must be a share from 0 to 0.5, not {share!r}.")
    return float(share)


def top_threshold(scores: Floats, count: int) -> float:
    """The threshold that flags the `count` oddest rows, or fewer where equal scores straddle it.

    >>> round(top_threshold(np.array([3.0, 1.0, 2.0]), 1), 2)
    2.0
    """
    if count >= len(scores):
        return float(np.nextafter(scores.min() - _CLEARANCE, -np.inf))
    threshold = float(np.partition(scores, -count - 1)[-count - 1])
    flagged = int(np.count_nonzero(scores > threshold))
    if flagged < count:
        tied = int(np.count_nonzero(scores == threshold))
        warn(
            f"{tied:,} rows tie at the cut. Equal scores get equal verdicts, so {flagged:,} rows "
            f"are flagged, not {count:,}; ask for {flagged + tied:,} to take the tied rows too."
        )
    gap = scores.min(where=scores > threshold, initial=np.inf) - threshold
    return float(threshold + min(gap / 3, _CLEARANCE))


def ranks(scores: Floats) -> Ints:
    """Rank 1 is the oddest, and equal scores share the better rank.

    >>> ranks(np.array([1.0, 5.0, 1.0, 0.0])).tolist()
    [2, 1, 2, 4]
    """
    order = np.argsort(scores)
    ascending = scores[order]
    ranked = np.empty(len(scores), np.int64)
    for start in range(0, len(scores), _RANKED_AT_ONCE):
        some = slice(start, start + _RANKED_AT_ONCE)
        ranked[order[some]] = len(scores) + 1 - ascending.searchsorted(ascending[some], "right")
    return ranked


def standout_threshold(scores: Floats) -> float:
    """Where the tail of `Detector`'s scores would have ended, had it gone on as it began.

    Its scores mean the same on every table, so the cut has bounds: below them chance is enough
    to explain a row, and above them a row stands out however many others do. They rise with the
    length of the table, in which a true but rare mix of values can be rarer still.
    """
    low, high = np.quantile(scores, _TAIL_QUANTILES)
    cut = np.clip(high + _TAIL_STEPS * (high - low) + _MARGIN, *_STANDOUT_BOUNDS)
    length = np.clip(len(scores), *_LONG_TABLES) / _LONG_TABLES[0]
    return float(cut + _NATS_FOR_LENGTH * np.log(length))
