"""How surprising a distance from the middle is, on tails as heavy as the fitted rows show."""

import math
from typing import NamedTuple

import numpy as np

from backcheck.kernels.surprises import LARGEST
from backcheck.parts import Floats

COMPANY_REACH = 2.5  # in spreads: what 3% of a group does is never counted as further out
ERROR_COST = 2.0  # in nats: errors spread over about seven e-folds of size, both signs together
FREEDOMS = np.array([1.0, 1.5, 2.2, 3.3, 5.0, 8.0, 14.0])  # Cauchy to near normal, by half again
# Their ninth deciles, from SciPy, which takes a fifth of a small scan's time to import.
_DECILES = {
    1.0: 3.0776835371752544,
    1.5: 2.1963984175655376,
    2.2: 1.8123849217763532,
    3.3: 1.598366958560087,
    5.0: 1.4758840488244815,
    8.0: 1.3968153097438654,
    14.0: 1.345030374454651,
}
_ERROR_SHARE = 0.04  # of rows that may be errors, so that a few slips do not pass for a heavy tail


class Tails(NamedTuple):
    """Student's t distributions, each scaled so that 80% lies within `z` of 1."""

    stretch: Floats
    power: Floats
    log_peak: Floats

    @classmethod
    def of(cls, freedoms: Floats) -> "Tails":
        decile, log_gamma = (np.vectorize(one, [np.float64]) for one in (_decile, math.lgamma))
        stretch, power = decile(freedoms) ** 2 / freedoms, (freedoms + 1) / 2
        log_peak = log_gamma(power) - log_gamma(freedoms / 2) + 0.5 * np.log(stretch / np.pi)
        return cls(stretch, power, log_peak)

    def log_density(self, z: Floats) -> Floats:
        z = np.minimum(np.abs(z), LARGEST)
        return self.log_peak - self.power * np.log1p(self.stretch * z * z)


def _decile(freedoms: float) -> float:
    if freedoms in _DECILES:
        return _DECILES[freedoms]
    from scipy.special import stdtrit

    return float(stdtrit(freedoms, 0.9))


_CHOICES = Tails.of(FREEDOMS[:, None])


def log_error_density(z: Floats, cost: float = ERROR_COST) -> Floats:
    """Where a wrong value lands, in units of its column's spread: each size is about as likely."""
    return -np.log1p(np.minimum(np.abs(z), LARGEST)) - cost


def best_tail(z: Floats, log_errors: Floats) -> tuple[float, float]:
    """The likeliest degrees of freedom and their log likelihood, allowing for a few errors."""
    honest = np.exp(_CHOICES.log_density(z))
    fits = np.log(honest + _ERROR_SHARE * np.exp(log_errors) + 1e-300).sum(axis=1)
    return float(FREEDOMS[fits.argmax()]), float(fits.max())
