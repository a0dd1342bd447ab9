"""From every row's score to its rank and verdict. This is all that a scan keeps for each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from backcheck.detect import conformal, cuts
from backcheck.detect.base import FittedDetector
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints, Mask
from backcheck.table.batches import Batch
from backcheck.workflows.notices import overheard

NEXT_ODDEST = 100  # rows past the cut that get a reason too
_PLOTTED_SCORES = 100_000


@dataclass(frozen=True)
class Cut:
    """How to choose the flagged rows. The first that is set counts, or else the detector's own."""

    top: int | None = None
    share: float | None = None
    fdr: float | None = None
    rate: float | None = None  # of false alarms

    @classmethod
    def of(cls, detector: Any, top: int | None = None, fdr: float | None = None) -> "Cut":
        if getattr(detector, "novelty", False):
            return cls(top, None, fdr, detector.unfamiliar_rate)
        return cls(top, None if detector.contamination == "auto" else detector.contamination, fdr)

    def __post_init__(self) -> None:
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 0):
            raise InputError(f"top must be a number of rows, not {self.top!r}")
        if self.fdr is not None and not (isinstance(self.fdr, Real) and 0 < self.fdr < 1):
            raise InputError(f"fdr must be a share between 0 and 1, not {self.fdr!r}")


class Verdicts(NamedTuple):
    """Of consecutive rows."""

    first_row: int
    scores: Floats
    ranks: Ints
    flagged: Mask
    explained: Mask

    def part(self, start: int, stop: int) -> "Verdicts":
        arrays: list[Any] = [values[start:stop] for values in self[1:]]
        return Verdicts(self.first_row + start, *arrays)


class Overview(NamedTuple):
    rows: int
    threshold: float
    scores: Floats  # of a uniform sample of the rows
    notices: list[str]


def score(batches: Iterable[Batch], fitted: FittedDetector) -> Floats:
    scores = [fitted.oddness(fitted.schema.encode(batch.table)) for batch in batches]
    return np.concatenate([np.empty(0), *scores])


def decide(
    shares: Sequence[Floats], fitted: FittedDetector, cut: Cut
) -> tuple[Overview, list[Verdicts]]:
    scores = shares[0] if len(shares) == 1 else np.concatenate(shares)
    if not len(scores):
        raise InputError("the table has no rows")
    with overheard() as notices:
        threshold = _threshold(scores, fitted, cut)
    flagged, ranks = scores > threshold, cuts.ranks(scores)
    whole = Verdicts(0, scores, ranks, flagged, _first(ranks, int(flagged.sum()) + NEXT_ODDEST))
    edges = np.cumsum([0, *map(len, shares)]).tolist()
    plotted = np.random.default_rng(0).choice(scores, min(len(scores), _PLOTTED_SCORES), False)
    overview = Overview(len(scores), threshold, plotted, notices)
    return overview, list(map(whole.part, edges, edges[1:]))


def _threshold(scores: Floats, fitted: FittedDetector, cut: Cut) -> float:
    if cut.top is not None:
        return cuts.top_threshold(scores, cut.top)
    if cut.share is not None:
        return cuts.share_threshold(scores, cut.share)
    if cut.fdr is not None:
        selected = conformal.select(fitted.p_values(scores), cut.fdr, len(fitted.held_out))
        return cuts.top_threshold(scores, int(selected.sum()))
    if cut.rate is not None:
        return conformal.rate_threshold(fitted.held_out, cut.rate)
    return fitted.threshold


def _first(ranks: Ints, count: int) -> Mask:
    """The `count` best ranks. Of rows that tie for the last places, the earliest."""
    rows = np.flatnonzero(ranks <= count)
    chosen = np.zeros(len(ranks), np.bool_)
    chosen[rows[np.argsort(ranks[rows], kind="stable")[:count]]] = True
    return chosen
