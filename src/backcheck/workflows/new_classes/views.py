"""A batch's rows beside the fitted rows that a guard keeps, by their cells or by their text."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import NearestNeighbors

from backcheck.guard.defaults.detector import DefaultDetector
from backcheck.guard.defaults.words import term_counts
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import EncodedTable

_NEIGHBOURS = 10  # as many as span a patch for the guard
_MEASURED = 200  # rows of a class, which is enough for the median distance between two


class View(NamedTuple):
    between: Callable[[Ints, Any], Floats]  # from some of the batch's rows to others
    to_fitted: Callable[[Ints], Floats]
    class_starts: Ints  # among the fitted rows
    copies: Ints  # equal for rows that the guard would keep once
    breadth: float  # how far apart two fitted rows of a class typically lie


def views_of(detector: DefaultDetector, rows: EncodedTable, texts: list[str]) -> Iterator[View]:
    if cells := detector.neighbourhoods:
        points = cells.placed(rows).astype(np.float64)
        fitted = cells.whitened_references.T.astype(np.float64)
        copies = np.unique(points, axis=0, return_inverse=True)[1]
        yield _of_points(points, fitted, cells.class_starts, copies)
        if len(fitted) > _NEIGHBOURS:
            steps, fitted_steps = _departures(points, fitted)
            yield _of_points(steps, fitted_steps, cells.class_starts, copies)
    if texts and (passages := detector.passages) and (terms := detector.terms):
        counts = term_counts(rows, texts)
        known, whole = terms.vectors(counts), terms.widened(counts).vectors(counts)
        yield View(
            lambda some, others: 1 - (whole[some] @ whole[others].T).toarray(),
            lambda some: 1 - passages.cosines(known[some]),
            passages.class_starts,
            np.unique(whole @ np.cos(np.arange(whole.shape[1])), return_inverse=True)[1],
            1.0,  # two texts have next to nothing in common
        )


def _of_points(points: Floats, fitted: Floats, class_starts: Ints, copies: Ints) -> View:
    return View(
        lambda some, others: euclidean_distances(points[some], points[others]),
        lambda some: euclidean_distances(points[some], fitted),
        class_starts,
        copies,
        _breadth(fitted, class_starts),
    )


def _departures(points: Floats, fitted: Floats) -> list[Floats]:
    """Steps from the nearest fitted rows. A class may vary as all do, and be off in one way."""
    search = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(fitted)
    nearest = search.kneighbors_graph(points), search.kneighbors_graph()
    return [
        own - near @ fitted / _NEIGHBOURS
        for own, near in zip((points, fitted), nearest, strict=True)
    ]


def _breadth(fitted: Floats, class_starts: Ints) -> float:
    classes = np.split(fitted, class_starts[1:-1])
    distances = np.concatenate([pdist(own[:: 1 + len(own) // _MEASURED]) for own in classes])
    return float(np.median(distances)) if len(distances) else np.inf
