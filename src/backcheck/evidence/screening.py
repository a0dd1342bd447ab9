"""Which rows may have a cell that is worth a look, going by the most that can be against each."""

from collections.abc import Sequence

import numpy as np

from backcheck.evidence.decision import FAINT, SOME_DIRT, Dirt, by_cell, logit
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.evidence.weights import trained
from backcheck.parts import Ints

_ROUNDING = 0.001  # twice that of a probability


def rows_in_doubt(leads: Sequence[Suspects], dirts: Sequence[Dirt]) -> Ints:
    """On any other, `decide` shows nothing with any of this dirt.

    With none, `dirt_in` counts nothing on any other.
    """
    if not leads:
        return np.empty(0, np.int64)
    evidence, weights = EvidenceTable.of(leads), trained()
    ends = np.cumsum(np.bincount(evidence.owners, minlength=len(leads))).tolist()
    odds = np.empty(len(evidence.rows))
    for one, start, end in zip(leads, [0, *ends], ends, strict=False):
        dirt = max((own.get(one.column or "", 0) for own in dirts), default=0)
        odds[start:end] = weights.most_log_odds(one.weighed_as, one.measures, dirt)
    # Of a check's several leads on a cell, only one can come true.
    names = [at if one.cause else one.kind for at, one in enumerate(leads)]
    places = {name: at for at, name in enumerate(names)}
    rivals = evidence.cells * len(leads) + np.array([places[n] for n in names])[evidence.owners]
    lines = np.flatnonzero(odds > FAINT)
    lines = lines[by_cell(rivals[lines], odds[lines], 0)[0]]
    leaders, _, joint = by_cell(evidence.cells[lines], odds[lines], weights.support)
    least, excess = (weights.odd_from, weights.excess) if dirts else (SOME_DIRT, 0)
    likely = lines[leaders[joint - excess >= logit(least - _ROUNDING)]]
    is_shown = np.array([one.is_notable or one.is_stated for one in leads], np.bool_)
    return np.union1d(evidence.rows[likely], evidence.rows[is_shown[evidence.owners]])
