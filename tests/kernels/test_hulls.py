import numpy as np
import pytest

from backcheck.kernels.hulls import damped, fill_gaps, hull_distances

NEIGHBOURS, SMOOTHING = 10, 0.08


def plain_hull(row, references):
    offsets = (references - row).astype(float)
    offsets = offsets[np.argsort((offsets**2).sum(axis=1))[:NEIGHBOURS]]
    gram = offsets @ offsets.T
    weights = np.linalg.solve(gram + np.diag(np.diag(gram)), np.ones(len(gram)))
    weights /= weights.sum()
    middle = np.diag(gram)[(len(gram) - 1) // 2]
    return np.sqrt(
        ((weights @ offsets) ** 2).sum() + weights**2 @ np.diag(gram) + SMOOTHING * middle
    )


@pytest.mark.parametrize("width", [1, 3, 37])
def test_hull_distances_equal_their_plain_version(width):
    rows, references = np.random.default_rng(0).standard_normal((2, 300, width), np.float32)
    found = hull_distances(rows, references.T, np.array([0, 4, 4, 300]), NEIGHBOURS, SMOOTHING)
    expected = [
        [plain_hull(r, references[:4]), np.inf, plain_hull(r, references[4:])] for r in rows
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


def test_a_reference_is_at_no_distance_even_if_it_is_repeated():
    references = np.repeat(np.eye(3, dtype=np.float32), 5, axis=0)
    assert hull_distances(references, references.T, np.array([0, 15]), 10, 0.1).max() == 0


def test_damping_equals_a_matrix_product():
    rng = np.random.default_rng(0)
    rows, directions, damping = rng.random((50, 9)), rng.random((4, 9)), rng.random(4)
    expected = rows - (rows @ directions.T * damping) @ directions
    np.testing.assert_allclose(damped(rows, directions, directions.T, damping), expected, rtol=1e-6)


def test_gaps_are_filled_from_the_nearest_reference():
    rows = np.array([[np.nan, 9.0], [1.0, np.nan], [0.1, 0.1]])
    fill_gaps(rows, np.array([[0, 5], [2, 8]], np.float32))
    assert rows.tolist() == [[5, 9], [1, 2], [0.1, 0.1]]
