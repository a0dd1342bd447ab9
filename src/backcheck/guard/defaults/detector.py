"""The guard's default detector: a row's distance from each class, by its cells or by its text."""

import math
from functools import reduce

import numpy as np
from msgspec.structs import replace

from backcheck.guard.defaults.inputs import Inputs
from backcheck.guard.defaults.neighbourhoods import Neighbourhoods
from backcheck.guard.defaults.passages import Passages
from backcheck.guard.defaults.ranges import Ranges
from backcheck.guard.defaults.terms import Terms
from backcheck.parts import Floats, Ints, Part, require

CELLS, TEXT = "cells", "text"

_TAIL = 0.995  # each view gets half of the default unfamiliar rate
_LEAST_SPREADS = (0.1, 0.02)  # of the two distances, where nearly all rows are equally far


class DefaultDetector(Part, tag="default_detector", frozen=True):
    neighbourhoods: Neighbourhoods | None
    ranges: Ranges | None = None
    terms: Terms | None = None
    passages: Passages | None = None
    # Rows that are known not to belong, each as one class.
    background_cells: Neighbourhoods | None = None
    background_text: Passages | None = None
    text_scale: tuple[float, float] = (0.0, 1.0)  # a line from the text's distance to the cells'

    def __post_init__(self) -> None:
        classes = {len(own.class_starts) for own in (self.neighbourhoods, self.passages) if own}
        require(len(classes) == 1, "classes disagree")
        require(all(map(math.isfinite, self.text_scale)) and self.text_scale[1] > 0, "a bad scale")
        for own in filter(None, (self.passages, self.background_text)):
            require(self.terms and len(self.terms.seen) == own.references.shape[0], "bad terms")
        if self.ranges:
            numbers = self.neighbourhoods and self.neighbourhoods.coordinates.numbers
            require(np.array_equal(self.ranges.numbers, np.asarray(numbers)), "features disagree")

    @property
    def classes(self) -> int:
        own = self.neighbourhoods or self.passages
        assert own
        return len(own.class_starts) - 1

    def views(self, rows: Inputs) -> dict[str, Floats]:
        """Rows by classes, on one scale. A row is as far from a class as its furthest view is."""
        views = {}
        if self.neighbourhoods:
            distances = self.neighbourhoods.distances(rows.encoded)
            if self.background_cells:
                distances *= _pull(distances, self.background_cells.distances(rows.encoded))
            views[CELLS] = (
                distances * self.ranges.stretch(rows.encoded)[:, None] if self.ranges else distances
            )
        if self.passages and self.terms:
            distances = self.passages.distances(vectors := self.terms.vectors(rows.counts))
            if self.background_text:
                distances *= _pull(distances, self.background_text.distances(vectors))
            views[TEXT] = self.text_scale[0] + self.text_scale[1] * distances
            if self.neighbourhoods:  # rows that lack the column are judged by their cells
                views[TEXT][np.diff(rows.counts.indptr) == 0] = -np.inf
        return views

    def renumbered(self, positions: Ints) -> "DefaultDetector":
        """For fitted rows that stood at these positions in the caller's table."""
        parts = {name: getattr(self, name) for name in ("neighbourhoods", "passages")}
        moved = {
            n: replace(own, examples=positions[own.examples]) for n, own in parts.items() if own
        }
        return replace(self, **moved)

    def nearest_by_view(self, rows: Inputs) -> Floats:
        """From the class that each row's text is nearest to, since one class must suit both."""
        views = self.views(rows)
        has_text = np.isfinite(views[TEXT]).any(axis=1)
        nearest = np.where(has_text, views[TEXT].argmin(axis=1), views[CELLS].argmin(axis=1))
        return np.array([view[np.arange(len(nearest)), nearest] for view in views.values()])


def text_scale(nearest: Floats) -> tuple[float, float]:
    """So that both views of these unseen rows agree in the middle and in the tail.

    Rows are turned away in the tail, and there a single number's distances run far longer than a
    text's.
    """
    finite = [own[np.isfinite(own)] for own in nearest]
    if not all(map(len, finite)):
        return 0.0, 1.0
    middles, highs = np.array([np.quantile(own, [0.5, _TAIL]) for own in finite]).T
    of_cells, of_text = np.maximum(highs - middles, _LEAST_SPREADS)
    gain = float(of_cells / of_text)
    return float(highs[0] - gain * highs[1]), gain


def furthest(views: dict[str, Floats]) -> Floats:
    return reduce(np.maximum, views.values())


def _pull(distances: Floats, to_background: Floats) -> Floats:
    """From 0 to 2. It is 1 for a row that is as near to the background as to its nearest class.

    It leaves the distance in charge of strangers that are like neither.
    """
    nearest = np.maximum(distances.min(axis=1, keepdims=True), 1e-12)
    return 2 * nearest / (nearest + np.maximum(to_background[:, :1], 1e-12))
