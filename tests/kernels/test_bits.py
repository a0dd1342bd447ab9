import numpy as np
import pytest
from scipy.spatial.distance import cdist

from backcheck.kernels.bit_search import TIED_ROWS, search
from backcheck.kernels.bits import BitRows, gaussian_sums, squared_distances
from backcheck.kernels.mahalanobis import squared_mahalanobis

BYTE_TOPS = np.full(2, 0x8080_8080_8080_8080, np.uint64)


def rows_of(count, numbers, onehot, seed=0):
    """Packed rows of sixteen one-byte fields, and the plain matrix that they stand for."""
    rng = np.random.default_rng(seed)
    fields = rng.choice(np.array([1, 128, 255], np.uint8), (count, 16), p=[0.8, 0.1, 0.1])
    values = rng.random((count, numbers), np.float32)
    plain = fields[:, :, None] == [1, 128, 255] if onehot else np.unpackbits(fields, axis=1)
    packed = BitRows(fields.view(np.uint64), values, BYTE_TOPS if onehot else BYTE_TOPS[:0])
    return packed, np.hstack([plain.reshape(count, -1), values])


@pytest.mark.parametrize("onehot", [False, True])
@pytest.mark.parametrize("numbers", [0, 3])
class TestAgainstPlainMatrices:
    def test_distances_and_kernel_sums(self, numbers, onehot):
        rows, plain = rows_of(600, numbers, onehot)
        reference, plain_reference = rows_of(70, numbers, onehot, seed=1)
        expected, weights = cdist(plain, plain_reference, "sqeuclidean"), np.arange(70.0)
        np.testing.assert_allclose(squared_distances(rows, reference), expected, rtol=1e-6)
        sums = gaussian_sums(rows, reference, weights, 0.1)
        np.testing.assert_allclose(sums, np.exp(-0.1 * expected) @ weights, rtol=1e-6)

    @pytest.mark.parametrize(("size", "ranks"), [(12, (11, 3)), (700, (5, 20)), (700, (1, 300))])
    def test_search_equals_a_sort_of_every_copy(self, numbers, onehot, size, ranks):
        reference, plain = rows_of(size, numbers, onehot)
        counts = np.random.default_rng(0).integers(1, 4, size)
        found = search(reference, reference, counts, np.array(ranks))
        ordered = np.sort(cdist(plain, np.repeat(plain, counts, axis=0), "sqeuclidean"))[:, 1:]
        np.testing.assert_allclose(found.radii, ordered[:, np.array(ranks) - 1], rtol=1e-5)
        for row, used in enumerate(found.sizes):
            mean = found.shares[row, :used] @ found.distances[row, :used]
            assert mean == pytest.approx(ordered[row, : ranks[1]].mean(), rel=1e-5)


def test_rows_that_all_tie_fill_a_bounded_list():
    words = np.arange(1_000, dtype=np.uint64)[:, None]
    rows = BitRows(words, np.empty((1_000, 0), np.float32), np.array([2**63], np.uint64))
    found = search(rows, rows, np.ones(1_000, np.int64), np.array([5, 20]))
    assert set(found.sizes) == {20 + TIED_ROWS}
    np.testing.assert_allclose(found.shares.sum(axis=1), 1)


def test_rows_packed_another_way_are_refused():
    with pytest.raises(ValueError, match="packed differently"):
        squared_distances(rows_of(5, 1, True)[0], rows_of(5, 2, True)[0])


def test_mahalanobis_equals_scipys():
    rng = np.random.default_rng(0)
    rows = rng.random((600, 9), np.float32) * (rng.random((600, 9)) < 0.4)
    centre, precision = rng.random(9), np.linalg.inv(np.cov(rows.T))
    expected = cdist(rows, [centre], "mahalanobis", VI=precision)[:, 0] ** 2
    np.testing.assert_allclose(squared_mahalanobis(rows, centre, precision), expected)
