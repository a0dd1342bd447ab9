"""Ten scores for each row, and their weighted mean."""

from collections.abc import Sequence

import numpy as np

from backcheck.checks.learned import Checks
from backcheck.detect.encoding.codebook import Codebook, Rows
from backcheck.detect.encoding.encodings import BinaryEncoding, Encoding, OneHotEncoding
from backcheck.detect.encoding.panel import DETECTORS, Panel
from backcheck.detect.encoding.tally import collapse
from backcheck.detect.reasons.explainer import Explainer
from backcheck.detect.sampling import shuffled
from backcheck.evidence.suspects import Suspects
from backcheck.kernels.threads import in_threads
from backcheck.parts import Floats, Mask, Part, require, require_array
from backcheck.table.schema.encoded import EncodedTable, State

MEMBERS = tuple(f"{encoding}_{name}" for encoding in ("onehot", "binary") for name in DETECTORS)
_ROUNDING = 1e-9  # far above the error of a sum, and far below any real difference


class EncodingScorer(Part, tag="encoding_scorer", frozen=True):
    explainer: Explainer
    codebook: Codebook
    onehot: Panel
    binary: Panel
    lows: Floats  # these three are by member
    spans: Floats
    weights: Floats
    drop_blank_rows: bool

    def __post_init__(self) -> None:
        self.codebook.check(self.explainer.features)
        onehot, binary = self.onehot.encoding, self.binary.encoding
        if not (isinstance(onehot, OneHotEncoding) and isinstance(binary, BinaryEncoding)):
            raise ValueError("an encoding is of the wrong kind")
        for bits in (onehot.binary, binary):
            require(np.array_equal(bits.level_counts, self.codebook.level_counts), "bad levels")
            require(bits.numbers == self.codebook.ranges.width, "numeric columns disagree")
        no_rows = Rows(
            np.empty((0, len(binary.level_counts)), np.int32),
            np.empty((0, binary.numbers), np.float32),
        )
        for panel in (self.onehot, self.binary):
            packed = panel.encoding.packed(no_rows)
            require(packed.is_like(panel.neighbours.reference), "the rows are packed differently")
        for by_member in (self.lows, self.spans, self.weights):
            require_array(by_member, np.float64, len(MEMBERS))

    @classmethod
    def fit(
        cls,
        encoded: EncodedTable,
        checks: Checks,
        ranks: tuple[int, int],
        weights: Floats,
        drop_blank_rows: bool,
        seed: int,
    ) -> tuple["EncodingScorer", dict[str, Floats]]:
        """The scorer, and its members' scores of these rows."""
        kept = kept_rows(encoded, drop_blank_rows)
        encoded = encoded if kept.all() else encoded.take(np.flatnonzero(kept))
        codebook = Codebook.fit(encoded)
        binary = BinaryEncoding(codebook.level_counts, codebook.ranges.width)
        tally, positions = collapse(codebook.rows(encoded), binary)
        encodings: list[Encoding] = [OneHotEncoding.fit(binary, tally.rows, tally.counts), binary]
        fits = in_threads(lambda encoding: Panel.fit(encoding, tally, ranks, seed), encodings)
        scores = np.vstack([scores for _, scores in fits])
        lows, spans = scores.min(axis=1), np.ptp(scores, axis=1)
        spans[spans <= _ROUNDING * np.abs(lows)] = 1  # scaling must not blow up rounding errors
        explainer = Explainer.fit(encoded, checks, shuffled(encoded, seed))
        panels = fits[0][0], fits[1][0]
        scorer = cls(explainer, codebook, *panels, lows, spans, weights, drop_blank_rows)
        return scorer, _by_name(scores[:, positions], kept)

    def member_scores(self, encoded: EncodedTable, found: Sequence[Suspects]) -> dict[str, Floats]:
        """The paper has no checks, so what they found does not count."""
        kept = kept_rows(encoded, self.drop_blank_rows)
        binary = BinaryEncoding(self.codebook.level_counts, self.codebook.ranges.width)
        tally, positions = collapse(self.codebook.rows(encoded).take(kept), binary)
        scores = np.vstack([self.onehot.scores(tally.rows), self.binary.scores(tally.rows)])
        return _by_name(scores[:, positions], kept)

    def combine(self, member_scores: dict[str, Floats]) -> Floats:
        """From 0 to 1 on the fitted rows; a new row can score more. A dropped row scores 0."""
        total = np.zeros(len(member_scores[MEMBERS[0]]))
        for index, name in enumerate(MEMBERS):
            scaled = (member_scores[name] - self.lows[index]) / self.spans[index]
            total += self.weights[index] * np.fmax(scaled, 0)
        return total


def kept_rows(encoded: EncodedTable, drop_blank_rows: bool) -> Mask:
    if drop_blank_rows:
        return np.all(encoded.states != State.BLANK, axis=1)
    return np.ones(len(encoded), np.bool_)


def _by_name(scores: Floats, kept: Mask) -> dict[str, Floats]:
    every = np.full((len(MEMBERS), len(kept)), np.nan)
    every[:, kept] = scores
    return dict(zip(MEMBERS, every, strict=True))
