"""Rows as the points that whole-row members judge, and the slots of their values."""

import numpy as np

from backcheck.kernels.points import FURTHEST, NUMBER_STEPS


def place_numbers(
    values: np.ndarray,
    features: np.ndarray,
    middles: np.ndarray,
    spreads: np.ndarray,
    reach: float,
    numbers: np.ndarray,
) -> None:
    scaled = ((values[:, features] - middles) / (reach * spreads)).clip(-FURTHEST, FURTHEST)
    numbers[:] = reach * np.arcsinh(np.nan_to_num(scaled))


def slots_of(
    numbers: np.ndarray, codes: np.ndarray, step: float, size: int, slots: np.ndarray
) -> None:
    steps = np.rint(numbers / step).clip(-NUMBER_STEPS, NUMBER_STEPS) + NUMBER_STEPS
    slots[:] = np.hstack([steps, (codes + 1).clip(0, size - 1)])
    slots += size * np.arange(slots.shape[1])
