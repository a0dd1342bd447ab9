"""Where to cut a dirty table's scores. A row is flagged when its score is above the threshold."""

import numpy as np

from backcheck.errors import warn
from backcheck.parts import Floats, Ints

_TAIL_QUANTILES = (0.9, 0.97)
_TAIL_STEPS = 1.5
_MARGIN = 0.6
_STANDOUT_BOUNDS = (5.2, 6.0)


def top_threshold(scores: Floats, count: int) -> float:
    """The threshold that flags the `count` oddest rows, or fewer where equal scores straddle it.

    >>> top_threshold(np.array([3.0, 1.0, 2.0]), 1)
    2.0
    """
    if count >= len(scores):
        return float(np.nextafter(scores.min(), -np.inf))
    threshold = float(np.partition(scores, -count - 1)[-count - 1])
    flagged = int(np.count_nonzero(scores > threshold))
    if flagged < count:
        tied = int(np.count_nonzero(scores == threshold))
        warn(
            f"{tied:,} rows tie at the cut. Equal scores get equal verdicts, so {flagged:,} rows "
            f"are flagged, not {count:,}; ask for {flagged + tied:,} to take the tied rows too."
        )
    return threshold


def share_threshold(scores: Floats, share: float) -> float:
    return top_threshold(scores, round(share * len(scores)))


def ranks(scores: Floats) -> Ints:
    """Rank 1 is the oddest, and equal scores share the better rank.

    >>> ranks(np.array([1.0, 5.0, 1.0, 0.0])).tolist()
    [2, 1, 2, 4]
    """
    order = np.argsort(scores)
    ascending = scores[order]
    ranked = np.empty(len(scores), np.int64)
    ranked[order] = len(scores) + 1 - np.searchsorted(ascending, ascending, side="right")
    return ranked


def standout_threshold(scores: Floats) -> float:
    """Where the tail of `Detector`'s scores would have ended, had it gone on as it began.

    Its scores mean the same on every table, so the cut has fixed bounds: below them chance is
    enough to explain a row, and above them a row stands out however many others do.
    """
    low, high = np.quantile(scores, _TAIL_QUANTILES)
    return float(np.clip(high + _TAIL_STEPS * (high - low) + _MARGIN, *_STANDOUT_BOUNDS))
