"""The middle and spread of a column of numbers, whatever errors it holds.

A dirty table needs `robust_scale`. Trusted rows take `standard_scale`, which gives the z-scores of
the Background Check paper. Tails are measured against `middle_band`.
"""

import numpy as np

from backcheck.kernels.surprises import LARGEST
from backcheck.parts import Floats


def robust_scale(values: Floats) -> tuple[float, float]:
    """The median, and a spread that neither a long tail nor one very common value can ruin."""
    values = values[np.abs(values) < LARGEST]
    if len(values) == 0:
        return 0.0, 1.0
    least, low, middle, high, most = np.quantile(values, [0.002, 0.25, 0.5, 0.75, 0.998])
    if least < most:
        values = values.clip(least, most)
    average = 1.25 * np.abs(values - middle).mean()
    spread = np.sqrt(max((high - low) / 1.35, average / 2)) * np.sqrt(average)
    if low == high or len(np.unique(values)) == 2:
        spread = max(spread, values.std())
    return float(middle), float(spread) if spread > 1 / LARGEST else max(abs(middle), 1.0)


def middle_band(values: Floats) -> tuple[float, float]:
    """The median, and half the width of the middle 80%, which is 0 where those rows agree."""
    low, middle, high = np.sort(values)[(np.array([0.1, 0.5, 0.9]) * len(values)).astype(np.int64)]
    return float(middle), float(high - low) / 2


def standard_scale(values: Floats) -> tuple[float, float]:
    """The median, and the standard deviation unless a few gross values have blown that up."""
    finite = np.clip(values[np.isfinite(values)], -LARGEST, LARGEST)
    if not len(finite):
        return 0.0, 1.0
    low, centre, high = np.quantile(finite, [0.01, 0.5, 0.99], method="nearest")
    offsets = finite - centre
    trimmed = np.clip(offsets, low - centre, high - centre).std()
    scale = min(offsets.std(), 3 * trimmed or np.inf)
    return centre, scale or 0.03 * abs(centre) or 0.03
