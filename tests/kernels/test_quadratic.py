import numpy as np

from backcheck.kernels.quadratic import least_costs, project


def singles(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def test_projection_is_a_matrix_product():
    rows, axes, projected = singles(50, 70), singles(70, 9), np.zeros((50, 9), np.float32)
    project(rows, axes, projected)
    np.testing.assert_allclose(projected, rows @ axes, atol=1e-4)


def test_least_costs_match_numpy():
    rows, factors, shifts, log_weights = (
        singles(300, 7),
        singles(4, 7, 7),
        singles(4, 7),
        singles(4),
    )
    costs = np.full((300, 2), np.inf, np.float32)
    least_costs(rows, factors, shifts, log_weights, np.array([0, 0, 1, 1]), costs)
    whitened = np.einsum("pij,rj->rpi", np.tril(factors), rows) - shifts
    expected = (whitened**2).sum(axis=2) / 2 - log_weights
    np.testing.assert_allclose(costs, expected.reshape(300, 2, 2).min(axis=2), atol=1e-3)
