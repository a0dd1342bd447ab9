"""In a wide table, the few columns that are worth trying as predictors of each."""

import numpy as np

from backcheck.detect.peers.grid import Bins, Grid
from backcheck.detect.sampling import commonest_first
from backcheck.parts import Ints, Singles

SHORTLIST = 96  # eight times the candidates of a tree, since this measure is rough

_ROWS = 512  # a correlation of 0.2 then stands above the chance ones of thousands of columns
_ASPECTS = 3
_AT_ONCE = 2**23  # correlations, which take 32 MB


def shortlists(grid: Grid, bins: Bins, predictors: Ints) -> Ints:
    """By feature, the predictors that correlate most with it, in any aspect of either.

    That is one product of matrices, in place of trying each pair's splits.
    """
    features = bins.shape[1]
    aspects = np.stack([_aspects(grid, at, bins[:_ROWS, at]) for at in range(features)], axis=1)
    others = aspects[:, predictors].reshape(-1, aspects.shape[2])
    size, found = max(_AT_ONCE // (_ASPECTS * len(others)), 1), []
    for start in range(0, features, size):
        own = aspects[:, start : start + size]
        squares = np.square(own.reshape(-1, own.shape[2]) @ others.T)
        likeness = squares.reshape(_ASPECTS, own.shape[1], _ASPECTS, -1).sum(axis=(0, 2))
        found.append(np.sort(np.argpartition(-likeness, SHORTLIST, axis=1)[:, :SHORTLIST]))
    return predictors[np.concatenate(found)]


def _aspects(grid: Grid, feature: int, bins: Bins) -> Singles:
    """Unit vectors at right angles, or zero ones where the feature has too few values."""
    if grid.coded[feature]:  # random numbers, by how common a level is and not by its name
        levels, numbers = commonest_first(bins)[0], np.zeros((256, _ASPECTS))
        numbers[levels] = np.random.default_rng(0).normal(size=(len(levels), _ASPECTS))
        aspects = numbers[bins]
    else:  # how high it is, how far out, and whether it is blank
        height = bins - bins.mean()
        aspects = np.column_stack([height, np.abs(height), bins == 0])
    units, lengths, _ = np.linalg.svd(aspects - aspects.mean(axis=0), full_matrices=False)
    return (units * (lengths > 1e-6)).T.astype(np.float32)
