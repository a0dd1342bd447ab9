"""Each test's surprise at each cell, and a row's score from them. `detect/peers` fits the tests."""

import numpy as np

from backcheck.kernels.runtime import kernel, kernel_or_numpy

LARGEST = 1e150  # so that a square is still finite
LARGEST_TERM = 1e100  # and a product of two, times its weight
_SMALL = 0.02  # below this, four terms of arcsinh's series are exact
# A number that is its peers' median counts as above it, however each was rounded.
SAME_WITHIN = 1e-12


@kernel
def clipped(value: float, bound: float) -> float:
    """NaN stays."""
    return bound if value > bound else -bound if value < -bound else value


@kernel
def arcsinh(value: float) -> float:
    """With one logarithm or none, which is quicker than the C library's and within 1e-14 of it."""
    if abs(value) < _SMALL:
        square = value * value
        return value * (1 + square * (-1 / 6 + square * (3 / 40 - square * (15 / 336))))
    return np.copysign(np.log(abs(value) + np.sqrt(value * value + 1)), value)


@kernel_or_numpy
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
    """`overall` and `starts` are where the log shares of each root, and of each node, begin."""
    for cell in range(len(features)):
        feature = np.uint64(features[cell])
        for row in range(len(bins)):
            own, most = classes[cell, bins[row, feature]], np.float32(-np.inf)
            usual = log_shares[np.uint64(overall[cell] + own)]
            for view in range(len(leaves)):
                node = np.uint64(leaves[view, row, cell])
                loss = usual - log_shares[np.uint64(starts[node] + own)]
                share = min(max(loss / np.float32(full_clash), np.float32(0)), np.float32(1))
                most = max(most, loss + firmness[node] * share)
            found[row, feature] = most


@kernel_or_numpy
def distances(
    values: np.ndarray,
    leaves: np.ndarray,
    features: np.ndarray,
    scales: np.ndarray,
    sides: np.ndarray,
    error_cost: float,
    found: np.ndarray,
) -> None:
    """A feature's `scales` are its spike, where logs begin, and its overall middle and spread.

    A node's `sides` are its middle, then (1 / spread, power, peak) below the middle and above it.
    The log density of a cell among its peers is `peak - power * log(1 + square)`.
    """
    bent = np.empty(len(values))
    for cell in range(len(features)):
        feature, spike, log_from = np.uint64(features[cell]), scales[cell, 0], scales[cell, 1]
        for row in range(len(values)):
            value = values[row, feature]
            bent[row] = np.nan if value == spike else arcsinh(clipped(value / log_from, LARGEST))
        for row in range(len(values)):
            if np.isnan(bent[row]):
                continue
            honest = 0.0
            for view in range(len(leaves)):
                node = np.uint64(leaves[view, row, cell])
                gap = bent[row] - sides[node, 0]
                side = np.uint64(1 + 3 * (gap >= -SAME_WITHIN * abs(sides[node, 0])))
                square = min((gap * sides[node, side]) ** 2, 1e300)
                power, peak = sides[node, side + np.uint64(1)], sides[node, side + np.uint64(2)]
                honest += peak - power * np.log(1 + square)
            far = min(abs((bent[row] - scales[cell, 2]) / scales[cell, 3]), LARGEST)
            found[row, feature] = -np.log(1 + far) - error_cost - honest / len(leaves)


@kernel_or_numpy
def relation_sides(
    values: np.ndarray,
    products: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    logged: np.ndarray,
    sides: np.ndarray,
) -> None:
    """A relation's `places` are its feature and its terms. Its `sides` are that, and their sum."""
    width = values.shape[1]
    for one in range(len(places)):
        for row in range(len(values)):
            sides[1, row, one] = 0.0
        for term in range(places.shape[1]):
            place = places[one, term]
            first = place if place < width else products[place - width, 0]
            second = place if place < width else products[place - width, 1]
            for row in range(len(values)):
                value = clipped(values[row, np.uint64(first)], LARGEST_TERM)
                if place >= width:
                    value *= clipped(values[row, np.uint64(second)], LARGEST_TERM)
                    value = clipped(value, LARGEST_TERM)
                if logged[one]:
                    value = np.log(value) if value > 0 else np.nan
                if term:
                    sides[1, row, one] += value * weights[one, term - 1]
                else:
                    sides[0, row, one] = value


@kernel_or_numpy
def breaches(
    sides: np.ndarray,
    spreads: np.ndarray,
    tails: np.ndarray,
    exceptions: np.ndarray,
    reach: float,
    error_cost: float,
    found: np.ndarray,
) -> None:
    """A relation's `tails` are its stretch, power and peak, per unit of its feature's spread."""
    for one in range(len(spreads)):
        for row in range(len(found)):
            own = sides[0, row, one]
            z = (own - sides[1, row, one] - spreads[one, 0]) / spreads[one, 1]
            miss = clipped(z, LARGEST)
            honest = tails[one, 2] - tails[one, 1] * np.log(1 + tails[one, 0] * miss * miss)
            far = abs(clipped((own - spreads[one, 2]) / spreads[one, 3], LARGEST))
            surprise = -np.log(1 + far) - error_cost - honest
            for index in range(exceptions.shape[1]):
                if abs(z - exceptions[one, index, 0]) < reach:
                    surprise = min(surprise, exceptions[one, index, 1])
            found[row, one] = surprise


@kernel_or_numpy
def oddest_two(
    tests: np.ndarray, elsewhere: np.ndarray, believed: float, runner_up: float, found: np.ndarray
) -> None:
    """`elsewhere` is one more cell of each row. The second oddest counts as at least 0."""
    for row in range(len(found)):
        first, second = elsewhere[row], 0.0
        for cell in range(tests.shape[2]):
            surprise = max(tests[0, row, cell], tests[1, row, cell])
            surprise = max(surprise, max(tests[2, row, cell], tests[3, row, cell]))
            first, second = max(first, surprise), max(second, min(first, surprise))
        damped = arcsinh(first / believed) + runner_up * arcsinh(second / believed)
        found[row] = believed * damped
