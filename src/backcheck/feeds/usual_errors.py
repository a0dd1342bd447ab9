"""Errors of a sort that the earlier batches had too. They are real, but no news of this batch."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from backcheck.checks.rows.composite_key import CompositeKey
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.rows.repeated_row import RepeatedRow
from backcheck.evidence.decision import is_error
from backcheck.evidence.suspects import ODD_AT_MOST, Suspects
from backcheck.feeds.forecast import TRIED
from backcheck.feeds.statistics import Statistic
from backcheck.feeds.summaries import ERRORS, REPEATS, Summaries, Summary
from backcheck.parts import tag_of

Sort = tuple[str, str]  # a kind, and a column or nothing

_MORE, _FEW_CELLS = 3, 3  # times the most so far, and so many cells beyond that, are still usual
_OF_REPEATED_ROWS = (tag_of(CompositeKey), tag_of(RepeatedRow))
_ALIKE = {"spelling": "variant"}  # the second speaks where the commoner text is known
_OFTEN = 0.25  # of the batches have that kind of error, in whatever column


def suspect_shares(decided: Iterable[Suspects], rows: int) -> dict[Statistic, float]:
    """With a statistic for all of them, which also says that they were looked for.

    Odd ones count too, since one sort of cell is odd on a night with many and an error on another.
    """
    cells: Counter[Statistic] = Counter()
    for one in decided:
        kind, column = _sort_of(one)
        cells[Statistic(column, ERRORS, kind)] += 1 if one.rows is None else len(one.rows)
    cells[Statistic("", ERRORS)] = cells.total()
    return {one: min(count / rows, 1) for one, count in cells.items()}


def usual_sorts(past: Summaries, batch: Summary) -> Iterator[Sort]:
    looked = ~np.isnan(past.past(Statistic("", ERRORS))[-TRIED:])

    def shares(one: Statistic) -> np.ndarray:
        return np.nan_to_num(past.past(one)[-TRIED:][looked])

    for one, now in batch.values.items() if looked.any() else ():
        if one.name == ERRORS and one.detail:
            own = shares(one)
            of_kind = sum(
                (shares(other) for other in past.statistics if other[1:] == one[1:]), 0 * own
            )
            is_often = np.count_nonzero(of_kind) >= max(_OFTEN * len(own), 2)
            # With more repeats than tonight, a column did not pass for a key, and none was found.
            if one.detail == tag_of(RepeatedKey):
                repeats = 1 - past.past(Statistic(one.column, "distinct"))[-TRIED:][looked]
                own = np.fmax(own, repeats)
            elif one.detail in _OF_REPEATED_ROWS:
                own = np.fmax(own, shares(REPEATS))
            is_known = own[-1] > 0 or np.count_nonzero(own) > 1 or is_often
            if is_known and now <= _MORE * own.max() + _FEW_CELLS / batch.about.sampled:
                yield one.detail, one.column


def as_usual(decided: Iterable[Suspects], usual: Collection[Sort]) -> list[Suspects]:
    """With the errors of these sorts as odd."""

    def softened(one: Suspects) -> Suspects:
        reason = one.reason() if callable(one.reason) else one.reason
        return replace(
            one, probability=ODD_AT_MOST, reason=f"{reason}; earlier batches had such too"
        )

    return [
        softened(one) if _sort_of(one) in usual and is_error(one) and not one.is_stated else one
        for one in decided
    ]


def _sort_of(one: Suspects) -> Sort:
    return _ALIKE.get(one.kind, one.kind), one.column or ""
