"""Trees that sort rows into peer groups, by what predicts one cell best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backcheck.detect.peers.grid import Bins, Grid
from backcheck.detect.peers.likeness import shortlists
from backcheck.kernels import peer_trees
from backcheck.kernels.peer_lookups import find_leaves
from backcheck.kernels.peer_trees import STAY
from backcheck.parts import Floats, Ints, Mask, Part, lazy, require, require_array, require_within

VIEWS = 2  # trees for each cell; the second does without the first one's best column

_MAX_DEPTH = 6  # each level costs every cell a look-up, and a reason quotes three at most
_MAX_NODES = 768  # above the 500 leaves that the least size of a leaf allows
_CANDIDATES = 12  # twice the depth, so that the second view has columns of its own
_ALL_TRIED_UP_TO = 256  # predictors; past that, trying every pair outweighs growing the trees
_LEAST_CLASS_ROWS = 12  # a smaller group agrees by chance too often
_LEAST_NUMBER_ROWS = 20  # so that two rows lie outside each end of the middle 80%
# Near ties between columns fall by lot in a sample, so it is as large as a narrow table can afford.
_SCREENING_ROWS, _SCREENING_CELLS = 2048, 150_000


@dataclass(frozen=True)
class Tree:
    """One grown tree. A summary is class counts, or the rows at a numeric target's quantiles."""

    splits: Ints
    offsets: Ints
    parents: Ints
    sizes: Ints
    summaries: Ints
    children: Ints


