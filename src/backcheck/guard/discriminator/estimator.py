"""The discriminative approach: a classifier that tells real rows from a background."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from backcheck.detect.estimator import TableEstimator
from backcheck.errors import InputError
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.forest import grow
from backcheck.guard.discriminator.region import Region
from backcheck.guard.sampling import sample
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Part, require, require_positive
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import in_memory

_FIT_ROWS = 20_000  # bounds the time; the leaves hold hundreds of rows by then
_LEAST_GENERATED = 2000  # so that a small table's region is still covered evenly


class FittedDiscriminator(Part, tag="fitted_discriminator", frozen=True):
    schema: Schema
    coordinates: Coordinates
    region: Region | None  # None where the background rows were real
    forest: Forest | None  # None where the classifier is the caller's
    least_share: float = 1e-3  # a classifier's 0 and 1 would give odds of 0 and infinity

    def __post_init__(self) -> None:
        width = self.coordinates.width
        require_positive(self.least_share)
        require(self.coordinates.suits(self.schema.features), "features disagree")
        require(self.region is None or len(self.region.low) == width, "features disagree")
        if self.forest is not None:
            require((self.forest.width, self.forest.leaves.shape[1]) == (width, 2), "a bad forest")

    def oddness(self, encoded: EncodedTable, classifier: Any = None) -> Floats:
        """The log odds of the background; infinite outside the region where it was generated."""

        def measure(block: EncodedTable) -> Floats:
            points = self.coordinates.place(block)
            both = self.forest.mean(points) if self.forest else classifier.predict_proba(points)
            background, real = np.log(np.maximum(both, self.least_share)).T
            inside = self.region is None or self.region.holds(points)
            return np.where(inside, background - real, np.inf)

        return self.coordinates.in_blocks(encoded, measure)


class Discriminator(TableEstimator):
    """A detector for `BackgroundCheck` that learns to tell the rows from a background.

    The background is generated evenly around the rows, unless `fit` is given real background rows.
    With `bias=Constant()` this is the paper's discriminative approach. It suits tables of few
    columns: among many, generated rows seldom fall near the real ones.

    Parameters
    ----------
    classifier : estimator or None
        Tells the two apart, from finite numbers that stand for the cells. The default is a forest.
    region : "cube" or "sphere"
        Where numbers are generated. Categories are drawn evenly from the levels that were seen.
    ignore, kinds, random_state
        As for `BackgroundCheck`.
    """

    fitted_: FittedDiscriminator

    def __init__(
        self,
        classifier: Any = None,
        *,
        region: str = "cube",
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.classifier = classifier
        self.region = region
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, background: Any = None) -> Self:
        """Learn from a table and, if there are any, from real background rows with its columns."""
        if self.region not in ("cube", "sphere"):
            raise InputError(f'region must be "cube" or "sphere", not {self.region!r}.')
        seed, (schema, rows) = self._seed(), self._read(X)
        encoded = schema.encode(rows)
        coordinates = Coordinates.fit(encoded)
        kept = encoded.take(sample(len(encoded), _FIT_ROWS, seed))
        real, region = coordinates.place(kept), None
        if background is None:
            region = Region.around(real, len(coordinates.numbers), self.region == "sphere")
            others = region.draw(coordinates, kept, max(len(real), _LEAST_GENERATED), seed)
        else:
            theirs = schema.encode(in_memory(background, schema))
            # Both sides are thinned alike, which keeps the odds between them.
            size = max(len(theirs) * len(real) // len(encoded), 1)
            others = coordinates.place(theirs.take(sample(len(theirs), size, seed)))
        self.fitted_ = FittedDiscriminator(
            schema, coordinates, region, self._learn(real, others, seed)
        )
        return self

    def _learn(self, real: Floats, others: Floats, seed: int) -> Forest | None:
        points = np.vstack([others, real])
        is_real = np.repeat([0, 1], [len(others), len(real)])
        if self.classifier is not None:
            self.classifier_ = clone(self.classifier).fit(points, is_real)
            return None
        # Large leaves make the odds smooth, so that their peak is no accident.
        least_split = int(2 * np.sqrt(min(len(real), len(others))))
        return grow(points, is_real, 2, seed, least_split)

    def score_samples(self, X: Any) -> Floats:
        """The log odds that a row is real. Lower is odder, and -inf is outside the region."""
        encoded = self._encode(X)
        return -self.fitted_.oddness(encoded, getattr(self, "classifier_", None))
