"""Rows as the points that whole-row members judge, and the slots of their values."""

import numpy as np

from backcheck.kernels.runtime import kernel_or_numpy
from backcheck.kernels.surprises import arcsinh, clipped

FURTHEST = 1e30  # in single precision
NUMBER_STEPS = 4  # on each side of the middle


@kernel_or_numpy
def place_numbers(
    values: np.ndarray,
    features: np.ndarray,
    middles: np.ndarray,
    spreads: np.ndarray,
    reach: float,
    numbers: np.ndarray,
) -> None:
    for column in range(len(features)):
        feature, middle, unit = np.uint64(features[column]), middles[column], spreads[column]
        for row in range(len(values)):
            scaled = clipped((values[row, feature] - middle) / (reach * unit), FURTHEST)
            numbers[row, column] = 0.0 if np.isnan(scaled) else reach * arcsinh(scaled)


@kernel_or_numpy
def slots_of(
    numbers: np.ndarray, codes: np.ndarray, step: float, size: int, slots: np.ndarray
) -> None:
    """Each column has a run of `size` slots: one for each step of a number, or for each code."""
    for row in range(len(slots)):
        for column in range(numbers.shape[1]):
            steps = clipped(np.rint(numbers[row, column] / np.float32(step)), NUMBER_STEPS)
            slots[row, column] = size * column + np.int64(steps) + NUMBER_STEPS
        for index in range(codes.shape[1]):
            column = numbers.shape[1] + index
            slots[row, column] = size * column + min(max(codes[row, index] + 1, 0), size - 1)
