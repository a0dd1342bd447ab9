"""How far a number lies from its peers' values."""

from typing import NamedTuple

import numpy as np

from backcheck.detect.peers import tails
from backcheck.detect.peers.grid import SPIKE_SHARE, Bins, Grid
from backcheck.detect.peers.trees import VIEWS, Grower, PeerTrees, Tree
from backcheck.kernels.surprises import LARGEST, distances
from backcheck.kernels.threads import in_threads
from backcheck.parts import (
    Floats,
    Ints,
    Mask,
    Part,
    lazy,
    require,
    require_array,
    require_positive,
    require_within,
)

_LEAST_ROWS = 8  # with fewer, the quantiles are just the extremes
_TUNING_ROWS = 8192  # with 2,048, the choice of scale and tails turned on the order of the rows
_LEAST_OF_TYPICAL = 0.25  # no group counts as more than four times as tight as the usual one


class _Column(NamedTuple):
    feature: int
    spike: float
    log_from: float
    trees: list[Tree]
    spreads: Floats
    freedoms: list[float]


class NumberPeers(Part, tag="number_peers", frozen=True):
    """Values are compared as asinh(value / log_from): plain below that size, and logs above.

    A value that a quarter of the rows share, such as a toll of 0, is left to `ClassPeers`.
    """

    features: Ints
    spikes: Floats  # that value, or NaN
    logs_from: Floats
    trees: PeerTrees
    spreads: Floats  # by node: the middle, and the spread below and above it
    freedoms: Floats  # of the tails, by tree: below the middle, and above it
    error_cost: float = tails.ERROR_COST

    def __post_init__(self) -> None:
        require_array(self.features, np.int64, len(self.trees.roots) // VIEWS)
        require_within(self.features, 0, len(self.trees.widths))
        require(np.all(np.diff(self.features) > 0), "features are out of order")
        require_array(self.spikes, np.float64, len(self.features))
        require_array(self.logs_from, np.float64, len(self.features))
        require_array(self.spreads, np.float64, 3, len(self.trees.splits))
        require(
            np.all(self.logs_from > 0) and np.all(self.spreads[1:] > 0), "a spread is not positive"
        )
        require_array(self.freedoms, np.float64, 2 * len(self.trees.roots))
        require_positive(self.freedoms / 2, self.error_cost)

    @classmethod
    def fit(
        cls, grid: Grid, values: Floats, bins: Bins, numeric: Mask, grower: Grower
    ) -> "NumberPeers":
        def fit_one(feature: int) -> _Column | None:
            return _fit_column(feature, values[:, feature], grid, bins, grower)

        columns = list(filter(None, in_threads(fit_one, np.flatnonzero(numeric).tolist())))
        return cls(
            np.array([column.feature for column in columns], np.int64),
            np.array([column.spike for column in columns], np.float64),
            np.array([column.log_from for column in columns], np.float64),
            PeerTrees.join(grid.widths, [tree for column in columns for tree in column.trees]),
            np.ascontiguousarray(np.hstack([np.empty((3, 0)), *(c.spreads for c in columns)])),
            np.array([each for column in columns for each in column.freedoms], np.float64),
        )

    @lazy
    def _overall(self) -> tuple[Floats, Floats]:
        """Each feature's middle and spread over all rows."""
        middle, below, above = self.spreads[:, self.trees.roots[::VIEWS]]
        return middle, (below + above) / 2

    @lazy
    def _sides(self) -> Floats:
        """By node, as `distances` takes them. Densities are per unit of the column's spread."""
        middle, *sides = self.spreads
        trees = self.trees.tree_of_node
        log_width = np.log(np.mean(sides, axis=0) / self._overall[1][trees // VIEWS])
        columns = [middle]
        for spread, freedoms in zip(sides, self.freedoms.reshape(-1, 2).T, strict=True):
            stretch, power, log_peak = (each[trees] for each in tails.Tails.of(freedoms))
            columns += [np.sqrt(stretch) / spread, power, log_peak - log_width]
        return np.column_stack(columns)

    @lazy
    def _scales(self) -> Floats:
        return np.column_stack([self.spikes, self.logs_from, *self._overall])

    def judge(self, values: Floats, bins: Bins, found: Floats) -> None:
        """The log odds of an error. A cell that is not judged here stays at minus infinity."""
        leaves = self.trees.leaves(bins)
        distances(values, leaves, self.features, self._scales, self._sides, self.error_cost, found)

    def middles(self, bins: Bins) -> Floats:
        """Rows by features: the median of the row's tightest peer group."""
        leaves = self.trees.leaves(bins)
        tightest = self.spreads[1:].sum(axis=0).take(leaves).argmin(axis=0, keepdims=True)
        rescaled = self.spreads[0].take(np.take_along_axis(leaves, tightest, axis=0)[0])
        return np.sinh(rescaled) * self.logs_from


def _rescaled(values: Floats, log_from: Floats | float) -> Floats:
    with np.errstate(over="ignore"):
        return np.arcsinh(np.maximum(np.minimum(values / log_from, LARGEST), -LARGEST))


def _standardise(rescaled: Floats, spreads: Floats, leaves: Ints) -> tuple[Floats, Floats]:
    middle, below, above = (spread.take(leaves) for spread in spreads)
    return (rescaled - middle) / np.where(rescaled < middle, below, above), (below + above) / 2


def _fit_column(
    feature: int, values: Floats, grid: Grid, bins: Bins, grower: Grower
) -> _Column | None:
    rows = np.flatnonzero(np.abs(values) < LARGEST)
    if len(rows) < _LEAST_ROWS:
        return None
    distinct, counts = np.unique(values[rows], return_counts=True)
    spike, spike_count = np.nan, len(grid.spikes(feature))
    discrete = len(grid.marks_of(feature)) == 2 * spike_count
    if not discrete and spike_count and counts.max() >= SPIKE_SHARE * len(rows):
        spike = distinct[counts.argmax()]
        rows = rows[values[rows] != spike]
    rows = rows[np.argsort(values[rows], kind="stable")]
    ascending = values[rows]
    ranks = np.zeros(len(values))
    ranks[rows] = sum(np.searchsorted(ascending, ascending, side) for side in ("left", "right"))
    trees = grower.views(feature, rows, ranks / (2 * len(rows)), 0)

    tuning = rows[:: -(-len(rows) // _TUNING_ROWS)]
    leaves = PeerTrees.join(grid.widths, trees).leaves(bins[tuning])[:, :, 0].T
    step = _step(distinct, counts)
    logs_from = _log_scale_starts(ascending, step)[: 1 if discrete else 2]
    fits = [_fit_scale(values, tuning, leaves, trees, log_from, step) for log_from in logs_from]
    best = int(np.argmax([likelihood for likelihood, _, _ in fits]))
    return _Column(feature, spike, logs_from[best], trees, *fits[best][1:])


def _step(distinct: Floats, counts: Ints) -> float:
    """The usual gap between neighbouring values, below which a difference means nothing."""
    if len(distinct) < 2:
        return max(abs(float(distinct[0])), 1.0)
    gaps = np.diff(distinct)
    weights = np.minimum(counts[1:], counts[:-1])
    return max(float(np.median(np.repeat(gaps, weights))), 1 / LARGEST)


def _log_scale_starts(ascending: Floats, step: float) -> list[float]:
    sizes = np.abs(ascending[ascending != 0]) if ascending.any() else np.ones(1)
    small, large = np.quantile(sizes, [0.05, 0.95])
    signed = np.mean(ascending <= 0) > 0.02
    return [max(1e3 * large, step), max(np.median(sizes) if signed else small / 5, step / 5)]


def _fit_scale(
    values: Floats, rows: Ints, leaves: Ints, trees: list[Tree], log_from: float, step: float
) -> tuple[float, Floats, list[float]]:
    """The likelihood of the values on one scale, with the spreads and tails that give it."""
    spreads = np.hstack(
        [_spreads(values[tree.summaries].T, tree, log_from, step) for tree in trees]
    )
    rescaled = _rescaled(values[rows], log_from)
    z, width = _standardise(rescaled[:, None], spreads, leaves)
    unit = spreads[1:, 0].mean()
    errors = tails.log_error_density((rescaled - spreads[0, 0]) / unit)[:, None] + np.log(
        width / unit
    )
    fits = [
        tails.best_tail(own[side], own_errors[side])
        for own, own_errors in zip(z.T, errors.T, strict=True)
        for side in (own < 0, own >= 0)
    ]
    stretch = np.log(np.hypot(values[rows], log_from)) + np.log(width[:, 0])
    return fits[0][1] + fits[1][1] - float(stretch.sum()), spreads, [tail for tail, _ in fits]


def _spreads(quantiles: Floats, tree: Tree, log_from: float, step: float) -> Floats:
    lowest, low, middle, high, highest = _rescaled(quantiles, log_from)
    sides = np.array([middle - low, high - middle])
    # A small group's spread is a poor estimate, so it leans on the other groups'.
    leaves = tree.splits < 0
    typical = np.median(np.repeat(sides.mean(axis=0)[leaves], tree.sizes[leaves]))
    trust = tree.sizes / (tree.sizes + 8.0)
    sides = trust * (0.85 * sides + 0.15 * sides[::-1]) + (1 - trust) * typical
    sides = np.maximum(sides, np.array([middle - lowest, highest - middle]) / tails.COMPANY_REACH)
    # A group that happens to share one value, as a timetable does, is not bound to it.
    floor = (
        _LEAST_OF_TYPICAL * typical
        + 0.5 * step / np.hypot(quantiles[2], log_from)
        + 0.005 * (high[0] - low[0])
    )
    return np.vstack([middle, np.maximum(np.hypot(sides, floor), 1 / LARGEST)])
