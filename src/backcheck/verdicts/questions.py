"""Choosing the rows whose verdicts would teach most."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats, Ints
from backcheck.verdicts.file import Verdict
from backcheck.verdicts.lessons import Lesson, Lessons, Traits, traits_by_column
from backcheck.verdicts.rows import Rows
from backcheck.verdicts.traits import SEPARATOR, SPREADS, Habits

_MOST_KINDS = 150  # of cell in a column; the rarest are left out
_MOST_COLUMNS = 60  # those with the most suspect cells
# Chosen on the benchmark of verdicts.
_NOISE = 2.0  # the variance in log odds that one verdict leaves open
_SIZE_POWER = 0.7  # so that ten rare kinds of cell outweigh one that is ten times as common


class Doubt(NamedTuple):
    """About one column's kinds of cell, where a kind is a set of traits."""

    kinds: Ints  # of each row; the last kind stands for the rarest, and teaches nothing
    stakes: Floats
    covariance: Floats  # of their log odds

    def gains(self) -> Floats:
        """For each row, how far its verdict would shrink the doubt about all the cells."""
        return ((self.stakes @ self.covariance**2) / (self.covariance.diagonal() + _NOISE))[
            self.kinds
        ]

    def settle(self, row: int) -> None:
        own = self.covariance[:, self.kinds[row]].copy()
        self.covariance[:] -= np.outer(own, own) / (own[self.kinds[row]] + _NOISE)


def to_review(
    some: Rows, lessons: Lessons, verdicts: Sequence[Verdict], columns: Collection[str], count: int
) -> list[int]:
    """Positions in the table, the most telling first. Rows with a verdict are not asked again."""
    texts, suspects = some.texts, dict(some.suspects["column"].value_counts().rows())
    names = [name for name in texts if name in columns]
    names = sorted(names, key=lambda name: -suspects.get(name, 0))[:_MOST_COLUMNS]
    untaught = [name for name in names if name not in lessons.lessons]
    habits = Habits.of({name: texts[name] for name in names}, untaught)
    own = [lessons.lessons.get(name) or Lesson(name, habits[name]) for name in names]
    doubts = {
        one.column: _doubt(traits, lessons.log_odds(one.column, traits))
        for one, traits in traits_by_column(own, some, texts)
    }
    place = {row: at for at, row in enumerate(some.rows)}
    is_open = np.ones(len(place), np.bool_)
    for one in verdicts:
        if one.row in place:
            is_open[place[one.row]] = False
            if one.column in doubts:
                doubts[one.column].settle(place[one.row])
    chosen = []
    for _ in range(min(count, int(is_open.sum()))):
        at = int(np.argmax(np.where(is_open, sum(one.gains() for one in doubts.values()), -1)))
        chosen.append(some.rows[at])
        is_open[at] = False
        for doubt in doubts.values():
            doubt.settle(at)
    return chosen


def _doubt(traits: Traits, odds: Floats) -> Doubt:
    families = {name: one for name, one in traits.families.items() if name != "same suspect"}
    codes = np.column_stack([one.codes + 1 for one in families.values()])
    as_one = codes.view(f"V{codes[0].nbytes}").ravel()  # many times quicker than sorting rows
    _, firsts, of_row, counts = np.unique(as_one, True, True, True)
    kinds = codes[firsts]
    kept = np.argsort(-counts, kind="stable")[:_MOST_KINDS]
    covariance = np.zeros((len(kept) + 1, len(kept) + 1))
    for family, own in zip(families, kinds[kept].T, strict=True):
        spread = sum(SPREADS[family.partition(SEPARATOR)[0]])
        covariance[:-1, :-1] += spread * ((own[:, None] == own) & (own > 0))
    places = np.full(len(kinds), len(kept))
    places[kept] = np.arange(len(kept))
    # A kind matters as far as its odds could still cross over to the other side.
    nearness = np.exp(-np.abs(odds[firsts[kept]]) / np.sqrt(covariance.diagonal()[:-1] + 1))
    return Doubt(places[of_row], np.append(counts[kept] ** _SIZE_POWER * nearness, 0), covariance)
