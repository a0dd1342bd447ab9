"""Bounded samples and folds that keep rare classes."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from backcheck.errors import InputError
from backcheck.parts import Ints

HELD_OUT_ROWS = 20_000  # fixes a rate of 1% to within a fourteenth of itself


def sample(rows: int, size: int, seed: int) -> Ints:
    """Positions of at most `size` rows, in order."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))


def even_sample(codes: Ints, size: int, seed: int) -> Ints:
    """Positions of at most `size` rows, class by class. The largest classes give way first.

    >>> codes = np.array([0] * 90 + [1] * 8 + [2] * 2)
    >>> np.bincount(codes[even_sample(codes, 12, seed=0)]).tolist()
    [5, 5, 2]
    """
    order = _shuffled_by_class(codes, seed)
    turn = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return order[np.sort(np.argsort(turn, kind="stable")[:size])]


def folds(cv: Any, table: Any, codes: Ints, groups: Any, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """Training and held-out positions. Random folds stop once enough rows have been held out."""
    if not isinstance(cv, Integral):
        yield from _given_folds(cv, table, codes, groups)
        return
    if int(cv) < 2:
        raise InputError(f"cv must be 2 or more folds, or a scikit-learn splitter, not {cv}.")
    fold_of, held_out = fold_numbers(codes, groups, int(cv), seed), 0
    for fold in np.unique(fold_of):
        test = np.flatnonzero(fold_of == fold)
        yield np.flatnonzero(fold_of != fold), test
        held_out += len(test)
        if held_out >= HELD_OUT_ROWS:
            return


def _given_folds(cv: Any, table: Any, codes: Ints, groups: Any) -> list[tuple[Ints, Ints]]:
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise InputError(f"cv must be a number of folds or a scikit-learn splitter, not {cv!r}.")
    splits = cv.split(table, codes, groups) if hasattr(cv, "split") else cv
    positions = np.arange(len(codes))
    given = [(positions[train], positions[test]) for train, test in splits]
    if not given or not all(len(train) and len(test) for train, test in given):
        raise InputError("cv must give at least one split, with rows on both of its sides.")
    return given


def fold_numbers(codes: Ints, groups: Any, count: int, seed: int) -> Ints:
    """Each row's fold. Rows, or whole groups, are dealt out class by class.

    scikit-learn's stratified splitters refuse a table whose classes all have fewer rows than folds.
    """
    if groups is None:
        return np.argsort(_shuffled_by_class(codes, seed)) % count
    names, group_of = np.unique(np.asarray(groups).astype(str), return_inverse=True)
    if group_of.shape != codes.shape or len(names) < 2:
        raise InputError("groups must give one group for each row, and at least two in all.")
    # A group counts as its rarest class, which is the one that a fold could go without.
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    rarest = np.full(len(names), rarity.max())
    np.minimum.at(rarest, group_of, rarity)
    return fold_numbers(rarest, None, count, seed)[group_of]


def _shuffled_by_class(codes: Ints, seed: int) -> Ints:
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    return shuffled[np.argsort(codes[shuffled], kind="stable")]