class Grower:
    def __init__(self, grid: Grid, bins: Bins, predictors: Mask) -> None:
        self._layout = (np.ascontiguousarray(bins.T), grid.widths, grid.coded)
        self._predictors = np.flatnonzero(predictors & (bins.min(axis=0) < bins.max(axis=0)))
        is_wide = len(self._predictors) > _ALL_TRIED_UP_TO
        self._shortlists = shortlists(grid, bins, self._predictors) if is_wide else None
        counts = np.arange(len(bins) + 1.0)
        self._x_log_x = counts * np.log(np.maximum(counts, 1))

    def views(self, feature: int, rows: Ints, target: Floats, classes: int) -> list[Tree]:
        """Trees that predict `target`: class numbers or, with no classes, ranks from 0 to 1."""
        least = _LEAST_CLASS_ROWS if classes else _LEAST_NUMBER_ROWS
        task = (target, classes, max(least, len(rows) // 500), self._x_log_x)
        candidates = self._predictors if self._shortlists is None else self._shortlists[feature]
        candidates = candidates[candidates != feature]
        if len(candidates) > _CANDIDATES:
            splits = np.empty((len(candidates), 3))
            most = max(_SCREENING_ROWS, _SCREENING_CELLS // len(candidates))
            screened = np.ascontiguousarray(rows[:: -(-len(rows) // most)])
            peer_trees.split_gains(
                *self._layout, candidates, screened, target, classes, least, self._x_log_x, splits
            )
            candidates = np.sort(candidates[np.argsort(-splits[:, 0], kind="stable")[:_CANDIDATES]])
        trees = []
        for _ in range(VIEWS):
            trees.append(self._grow(candidates, rows, task))
            candidates = candidates[candidates != trees[-1].splits[0]]
        return trees

    def _grow(self, candidates: Ints, rows: Ints, task: tuple[Floats, int, int, Floats]) -> Tree:
        nodes = np.zeros((_MAX_NODES, 6), np.int64)
        summaries = np.zeros((_MAX_NODES, task[1] or len(peer_trees.QUANTILES)), np.int64)
        children = np.empty(_MAX_NODES * 128, np.int64)
        target, classes, least, x_log_x = task
        count, used = peer_trees.grow(
            *self._layout,
            candidates,
            rows.copy(),
            target,
            classes,
            least,
            x_log_x,
            _MAX_DEPTH,
            nodes,
            summaries,
            children,
        )
        splits, offsets, parents, firsts, ends, _ = nodes[:count].T.copy()
        return Tree(
            splits,
            offsets,
            parents,
            ends - firsts,
            summaries[:count].copy(),
            children[:used].copy(),
        )


class PeerTrees(Part, tag="peer_trees", frozen=True):
    """Many trees in flat arrays, `VIEWS` in a row for each cell that they predict."""

    widths: Ints  # bins of each feature
    roots: Ints
    splits: Ints  # by node: the feature that it splits on, or -1
    offsets: Ints  # by node: where its run of `children` starts
    children: Ints  # by node and bin: a later node, or STAY

    def __post_init__(self) -> None:
        for array in (self.widths, self.roots, self.splits, self.children):
            require_array(array, np.int64, None)
        require_array(self.offsets, np.int64, len(self.splits))
        require_within(self.widths, 1, 256)
        require_within(self.roots, 0, len(self.splits))
        require(len(self.roots) % VIEWS == 0 and np.all(np.diff(self.roots) > 0), "bad roots")
        require(len(self.splits) == 0 or self.roots[:1].tolist() == [0], "bad roots")
        require_within(self.splits, -1, len(self.widths))
        inner = np.flatnonzero(self.splits >= 0)
        runs = self.widths[self.splits[inner]]
        require(np.array_equal(self.offsets[inner], np.cumsum(runs) - runs), "bad offsets")
        require(runs.sum() == len(self.children), "bad children")
        owners = np.repeat(inner, runs)
        ends = np.append(self.roots[1:], len(self.splits))[self.tree_of_node[owners]]
        onward = (self.children > owners) & (self.children < ends)
        require(np.all(onward | (self.children == STAY)), "a tree loops")

    @classmethod
    def join(cls, widths: Ints, trees: Sequence[Tree]) -> "PeerTrees":
        roots = np.cumsum([0, *(len(tree.splits) for tree in trees)])[:-1]
        runs = np.cumsum([0, *(len(tree.children) for tree in trees)])[:-1]
        none = np.empty(0, np.int64)
        offsets = [tree.offsets + run for tree, run in zip(trees, runs, strict=True)]
        children = [
            np.where(tree.children == STAY, STAY, tree.children + root)
            for tree, root in zip(trees, roots, strict=True)
        ]
        return cls(
            widths,
            roots,
            np.concatenate([none, *(tree.splits for tree in trees)]),
            np.concatenate([none, *offsets]),
            np.concatenate([none, *children]),
        )

    @lazy
    def tree_of_node(self) -> Ints:
        return np.searchsorted(self.roots, np.arange(len(self.splits)), side="right") - 1

    @lazy
    def _walk(self) -> tuple[Ints, np.ndarray, np.ndarray]:
        """Depths, nodes and steps for `find_leaves`. To stay is to step to the same node."""
        own, inner = np.arange(len(self.splits)), self.splits >= 0
        owners = np.repeat(own[inner], self.widths[self.splits[inner]])
        steps = np.where(self.children == STAY, owners, self.children)
        offsets = np.where(inner, self.offsets, len(steps) + own)
        nodes = np.column_stack([self.splits * inner, 255 * inner, offsets])
        depths, generation = np.zeros(len(self.roots), np.int64), np.isin(own, self.roots)
        while generation.any():
            born = self.children[generation[owners] & (self.children != STAY)]
            depths[self.tree_of_node[born]] += 1
            generation = np.isin(own, born)
        return depths, nodes.astype(np.uint32), np.append(steps, own).astype(np.uint32)

    def leaves(self, bins: Bins) -> Ints:
        """By view, row and predicted cell: the node at which the row comes to rest."""
        leaves = np.empty((VIEWS, len(bins), len(self.roots) // VIEWS), np.int64)
        find_leaves(bins, self.roots, *self._walk, leaves)
        return leaves

    def path(self, tree: int, bins: Bins) -> dict[int, Mask]:
        """What one row's peers have in common: the bins allowed for each feature on its path."""
        node, allowed = self.roots[tree], dict[int, Mask]()
        while (feature := int(self.splits[node])) >= 0:
            lookup = self.children[self.offsets[node] :][: self.widths[feature]]
            if (node := lookup[bins[feature]]) == STAY:
                break
            allowed[feature] = allowed.get(feature, True) & (lookup == node)
        return allowed
