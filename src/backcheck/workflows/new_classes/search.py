"""The groups in a batch: hills among its unfamiliar rows, and crowds beside the fitted rows."""

import math

import numpy as np
import polars as pl
from scipy.special import pdtrc

from backcheck.guard.defaults.detector import DefaultDetector
from backcheck.guard.defaults.words import text_columns
from backcheck.parts import Ints, Mask
from backcheck.workflows.new_classes.crowds import Census
from backcheck.workflows.new_classes.grouping import MIN_GROUP, NO_GROUP, find_groups
from backcheck.workflows.new_classes.sample import Sample
from backcheck.workflows.new_classes.space import as_points, stand_ins
from backcheck.workflows.new_classes.views import views_of
from backcheck.workflows.unfamiliar import Baseline

FEWEST_FAMILIAR = 50  # with fewer, their spacing is no yardstick
BY_CHANCE = 0.1  # the most probability that false alarms alone give a crowd its unfamiliar rows
_COMPARED = 500  # rows of a group, to find its middle


class Search:
    """`table` has the rows of the sample `odd`, and then those of `usual`."""

    def __init__(
        self, baseline: Baseline, detector: DefaultDetector | None, odd: Sample, usual: Sample
    ) -> None:
        self.baseline, self.odd, self.usual = baseline, odd, usual
        self.table = table = pl.concat([odd.table, usual.table], how="diagonal_relaxed")
        self.encoded, self.rate = baseline.schema.encode(table), baseline.expected_rate or 0.0
        self.texts = [name for name in text_columns(baseline.schema) if name in table.columns]
        self.is_odd = np.arange(len(table)) < len(odd.table)
        self.weights = np.where(self.is_odd, odd.weight, usual.weight)
        self.thinning = max(odd.weight, usual.weight)
        is_drawn = np.concatenate(
            [np.arange(len(own.table)) < own.seen / self.thinning for own in (odd, usual)]
        )
        self.views = list(views_of(detector, self.encoded, self.texts)) if detector else []
        self.censuses = [Census(view, is_drawn) for view in self.views]

    @property
    def least_size(self) -> int:
        """The fewest rows at which a class that lies apart from the known ones is found."""
        by_crowds = [census.least * self.thinning for census in self.censuses]
        by_hills = max(MIN_GROUP * self.odd.weight, self.rate * self.usual.seen / 2)
        return math.ceil(max(by_crowds, default=by_hills))

    def groups(self) -> Ints:
        """A group for each row, or `NO_GROUP`. Group 0 is the largest."""
        groups = np.full(len(self.table), NO_GROUP)
        if self.baseline.features and self.is_odd.sum() >= MIN_GROUP:
            groups[self.is_odd] = self._hills()
        is_sure = groups != NO_GROUP
        for census in self.censuses:
            for crowd in census.crowds(self.is_odd):
                _admit(crowd.members, groups)
                is_sure[crowd.members] |= crowd.is_clear
        for group in range(groups.max() + 1):
            members = groups == group
            if not is_sure[members].any() and not self._is_odd(members):
                groups[members] = NO_GROUP
        is_grouped = groups != NO_GROUP
        found = np.unique(groups[is_grouped], return_inverse=True)[1]
        sizes = np.bincount(found, self.weights[is_grouped])
        groups[is_grouped] = np.argsort(np.argsort(-sizes, kind="stable"))[found]
        return groups

    def most_central(self, members: Ints) -> Ints:
        """From the middle outwards."""
        members = members[:: 1 + len(members) // _COMPARED]
        if self.views:
            by_view = [view.between(members, members).sum(axis=1) for view in self.views]
            distances = sum(own / (own.mean() or 1) for own in by_view)
        else:
            [points] = as_points(self.baseline.profile, self.encoded.take(members))
            distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        return members[np.argsort(distances, kind="stable")]

    def _is_odd(self, members: Mask) -> bool:
        """A crowd of familiar rows may be only more of something known."""
        odd, size = (self.weights[own].sum() for own in (members & self.is_odd, members))
        return bool(pdtrc(math.ceil(odd) - 1, size * self.rate) <= BY_CHANCE) if odd else False

    def _hills(self) -> Ints:
        schema, profile = self.baseline.schema, self.baseline.profile
        odd, usual = self.odd, self.usual
        strange, familiar = (
            self.encoded.take(np.flatnonzero(own)) for own in (self.is_odd, ~self.is_odd)
        )
        weight = usual.weight / odd.weight
        if usual.seen < FEWEST_FAMILIAR:
            familiar, weight = stand_ins(schema, profile, max(len(strange), FEWEST_FAMILIAR)), 0.0
        points, others = as_points(profile, strange, familiar)
        false_alarms = self.rate * usual.seen / odd.weight
        return find_groups(points, others, false_alarms=false_alarms, weight=weight)


def _admit(crowd: Ints, groups: Ints) -> None:
    """A crowd is a group, or fills out the one that it meets. Several are told apart already."""
    met, rest = np.setdiff1d(groups[crowd], [NO_GROUP]), crowd[groups[crowd] == NO_GROUP]
    if len(met) <= 1:
        groups[crowd] = met[0] if len(met) else groups.max() + 1
    elif 2 * len(rest) > len(crowd):
        groups[rest] = groups.max() + 1
