"""How far a row's cells lie from each class.

Distance is measured to the patch that a class's nearest rows span, in a space where the ways in
which neighbours of one class usually differ count for less. An everyday blank is filled from the
nearest row, or the few rows with blanks would be the oddest and use up the whole unfamiliar rate.
"""

import numpy as np
from msgspec.structs import replace

from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.sampling import even_sample
from backcheck.kernels.hulls import damped, fill_gaps, hull_distances
from backcheck.parts import Floats, Ints, Part, Singles, lazy, require, require_array
from backcheck.table.schema.encoded import EncodedTable

REFERENCE_ROWS = 4096  # every row meets them all, so this sets the time to decide one
_ROWS_A_CLASS = 16  # with hundreds of classes the reference grows to keep this many of each
_PAIRED_ROWS = 1024  # with the next, about 40 steps for each direction
_PAIRS_A_ROW = 5  # half the neighbours that span a patch
_DIRECTIONS = 128  # bounds the cost of a wide table; the weaker ones are hardly damped
_SHRINKAGE = 0.25  # towards plain distance; chosen with the detector's form


class Neighbourhoods(Part, tag="neighbourhoods", frozen=True):
    coordinates: Coordinates
    directions: Floats
    damping: Floats
    references: Singles  # axes by rows, class after class
    class_starts: Ints
    examples: Ints  # each reference's position among the fitted rows; empty if not kept
    # Both were chosen on classes left out of training.
    neighbours: int = 10  # that span a patch
    smoothing: float = 0.08  # the share of the middle neighbour's squared distance that is added

    def __post_init__(self) -> None:
        require_array(self.directions, np.float64, None, self.coordinates.width)
        require_array(self.damping, np.float64, len(self.directions))
        require_array(self.references, np.float32, self.coordinates.width, None)
        require_array(self.class_starts, np.int64, None)
        require_array(self.examples, np.int64, len(self.examples) and self.references.shape[1])
        require(
            0 < self.neighbours < 2**10 and 0 <= self.smoothing < 1e9, "a constant is out of range"
        )
        starts = self.class_starts
        require(len(starts) > 1 and np.all(starts[1:] >= starts[:-1]), "classes are out of order")
        require(
            starts[0] == 0 and 0 < starts[-1] == self.references.shape[1], "rows are miscounted"
        )
        for array in (self.directions, self.damping, self.references):
            require(np.all(np.abs(array) < 1e9), "a number is out of range")

    @classmethod
    def fit(
        cls, coordinates: Coordinates, encoded: EncodedTable, codes: Ints, classes: int, seed: int
    ) -> "Neighbourhoods":
        points, examples = _reference(coordinates, encoded, codes, classes, seed)
        codes = codes[examples]
        directions, damping = _whitening(_steps(points, codes, seed))
        references = np.ascontiguousarray(points.T, np.float32)
        starts = np.searchsorted(codes, np.arange(classes + 1)).astype(np.int64)
        return cls(coordinates, directions, damping, references, starts, examples)

    def distances(self, encoded: EncodedTable) -> Floats:
        """Rows by classes."""
        return self.coordinates.in_blocks(encoded, self._distances)

    def to_references(self, encoded: EncodedTable) -> Floats:
        """Rows by references."""
        from scipy.spatial.distance import cdist

        return cdist(self.placed(encoded), self.whitened_references.T)

    def among(self, encoded: EncodedTable, seed: int) -> "Neighbourhoods":
        """The same space, with these rows as its one class."""
        one = np.zeros(len(encoded), np.int64)
        points, examples = _reference(self.coordinates, encoded, one, 1, seed)
        references, starts = np.ascontiguousarray(points.T, np.float32), np.array([0, len(points)])
        return replace(self, references=references, class_starts=starts, examples=examples)

    def _distances(self, encoded: EncodedTable) -> Floats:
        return hull_distances(
            self.placed(encoded),
            self.whitened_references,
            self.class_starts,
            self.neighbours,
            self.smoothing,
        )

    def placed(self, encoded: EncodedTable) -> Singles:
        points = self.coordinates.place(encoded, show_gaps=True)
        fill_gaps(points, self.references)
        return self._whitened(points)

    def _whitened(self, points: np.ndarray) -> Singles:
        # Rows are rounded as the references were, so that an equal row is at no distance.
        return damped(points.astype(np.float32), self.directions, self._by_column, self.damping)

    @lazy
    def _by_column(self) -> Floats:
        return self.directions.T.copy()

    @lazy
    def whitened_references(self) -> Singles:
        return np.ascontiguousarray(self._whitened(self.references.T).T)


def _reference(
    coordinates: Coordinates, encoded: EncodedTable, codes: Ints, classes: int, seed: int
) -> tuple[Floats, Ints]:
    """A bounded sample of distinct points, in order of class, and their rows' positions."""
    size = max(REFERENCE_ROWS, _ROWS_A_CLASS * classes)
    drawn = even_sample(codes, 4 * size, seed)
    points, codes = coordinates.place(encoded.take(drawn), show_gaps=True), codes[drawn]
    if np.isnan(points).any():
        for members in np.split(points, np.flatnonzero(np.diff(codes)) + 1):
            _fill_with_means(members)
    rows = np.column_stack([codes, points])
    firsts = np.sort(np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True)[1])
    kept = firsts[even_sample(codes[firsts], size, seed)]
    return points[kept], drawn[kept].astype(np.int64)


def _fill_with_means(points: Floats) -> None:
    gaps = np.isnan(points)
    means = np.nansum(points, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    np.copyto(points, means, where=gaps)


def _steps(points: Floats, codes: Ints, seed: int) -> Floats:
    """Differences between rows and their nearest rows of the same class."""
    paired = np.random.default_rng(seed).permutation(len(points))[:_PAIRED_ROWS]
    steps = [np.zeros((1, points.shape[1]))]
    for code in np.unique(codes[paired]):
        members, chosen = np.flatnonzero(codes == code), paired[codes[paired] == code]
        others = points[members]
        squares = (others**2).sum(axis=1) - 2 * points[chosen] @ others.T
        squares[np.arange(len(chosen)), np.searchsorted(members, chosen)] = np.inf
        pairs = min(_PAIRS_A_ROW, len(members) - 1)
        nearest = np.argpartition(squares, pairs, axis=1)[:, :pairs]
        steps.append((others[nearest] - points[chosen, None]).reshape(-1, points.shape[1]))
    return _without_leaps(np.concatenate(steps))


def _without_leaps(steps: Floats) -> Floats:
    """The longest steps are shortened, or one wild row would decide which directions matter."""
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    return steps * np.minimum(1, np.quantile(lengths, 0.98) / np.maximum(lengths, 1e-12))


def _whitening(steps: Floats) -> tuple[Floats, Floats]:
    """The main directions of the steps, and the share to take off each so that all count alike."""
    width = steps.shape[1]
    if width <= min(len(steps), 1024):
        variances, vectors = np.linalg.eigh(steps.T @ steps)
        variances, directions = np.maximum(variances[::-1], 0), vectors.T[::-1]
    else:
        thinned = steps[:: 1 + len(steps) // 512]
        _, lengths, directions = np.linalg.svd(thinned, full_matrices=False)
        variances = lengths**2
    floor = _SHRINKAGE * variances.sum() / width or 1.0
    kept = np.sqrt(floor / (floor + (1 - _SHRINKAGE) * variances[:_DIRECTIONS]))
    return np.ascontiguousarray(directions[:_DIRECTIONS]), 1 - kept
