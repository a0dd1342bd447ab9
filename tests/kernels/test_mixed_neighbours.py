import numpy as np
import pytest
from scipy.spatial.distance import cdist

from backcheck.kernels.mixed_neighbours import nearest, residuals, wide_distances


@pytest.fixture(params=[(5, 3), (4, 0), (0, 9)], ids=["mixed", "numbers", "codes"])
def rows(request):
    """The kernels' rows and reference, and their sorted distances when one-hot encoded."""
    random, (numeric, coded) = np.random.default_rng(0), request.param
    numbers = random.normal(size=(300, numeric)).astype(np.float32)
    codes = random.integers(4, size=(300, coded)).astype(np.int16)
    by_level = np.array([0.5, 1.0, 2.0, 3.0], np.float32)
    one_hot = np.hstack([numbers, np.diag(np.sqrt(by_level))[codes].reshape(300, -1)])
    triple = (numbers, codes, by_level[codes])
    arguments = tuple(part[:120] for part in triple), tuple(part[100:].T.copy() for part in triple)
    return arguments, np.sort(cdist(one_hot[:120], one_hot[100:]), axis=1)


def test_wide_distances_are_means_that_leave_out_one_exact_match(rows):
    arguments, distances = rows
    means = np.empty((120, 2))
    wide_distances(*arguments, np.array([25, 7]), 0.0, means)
    others = np.where(distances[:, :1] == 0, distances[:, 1:], distances[:, :-1])
    np.testing.assert_allclose(means.T, [others[:, :25].mean(1), others[:, :7].mean(1)], rtol=0.02)


def test_nearest_rows_are_exact(rows):
    arguments, distances = rows
    found, squares = np.empty((120, 6), np.int64), np.empty((120, 6), np.float32)
    nearest(*arguments, found, squares)
    np.testing.assert_allclose(squares, distances[:, :6] ** 2, rtol=1e-5)


def test_residuals_match_numpy(rows):
    (numbers, codes, level_weights), (reference_numbers, reference_codes, _) = rows[0]
    random = np.random.default_rng(1)
    found, weights = random.integers(200, size=(120, 6)), random.dirichlet(np.ones(6), 120)
    lengths = np.empty(120)
    residuals(*rows[0], found, weights, lengths)
    gaps = np.einsum("rk,rkc->rc", weights, reference_numbers.T[found] - numbers[:, None])
    misses = np.einsum("rk,rkc->rc", weights, reference_codes.T[found] != codes[:, None])
    np.testing.assert_allclose(
        lengths**2, (gaps**2).sum(1) + 2 * (level_weights * misses**2).sum(1), rtol=1e-5
    )
