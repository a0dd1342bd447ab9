"""How likely a cell's class is among its peers.

A class is a level of a category. For a number it is a blank, a value that many rows share, or
any other value.
"""

from collections.abc import Iterator

import numpy as np

from backcheck.detect.peers.grid import Bins, Grid, class_by_bin
from backcheck.detect.peers.trees import VIEWS, Grower, PeerTrees, Tree
from backcheck.detect.sampling import commonest_first
from backcheck.kernels.surprises import clashes
from backcheck.kernels.threads import in_threads
from backcheck.parts import (
    Floats,
    Ints,
    Part,
    Singles,
    lazy,
    require,
    require_array,
    require_positive,
    require_within,
)

_MAX_CLASSES = 48  # each node stores a share for each, and rarer levels have too few rows
_PRIOR_ROWS = 2.0  # how many rows' worth of its parent's shares a group starts from
_MARGINAL_SHARE = 0.2  # of that start comes from all rows, so that no share shrinks to nothing
_OWN_WEIGHT = 0.6  # a row should not vouch for itself, so each count gives up this much


class ClassPeers(Part, tag="class_peers", frozen=True):
    features: Ints
    classes: Ints  # by feature and bin
    trees: PeerTrees
    log_shares: Singles  # by node and class, each node's run as long as its feature has classes
    firmness: Singles  # by node: how nearly its peers fix the cell, in nats
    full_clash: float = 3.0  # in nats: a class twenty times rarer among its peers gets all of that

    def __post_init__(self) -> None:
        require_array(self.features, np.int64, len(self.trees.roots) // VIEWS)
        require_within(self.features, 0, len(self.trees.widths))
        require(np.all(np.diff(self.features) > 0), "features are out of order")
        require_array(self.classes, np.int64, len(self.features), 256)
        require_within(self.classes, 0, 256)
        require_positive(self.full_clash)
        require_array(self.log_shares, np.float32, int(self._runs.sum()))
        require_array(self.firmness, np.float32, len(self.trees.splits))
        require(np.isfinite(self.log_shares).all(), "a share is not a number")

    @classmethod
    def fit(cls, grid: Grid, bins: Bins, grower: Grower) -> "ClassPeers":
        lookups = np.array([_classes(grid, feature, own) for feature, own in enumerate(bins.T)])
        targets = np.take_along_axis(lookups, bins.T.astype(np.int64), axis=1)
        features = np.flatnonzero(targets.min(axis=1) < targets.max(axis=1))

        def grow(feature: int) -> list[Tree]:
            target, count = targets[feature].astype(np.float64), int(lookups[feature].max()) + 1
            return grower.views(feature, np.arange(len(bins)), target, count)

        trees = [tree for views in in_threads(grow, features.tolist()) for tree in views]
        shares = [_log_shares(tree) for tree in trees]
        return cls(
            features,
            lookups[features],
            PeerTrees.join(grid.widths, trees),
            np.concatenate([np.empty(0), *map(np.ravel, shares)]).astype(np.float32),
            np.concatenate([np.empty(0), *map(_firmness, trees, shares)]).astype(np.float32),
        )

    @lazy
    def _runs(self) -> Ints:
        return (self.classes.max(axis=1, initial=0) + 1)[self.trees.tree_of_node // VIEWS]

    @lazy
    def _starts(self) -> Ints:
        return np.cumsum(self._runs) - self._runs

    @lazy
    def _overall(self) -> Ints:
        return self._starts[self.trees.roots[::VIEWS]]

    def judge(self, bins: Bins, found: Floats) -> None:
        """How much each cell clashes with its peers: the log of how much rarer they make it.

        A clash counts for more where the peers all but fix the cell, as a country does a currency.
        """
        shares = self._overall, self._starts, self.log_shares, self.firmness
        leaves = self.trees.leaves(bins)
        clashes(bins, leaves, self.features, self.classes, *shares, self.full_clash, found)

    def likeliest(self, bins: Bins) -> Iterator[Ints]:
        """For each feature, the bin of each row's likeliest class, or -1 for class 0."""
        leaves = self.trees.leaves(bins)
        starts, weights = self._starts.take(leaves), 1 + self.firmness.take(leaves)
        for index, classes in enumerate(self.classes):
            choices = np.arange(classes.max() + 1)
            shares = self.log_shares.take(starts[:, :, index, None] + choices)
            shares = (shares * weights[:, :, index, None]).sum(axis=0)
            bin_of_class = np.where(choices > 0, (classes == choices[:, None]).argmax(axis=1), -1)
            yield bin_of_class[shares.argmax(axis=1)]


def _classes(grid: Grid, feature: int, bins: Bins) -> Ints:
    """Each bin's class. Only bins that hold a row get one of their own."""
    if grid.coded[feature]:
        return class_by_bin(
            commonest_first(bins[bins < grid.widths[feature] - 1])[0][:_MAX_CLASSES]
        )
    named = grid.single_valued(feature)
    return class_by_bin(named[np.isin(named, bins)])


def _log_shares(tree: Tree) -> Floats:
    """Class shares in each node, leaning on its parent's where it has few rows."""
    counts, sizes = tree.summaries, tree.sizes[:, None]
    overall = (counts[0] + 0.5) / (sizes[0] + 0.5 * counts.shape[1])
    shares = np.tile(overall, (len(counts), 1))
    generation = np.zeros(1, np.int64)
    while len(generation := np.flatnonzero(np.isin(tree.parents, generation))):
        prior = (1 - _MARGINAL_SHARE) * shares[tree.parents[generation]] + _MARGINAL_SHARE * overall
        others = np.maximum(counts[generation] - _OWN_WEIGHT, 0)
        shares[generation] = (others + _PRIOR_ROWS * prior) / (
            others.sum(axis=1, keepdims=True) + _PRIOR_ROWS
        )
    return np.log(shares)


def _firmness(tree: Tree, log_shares: Floats) -> Floats:
    """The log of how many times fewer mistakes the tree makes than a guess, in its pure nodes."""
    resting = tree.summaries.copy()
    np.subtract.at(resting, tree.parents[1:], tree.summaries[1:])
    misses, floor = 1 - np.exp(log_shares), 0.003 * tree.sizes[0]
    gain = np.log((tree.summaries[0] @ misses[0] + floor) / ((resting * misses).sum() + floor))
    return max(gain, 0) * np.clip(1.2 - 4 * misses.min(axis=1), 0, 1)
