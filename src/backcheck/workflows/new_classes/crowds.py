"""Places where a batch has many rows and the fitted table had few.

Were the batch like the fitted table, each of a row's neighbours would come from one or the other by
chance. So balls around rows are scanned for the likelihood ratio of their mix (Kulldorff 1997).
This sees a class whose rows are too few, or too mildly odd, to make a hill of unfamiliar rows.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from backcheck.parts import Floats, Ints, Mask
from backcheck.workflows.new_classes.views import View

LEAST_CROWD = 5
# These were chosen on classes left out of every other set of the benchmark.
MARGIN = 2.0  # a crowd's log likelihood ratio must pass the log of the batch's rows by this
SLACK = 2.0  # how much broader than a known class it may be, as scattered noise is broader
FRINGE = 2.0  # how much further from its rows than they are from each other a stranger may lie
CLEAR = 1.5  # times the evidence, for a crowd that has no unfamiliar rows to speak for it
OUTLYING = 0.6  # its middle row must be further from the fitted ones than this share of the rest
_CENTRES = 400  # of each kind, familiar and not; a class of 1% of the batch gets four
_BLOCK_ROWS = 256
_SAME = 1e-5  # rounding leaves this much between equal rows


class Crowd(NamedTuple):
    members: Ints
    is_clear: bool  # whether or not its rows are unfamiliar


class Census:
    """`is_drawn` marks a uniform sample. Other rows may join a crowd, and are no evidence."""

    def __init__(self, view: View, is_drawn: Mask) -> None:
        self.view, self.rows = view, len(is_drawn)
        nearest, self.gaps = np.zeros(self.rows, np.int64), np.zeros(self.rows)
        for block in _blocks(np.arange(self.rows)):
            distances = view.to_fitted(block)
            nearest[block], self.gaps[block] = distances.argmin(axis=1), distances.min(axis=1)
        drawn = np.flatnonzero(is_drawn)
        distinct = drawn[np.unique(view.copies[drawn], return_index=True)[1]]
        # By class, since the guard keeps classes evenly and a batch may bring more of one.
        kept = np.diff(view.class_starts)
        classes = view.class_starts.searchsorted(nearest, "right") - 1
        brought = np.bincount(classes[distinct], minlength=len(kept))
        shares = brought / np.maximum(brought + kept, 1)
        self.counted = distinct[self.gaps[distinct] > _SAME]  # a fitted row's twin is no news
        self.chances = np.r_[shares.repeat(kept), shares[classes[self.counted]]]
        self.is_new = np.arange(len(self.chances)) >= kept.sum()
        self.bar = math.log(max(len(self.counted), 1)) + MARGIN

    @property
    def least(self) -> int:
        """The rows that a crowd needs with no fitted row among them, beside the busiest class."""
        if not len(self.counted):
            return LEAST_CROWD
        chance = np.quantile(self.chances[self.is_new], 0.9)
        return max(math.ceil(self.bar / -math.log(chance)), LEAST_CROWD)

    def crowds(self, unfamiliar: Mask) -> Iterator[Crowd]:
        """Strongest first, and they may overlap. Rows of each kind come in random order."""
        if len(self.counted) < LEAST_CROWD:
            return
        centres = np.concatenate([np.flatnonzero(o)[:_CENTRES] for o in (unfamiliar, ~unfamiliar)])
        is_taken = np.zeros(self.rows, bool)
        evidence = np.concatenate([self._balls(some, is_taken)[0] for some in _blocks(centres)])
        strongest = np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence >= self.bar)]
        for centre in centres[strongest, None]:
            if is_taken[centre].all():
                continue
            # Measured again, or any ball wide enough to reach a crowd would be one too.
            [own], [radius] = self._balls(centre, is_taken)
            members = np.flatnonzero(self.view.between(centre, slice(None))[0] <= radius + _SAME)
            counted = np.intersect1d(members, self.counted)
            if own >= self.bar and len(counted) >= LEAST_CROWD and self._is_tight(counted):
                is_taken[members] = True
                fringe = self._fringe(counted, np.flatnonzero(unfamiliar))
                yield Crowd(
                    np.union1d(members, fringe),
                    own >= CLEAR * self.bar and self._is_outlying(counted),
                )

    def _is_outlying(self, members: Ints) -> bool:
        others = self.gaps[np.setdiff1d(self.counted, members)]
        return bool(len(others) and np.median(self.gaps[members]) > np.quantile(others, OUTLYING))

    def _fringe(self, members: Ints, strangers: Ints) -> Ints:
        """A ball holds a class's middle, and its oddest rows lie around that."""
        if not len(strangers):
            return strangers
        members = members[:: 1 + len(members) // _CENTRES]
        own, theirs = (
            np.partition(self.view.between(some, members), 1)[:, 1] for some in (members, strangers)
        )
        is_near = theirs <= FRINGE * np.median(own)
        return strangers[is_near & (theirs < self.gaps[strangers])]

    def _balls(self, centres: Ints, is_taken: Mask) -> tuple[Floats, Floats]:
        """The evidence and the radius of the best ball around each."""
        counts = np.r_[np.ones(self.view.class_starts[-1], bool), ~is_taken[self.counted]]
        # Ties go to the fitted rows, or texts with no word in common would count as neighbours.
        to_batch = self.view.between(centres, self.counted) + _SAME
        distances = np.hstack([self.view.to_fitted(centres), to_batch])[:, counts]
        order = np.argsort(distances, axis=1)
        sizes = np.arange(1, order.shape[1] + 1)
        seen, expected = (own[counts][order].cumsum(axis=1) for own in (self.is_new, self.chances))
        evidence = rel_entr(seen, expected) + rel_entr(sizes - seen, sizes - expected)
        evidence[seen <= expected] = 0
        rows, best = np.arange(len(centres)), evidence.argmax(axis=1)
        return evidence[rows, best], distances[rows, order[rows, best]]

    def _is_tight(self, members: Ints) -> bool:
        some = members[:: 1 + len(members) // _BLOCK_ROWS]
        return bool(np.median(self.view.between(some, some)) <= SLACK * self.view.breadth)


def _blocks(rows: Ints) -> list[Ints]:
    return np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS))
