"""What held-out trusted rows let us promise: p-values, a false-alarm rate and a discovery rate."""

import math

import numpy as np

from backcheck.errors import warn
from backcheck.parts import Floats, Mask

NOTHING_FLAGGED = float(np.finfo(np.float64).max)
_ROUNDING = 1e-9  # so that a rate such as 0.07 of 100 rows allows 7 and not 6


def p_values(scores: Floats, held_out: Floats) -> Floats:
    """The share of the sorted `held_out` scores, and the row's own, that are at least as odd.

    A tie counts against flagging the row, which keeps the promise on tables full of ties.

    >>> p_values(np.array([9.0, 2.0]), np.array([1.0, 2.0, 3.0])).tolist()
    [0.25, 0.75]
    """
    as_odd = len(held_out) - np.searchsorted(held_out, scores, side="left")
    return (as_odd + 1) / (len(held_out) + 1)


def rate_threshold(held_out: Floats, rate: float) -> float:
    """The score above which the p-value is at most `rate`."""
    allowed = math.floor(rate * (len(held_out) + 1) + _ROUNDING)
    if allowed > 0:
        return float(held_out[-allowed])
    if rate > 0:
        warn(
            f"Too few reference rows for an unfamiliar rate of {rate:g}, so no row can be flagged: "
            f"{len(held_out):,} are held out to set the cut, and that rate needs "
            f"{math.ceil(1 / rate) - 1:,}. Give more rows, or a rate of at least "
            f"{math.ceil(1e4 / (len(held_out) + 1)) / 1e4:g}."
        )
    return NOTHING_FLAGGED


def select(p_values: Floats, fdr: float, reference_rows: int) -> Mask:
    """Benjamini and Hochberg's selection. `reference_rows` counts the held-out rows."""
    from scipy.stats import false_discovery_control

    selected = false_discovery_control(p_values) <= fdr * (1 + _ROUNDING)
    if not selected.any():
        why = _why(p_values, fdr, reference_rows)
        warn(f"No row is selected at a false discovery rate of {fdr:g}: {why}")
    return selected


def _why(p_values: Floats, fdr: float, reference_rows: int) -> str:
    floor = 1 / (reference_rows + 1)
    beyond = int(np.count_nonzero(p_values <= floor))
    if beyond == 0:
        return f"none is odder than all {reference_rows:,} held-out reference rows."
    return (
        f"with {reference_rows:,} held-out reference rows no p-value is below {floor:.2g}. "
        f"{beyond:,} of {len(p_values):,} rows reach that, and it takes "
        f"{math.ceil(len(p_values) * floor / fdr):,}. More reference rows would help."
    )
