"""Functions that round as a kernel's do. Those call the C library, and NumPy's often do not."""

import math
from collections.abc import Callable

import numpy as np

from backcheck.kernels.runtime import source_of
from backcheck.kernels.surprises import SMALL, small_arcsinh


def each(function: Callable[[float], float], values: np.ndarray) -> np.ndarray:
    found = np.fromiter(map(function, values.ravel().tolist()), np.float64, values.size)
    return found.reshape(values.shape)


def log(values: np.ndarray) -> np.ndarray:
    """NaN for a value that is not positive."""
    return each(math.log, np.where(values > 0, values, np.nan))


def arcsinh(values: np.ndarray) -> np.ndarray:
    found, is_large = source_of(small_arcsinh)(values), np.abs(values) >= SMALL
    large = values[is_large]
    found[is_large] = np.copysign(log(np.abs(large) + np.sqrt(large * large + 1)), large)
    return found
