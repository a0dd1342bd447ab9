"""How surprising a distance from the middle is, on tails as heavy as the fitted rows show."""

import numpy as np
from scipy.special import gammaln, stdtrit

from backcheck.parts import Floats, Ints

LARGEST = 1e150  # values are clipped here, so that a square is still finite
COMPANY_REACH = 2.5  # in spreads: what 3% of a group does is never counted as further out
FREEDOMS = np.array([1.0, 1.5, 2.2, 3.3, 5.0, 8.0, 14.0])

STRETCH = stdtrit(FREEDOMS, 0.9) ** 2 / FREEDOMS
LOG_PEAK = gammaln((FREEDOMS + 1) / 2) - gammaln(FREEDOMS / 2) + 0.5 * np.log(STRETCH / np.pi)
POWER = (FREEDOMS + 1) / 2
_ERROR_SHARE = 0.04


def log_density(z: Floats, tail: Ints) -> Floats:
    """Student's t with `FREEDOMS[tail]`, scaled so that 80% lies within `z` of 1."""
    z = np.minimum(np.abs(z), LARGEST)
    return LOG_PEAK.take(tail) - POWER.take(tail) * np.log1p(STRETCH.take(tail) * z * z)


def log_error_density(z: Floats) -> Floats:
    """Where a wrong value lands, in units of its column's spread: each size is about as likely."""
    return -np.log1p(np.minimum(np.abs(z), LARGEST)) - 2.0


def best_tail(z: Floats, log_errors: Floats) -> tuple[int, float]:
    """The likeliest tail and its log likelihood, with a few rows allowed to be errors."""
    honest = np.exp(log_density(z, np.arange(len(FREEDOMS))[:, None]))
    fits = np.log(honest + _ERROR_SHARE * np.exp(log_errors) + 1e-300).sum(axis=1)
    return int(fits.argmax()), float(fits.max())
