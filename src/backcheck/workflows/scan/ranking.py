"""The step that sees every share at once: ranks, the cut, and what the table checks conclude."""

from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.rows.damaged_file import Survey
from backcheck.detect import cuts
from backcheck.detect.cuts import Cut
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import Learner
from backcheck.engines.base import Engine, Held
from backcheck.errors import InputError, overheard
from backcheck.evidence.decision import Dirt, decide
from backcheck.evidence.suspects import cell_table
from backcheck.evidence.table import EvidenceTable
from backcheck.feeds.usual_errors import Sort, as_usual
from backcheck.parts import Floats, Ints, Mask
from backcheck.workflows.scan.checking import Checking
from backcheck.workflows.scan.scoring import Scored, Scores

NEXT_ODDEST = 100  # rows past the cut that get a reason too: a page's worth
_PLOTTED_SCORES = 100_000  # enough for a histogram's tail


class Ranking(NamedTuple):
    """Of consecutive rows. This is all that a scan keeps for each."""

    first_row: int
    scores: Floats
    ranks: Ints
    past_cut: Mask
    explained: Mask
    reported: EvidenceTable  # by table checks and rules
    dirt: Dirt
    usual: Collection[Sort]
    # By a batch's first row, where a later pass will ask for them again.
    entries: dict[int, pl.DataFrame] | None = None

    def part(self, start: int, stop: int) -> "Ranking":
        first, rows = self.first_row + start, slice(start, stop)
        own = self.reported.only(
            (self.reported.rows >= first) & (self.reported.rows < first + stop - start)
        )
        marks = self.past_cut[rows], self.explained[rows]
        return Ranking(
            first,
            self.scores[rows],
            self.ranks[rows],
            *marks,
            own,
            self.dirt,
            self.usual,
            self.entries,
        )


class Overview(NamedTuple):
    rows: int
    threshold: float
    scores: Floats  # of a uniform sample of the rows
    checked: pl.DataFrame  # what table checks found of the table as a whole
    notices: list[str]


class Ranked(NamedTuple):
    model: Held
    flags_errors: bool
    overview: Overview
    shares: list[Held]  # their `Ranking`, which stays where the work is done


def rank_rows(engine: Engine, detector: Learner, scored: Scored, cut: Cut | None) -> Ranked:
    """A `cut` is also applied to the detector, which then flags as this scan does."""
    done = engine.once(_rank, scored.shares, scored.model, scored.checking, engine.hold(cut))
    first, *shares = (engine.once(itemgetter(at), done) for at in range(len(scored.shares) + 1))
    (overview,) = engine.fetch([first])
    check_unchanged(overview.rows, scored.rows or overview.rows)
    engine.source.notify(overview.notices)
    if cut is not None:
        detector._apply(cut, overview.threshold)
    return Ranked(scored.model, detector.fitted_.flags_errors, overview, shares)


def remembering(engine: Engine, ranked: Ranked) -> Ranked:
    """For a job that goes through the suspect cells more than once."""
    return ranked._replace(shares=[engine.once(_remembering, one) for one in ranked.shares])


def _remembering(ranking: Ranking) -> Ranking:
    return ranking._replace(entries={})


def check_unchanged(rows: int, rows_before: int) -> None:
    if rows != rows_before:
        raise InputError("the table changed while it was being scanned")


def _rank(
    shares: Sequence[Scores], fitted: FittedDetector, checking: Checking, cut: Cut | None
) -> list[Overview | Ranking]:
    scores = shares[0].scores if len(shares) == 1 else np.concatenate([s.scores for s in shares])
    if not len(scores):
        raise InputError("the table has no rows")
    with overheard() as notices:
        threshold = fitted.threshold if cut is None else fitted.threshold_for(cut, scores)
        reports = checking.conclude([share.summaries for share in shares], fitted, scores)
    reports = [*Survey.merged([share.survey for share in shares]).conclude(), *reports]
    past_cut, ranks = scores > threshold, cuts.ranks(scores)
    explained = _first(ranks, int(past_cut.sum()) + NEXT_ODDEST)
    explained |= np.concatenate([share.is_suspect for share in shares])
    whole = Ranking(
        0,
        scores,
        ranks,
        past_cut,
        explained,
        EvidenceTable.of(reports),
        checking.dirt,
        checking.usual,
    )
    edges = np.cumsum([0, *(len(share.scores) for share in shares)]).tolist()
    plotted = np.random.default_rng(0).choice(scores, min(len(scores), _PLOTTED_SCORES), False)
    of_table = cell_table(
        as_usual(
            decide([one for one in reports if one.rows is None], checking.dirt), checking.usual
        )
    )
    return [
        Overview(len(scores), threshold, plotted, of_table, notices),
        *map(whole.part, edges, edges[1:]),
    ]


def _first(ranks: Ints, count: int) -> Mask:
    """The `count` best ranks. Of rows that tie for the last places, the earliest."""
    rows = np.flatnonzero(ranks <= count)
    chosen = np.zeros(len(ranks), np.bool_)
    chosen[rows[np.argsort(ranks[rows], kind="stable")[:count]]] = True
    return chosen
