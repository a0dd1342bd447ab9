"""The four assumptions about the background, from the weakest to the strongest.

A bias is a function mu. It gives the background's density where the foreground's is q, both
relative to the foreground's peak. The familiarity factor is r = q / mu(q).

>>> Affine(0.1, 0.5)([0.0, 0.5, 1.0]).tolist()
[0.1, 0.3, 0.5]
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from backcheck.errors import InputError
from backcheck.parts import Floats, Part

__all__ = ["Affine", "Constant", "Function", "Monotonic"]

LOWEST_LOG_Q = -600.0  # a smaller q counts as this one, so that odds stay finite
_GRID = np.linspace(0, 1, 1001)


@dataclass(frozen=True)
class Function:
    """Any function from [0, 1] to densities of 0 or more. It is given an array of q."""

    mu: Callable[[Any], Any]

    def __post_init__(self) -> None:
        self(_GRID)

    def __call__(self, q: ArrayLike) -> Floats:
        q = np.asarray(q, np.float64)
        try:
            densities = self.mu(q)
        except (TypeError, ValueError):  # it was written for one number at a time
            densities = np.vectorize(self.mu, otypes=[float])(q)
        densities = np.broadcast_to(np.asarray(densities, np.float64), q.shape)
        for at in q[~(np.isfinite(densities) & (densities >= 0))][:1]:
            raise InputError(
                f"A bias must be finite and 0 or more, and this one is not at q={at:g}."
            )
        return densities

    def odds(self, log_q: Floats) -> Floats:
        """The odds of the background against the foreground, 1 / r."""
        q = np.exp(np.maximum(log_q, LOWEST_LOG_Q))
        return self(q) / q


@dataclass(frozen=True)
class Monotonic(Function):
    """A function that only rises or only falls, which is checked at 1,001 values of q."""

    def __post_init__(self) -> None:
        densities = self(_GRID)
        steps, rounding = np.diff(densities), 1e-12 * densities.max()
        rises, falls = _GRID[:-1][steps > rounding], _GRID[:-1][steps < -rounding]
        if len(rises) and len(falls):
            raise InputError(
                f"This bias is not monotonic: it rises at q={rises[0]:g} and falls at "
                f"q={falls[0]:g}. Use bias.Function if that is meant."
            )


class Affine(Part, tag="affine", frozen=True, eq=True):
    """A straight line, from `mu0` where there is no foreground to `mu1` at its peak."""

    mu0: float
    mu1: float

    def __post_init__(self) -> None:
        _check_density("mu0", self.mu0)
        _check_density("mu1", self.mu1)

    def __call__(self, q: ArrayLike) -> Floats:
        q = np.asarray(q, np.float64)
        return (1 - q) * self.mu0 + q * self.mu1

    def odds(self, log_q: Floats) -> Floats:
        """The odds of the background against the foreground, 1 / r."""
        return affine_odds(self.mu0, self.mu1, log_q)


class Constant(Part, tag="constant", frozen=True, eq=True):
    """The same density everywhere: by default half the foreground's peak."""

    mu: float = 0.5

    def __post_init__(self) -> None:
        _check_density("mu", self.mu)

    def __call__(self, q: ArrayLike) -> Floats:
        return np.full(np.shape(q), float(self.mu))

    def odds(self, log_q: Floats) -> Floats:
        """The odds of the background against the foreground, 1 / r."""
        return affine_odds(self.mu, self.mu, log_q)


Bias = Function | Affine | Constant


def affine_odds(mu0: Any, mu1: Any, log_q: Floats) -> Floats:
    """mu(q) / q, in a form that is exactly `mu1` wherever `mu0` is 0."""
    return mu1 + mu0 * np.expm1(-np.maximum(log_q, LOWEST_LOG_Q))


def as_bias(bias: Any) -> Bias:
    if isinstance(bias, Bias):
        return bias
    if callable(bias) and not isinstance(bias, type):
        return Function(bias)
    raise InputError(f"bias must be a function of q, such as bias.Affine(0.1, 0.5), not {bias!r}.")


def _check_density(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and float(value) >= 0):
        raise InputError(f"{name} must be a number of 0 or more, not {value!r}.")
