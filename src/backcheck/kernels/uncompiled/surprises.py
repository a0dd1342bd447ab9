"""Each test's surprise at each cell, and a row's score from them."""

import numpy as np

from backcheck.kernels.surprises import LARGEST, LARGEST_TERM, SAME_WITHIN


def clashes(
    bins: np.ndarray,
    leaves: np.ndarray,
    features: np.ndarray,
    classes: np.ndarray,
    overall: np.ndarray,
    starts: np.ndarray,
    log_shares: np.ndarray,
    firmness: np.ndarray,
    full_clash: float,
    found: np.ndarray,
) -> None:
    own = classes[np.arange(len(features)), bins[:, features]]
    losses = log_shares[overall + own] - log_shares[starts[leaves] + own]
    found[:, features] = (losses + firmness[leaves] * (losses / full_clash).clip(0, 1)).max(axis=0)


def distances(
    values: np.ndarray,
    leaves: np.ndarray,
    features: np.ndarray,
    scales: np.ndarray,
    sides: np.ndarray,
    error_cost: float,
    found: np.ndarray,
) -> None:
    own, (spike, log_from, middle, unit) = values[:, features], scales.T
    bent = np.arcsinh((np.where(own == spike, np.nan, own) / log_from).clip(-LARGEST, LARGEST))
    gaps = bent - sides[leaves, 0]
    is_above = gaps >= -SAME_WITHIN * np.abs(sides[leaves, 0])
    narrowness, power, peak = (sides[leaves, at + 3 * is_above] for at in (1, 2, 3))
    honest = peak - power * np.log(1 + np.minimum((gaps * narrowness) ** 2, 1e300))
    surprises = _log_errors((bent - middle) / unit, error_cost) - honest.mean(axis=0)
    found[:, features] = np.fmax(surprises, -np.inf)


def relation_sides(
    values: np.ndarray,
    products: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    logged: np.ndarray,
    sides: np.ndarray,
) -> None:
    picked = with_products(values, products)[:, places]
    picked[:, logged] = np.log(np.where(picked[:, logged] > 0, picked[:, logged], np.nan))
    sides[0], sides[1] = picked[:, :, 0], (picked[:, :, 1:] * weights).cumsum(axis=2)[:, :, -1]


def with_products(values: np.ndarray, products: np.ndarray) -> np.ndarray:
    values = values.clip(-LARGEST_TERM, LARGEST_TERM)
    first, second = (values.take(features, axis=1) for features in products.T)
    return np.hstack([values, np.clip(first * second, -LARGEST_TERM, LARGEST_TERM)])


def breaches(
    sides: np.ndarray,
    spreads: np.ndarray,
    tails: np.ndarray,
    exceptions: np.ndarray,
    reach: float,
    error_cost: float,
    found: np.ndarray,
) -> None:
    (own, total), (offset, spread, middle, unit), (stretch, power, peak) = sides, spreads.T, tails.T
    z = (own - total - offset) / spread
    misses = z.clip(-LARGEST, LARGEST)
    honest = peak - power * np.log(1 + stretch * misses * misses)
    found[:] = _log_errors((own - middle) / unit, error_cost) - honest
    for miss, most in exceptions.transpose(1, 2, 0):
        np.minimum(found, most, out=found, where=np.abs(z - miss) < reach)


def oddest_two(
    tests: np.ndarray, elsewhere: np.ndarray, believed: float, runner_up: float, found: np.ndarray
) -> None:
    second, first = np.sort(np.column_stack([tests.max(axis=0), elsewhere]), axis=1)[:, -2:].T
    damped = np.arcsinh(first / believed) + runner_up * np.arcsinh(second.clip(0) / believed)
    found[:] = believed * damped


def _log_errors(z: np.ndarray, cost: float) -> np.ndarray:
    return -np.log(1 + np.minimum(np.abs(z), LARGEST)) - cost
