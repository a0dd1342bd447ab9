"""The five detectors on one encoding."""

import numpy as np

from backcheck.detect.encoding.codebook import Rows
from backcheck.detect.encoding.encodings import Encoding
from backcheck.detect.encoding.envelope import Envelope
from backcheck.detect.encoding.isolation import Isolation
from backcheck.detect.encoding.neighbours import BitNeighbours
from backcheck.detect.encoding.svm import BitSupport
from backcheck.detect.encoding.tally import Tally
from backcheck.kernels.bits import BitRows
from backcheck.parts import Floats, Part, require

DETECTORS = ("knn", "lof", "envelope", "forest", "svm")
REFERENCE_ROWS = 32_768  # past this many rows, the members fit on a sample
SVM_ROWS = 2_048  # and the SVM, past this many distinct rows
_BATCH = 4_096  # rows as a plain matrix at once: 16 MB at the widest


class Panel(Part, tag="panel", frozen=True):
    encoding: Encoding
    neighbours: BitNeighbours
    envelope: Envelope
    isolation: Isolation
    support: BitSupport

    def __post_init__(self) -> None:
        widths = {self.encoding.width, len(self.envelope.centre), self.isolation.forest.width}
        require(len(widths) == 1, "members differ in width")
        require(self.neighbours.reference.is_like(self.support.vectors), "members differ in bits")

    @classmethod
    def fit(
        cls, encoding: Encoding, tally: Tally, ranks: tuple[int, int], seed: int
    ) -> tuple["Panel", Floats]:
        """The panel, and its `scores(tally.rows)`."""
        rng = np.random.default_rng(seed)
        sample = tally.sample(REFERENCE_ROWS, rng)
        rows, counts = sample.rows, sample.counts
        packed, matrix = encoding.packed(rows), encoding.matrix(rows)
        neighbours, near = BitNeighbours.fit(packed, counts, ranks)
        envelope = Envelope.fit(matrix, encoding.unlisted(rows), counts)
        isolation = Isolation.fit(matrix, counts, rng)
        panel = cls(encoding, neighbours, envelope, isolation, _fit_svm(encoding, sample, rng))
        if sample is not tally:
            return panel, panel.scores(tally.rows)
        return panel, np.vstack([*near, *panel._other_scores(rows, packed)])

    def scores(self, rows: Rows) -> Floats:
        """`DETECTORS` by rows."""
        scores = np.empty((len(DETECTORS), len(rows)))
        for first in range(0, len(rows), _BATCH):
            batch = rows.take(slice(first, first + _BATCH))
            packed = self.encoding.packed(batch)
            found = [*self.neighbours.scores(packed), *self._other_scores(batch, packed)]
            scores[:, first : first + _BATCH] = found
        return scores

    def _other_scores(self, rows: Rows, packed: BitRows) -> list[Floats]:
        matrix = self.encoding.matrix(rows)
        return [
            self.envelope.scores(matrix, self.encoding.unlisted(rows)),
            self.isolation.scores(matrix),
            self.support.scores(packed),
        ]


def _fit_svm(encoding: Encoding, tally: Tally, rng: np.random.Generator) -> BitSupport:
    spread = encoding.spread(tally.rows, tally.counts)
    gamma = 1 / spread if spread > 1e-12 else 1.0  # scikit-learn's gamma="scale"
    sample = tally if len(tally.rows) <= SVM_ROWS else tally.sample(SVM_ROWS, rng)
    return BitSupport.fit(encoding.packed(sample.rows), sample.counts, gamma)
