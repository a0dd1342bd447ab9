"""Which rows may have a cell that is worth a look, going by the most that can be against each."""

import math
from collections.abc import Sequence

import numpy as np

from backcheck.evidence.decision import SOME_DIRT, Dirt, by_cell
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.evidence.weights import trained
from backcheck.parts import Ints

_ROUNDING = 0.01  # of a probability, with room to spare


def rows_in_doubt(leads: Sequence[Suspects], *dirts: Dirt) -> Ints:
    """On any other, `decide` shows nothing with any of this dirt, and `dirt_in` counts nothing."""
    if not leads:
        return np.empty(0, np.int64)
    evidence, weights = EvidenceTable.of(leads), trained()
    sizes = np.bincount(evidence.owners, minlength=len(leads))
    odds, ends = np.empty(len(evidence.rows)), np.cumsum(sizes).tolist()
    for one, start, end in zip(leads, [0, *ends], ends, strict=False):
        dirt = max((own.get(one.column or "", 0) for own in dirts), default=0)
        odds[start:end] = weights.most_log_odds(one.weighed_as, one.measures, dirt)
    _, cell_of_line, joint = by_cell(evidence.cells, odds, weights.support)
    least = min(weights.odd_from, SOME_DIRT) - _ROUNDING
    is_likely = joint - min(weights.excess, 0) >= math.log(least / (1 - least))
    is_shown = np.array([one.is_notable or one.is_stated for one in leads], np.bool_)
    return np.unique(evidence.rows[is_likely[cell_of_line] | is_shown[evidence.owners]])
