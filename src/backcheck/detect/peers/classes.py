"""How likely a cell's class is among its peers.

A class is a level of a category. For a number it is a blank, a value that many rows share, or
any other value.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from backcheck.detect.peers.grid import Bins, Grid
from backcheck.detect.peers.trees import VIEWS, Grower, PeerTrees, Tree
from backcheck.kernels.runtime import in_threads
from backcheck.parts import Floats, Ints, Part, Singles, require, require_array, require_within

_MAX_CLASSES = 48
_PRIOR_ROWS = 2.0  # how many rows' worth of its parent's shares a group starts from
_MARGINAL_SHARE = 0.2


class ClassPeers(Part, frozen=True):
    features: Ints
    classes: Ints  # by feature and bin
    trees: PeerTrees
    log_shares: Singles  # by node and class, each node's run as long as its feature has classes

    def __post_init__(self) -> None:
        require_array(self.features, np.int64, len(self.trees.roots) // VIEWS)
        require_within(self.features, 0, len(self.trees.widths))
        require_array(self.classes, np.int64, len(self.features), 256)
        require_within(self.classes, 0, _MAX_CLASSES + 1)
        require_array(self.log_shares, np.float32, int(self._runs.sum()))
        require(np.isfinite(self.log_shares).all(), "a share is not a number")

    @classmethod
    def fit(cls, grid: Grid, bins: Bins, grower: Grower) -> "ClassPeers":
        lookups = np.array([_classes(grid, feature, own) for feature, own in enumerate(bins.T)])
        targets = np.take_along_axis(lookups, bins.T.astype(np.int64), axis=1)
        features = np.flatnonzero(targets.min(axis=1) < targets.max(axis=1))

        def grow(feature: int) -> list[Tree]:
            target, count = targets[feature].astype(np.float64), int(lookups[feature].max()) + 1
            return grower.views(feature, np.arange(len(bins)), target, count)

        trees = [tree for views in in_threads(grow, features) for tree in views]
        shares = np.concatenate([np.empty(0), *(_log_shares(tree).ravel() for tree in trees)])
        joined = PeerTrees.join(grid.widths, trees)
        return cls(features, lookups[features], joined, shares.astype(np.float32))

    @cached_property
    def _runs(self) -> Ints:
        return (self.classes.max(axis=1, initial=0) + 1)[self.trees.tree_of_node // VIEWS]

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self._runs) - self._runs

    def judge(self, bins: Bins) -> tuple[Singles, Singles]:
        """Log share of each cell's class among its peers (rows, features, views) and in all rows."""
        lookup_starts = 256 * np.arange(len(self.features))
        classes = self.classes.take(bins.take(self.features, axis=1) + lookup_starts)
        starts = self._starts.take(self.trees.leaves(bins)).reshape(*classes.shape, VIEWS)
        overall = self._starts[self.trees.roots[::VIEWS]]
        return self.log_shares.take(starts + classes[..., None]), self.log_shares.take(
            overall + classes
        )

    def likeliest(self, bins: Bins) -> Iterator[Ints]:
        """For each feature, the bin of each row's likeliest class, or -1 for class 0."""
        starts = self._starts.take(self.trees.leaves(bins)).reshape(
            len(bins), len(self.features), VIEWS
        )
        for index, classes in enumerate(self.classes):
            choices = np.arange(classes.max() + 1)
            shares = self.log_shares.take(starts[:, index, :, None] + choices).sum(axis=1)
            bin_of_class = np.where(choices > 0, (classes == choices[:, None]).argmax(axis=1), -1)
            yield bin_of_class[shares.argmax(axis=1)]


def _classes(grid: Grid, feature: int, bins: Bins) -> Ints:
    """Each bin's class. Class 0 takes all that has no class of its own."""
    counts = np.bincount(bins, minlength=256)
    if grid.coded[feature]:
        named = np.argsort(-counts[: grid.widths[feature] - 1], kind="stable")[:_MAX_CLASSES]
    else:
        named = np.append(0, grid.spikes(feature))
    named = named[counts[named] > 0]
    classes = np.zeros(256, np.int64)
    classes[named] = np.arange(1, len(named) + 1)
    return classes


def _log_shares(tree: Tree) -> Floats:
    """Class shares in each node, leaning on its parent's where it has few rows."""
    counts, sizes = tree.summaries, tree.sizes[:, None]
    overall = (counts[0] + 0.5) / (sizes[0] + 0.5 * counts.shape[1])
    shares = np.tile(overall, (len(counts), 1))
    generation = np.zeros(1, np.int64)
    while len(generation := np.flatnonzero(np.isin(tree.parents, generation))):
        prior = (1 - _MARGINAL_SHARE) * shares[tree.parents[generation]] + _MARGINAL_SHARE * overall
        # A row must not vouch for itself, so each count gives up most of one.
        others = np.maximum(counts[generation] - 0.9, 0)
        shares[generation] = (others + _PRIOR_ROWS * prior) / (
            others.sum(axis=1, keepdims=True) + _PRIOR_ROWS
        )
    return np.log(shares)
