"""A stretch of time that a regular series has no rows for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backcheck.evidence.suspects import Suspects
from backcheck.series.clock import Clock, is_steady
from backcheck.series.days_off import HOLIDAYS, no_rows, time_at_work, working_days
from backcheck.series.points import EARLIER, Series

_USUAL_PAUSES = 0.015  # of the steps; a pause that comes so often, as a weekend does, is no gap
_LEAST_PAUSES = 4  # and it must come at that many different times
_LONGER = 1.5  # than the usual pause, which spares a long weekend
# Stretches that all series lack, and others. With more they are ragged, which is one finding.
_MOST_FINDINGS, _MOST_OWN = 10, 3


class Gap(NamedTuple):
    last: float
    next: float
    series: str
    is_new: bool  # the series has a remembered past, so this is a batch that lacks something


def gaps(some: Series) -> Iterator[Gap]:
    ends = np.flatnonzero((np.diff(some.series) == 0) & (np.diff(some.times) > 0))
    steps = some.times[ends + 1] - some.times[ends]
    may_have_days_off = some.clock.unit in ("day", "digits") and some.step <= 1 and bool(len(steps))
    working = working_days(some.times) if may_have_days_off else (True,)
    steps = (
        time_at_work(some.times[ends], some.times[ends + 1], working)
        if may_have_days_off
        else steps
    )
    if not len(steps) or not is_steady(steps / some.step - 1):
        return
    # Once for each time, since a stretch that all series lack is one gap.
    times, places = np.unique(some.times[ends], return_inverse=True)
    shortest = np.full(len(times), np.inf)
    np.minimum.at(shortest, places, steps)
    usual = np.sort(shortest)[-min(max(_LEAST_PAUSES, int(_USUAL_PAUSES * len(times))), len(times))]
    for at in ends[
        (steps > _LONGER * max(usual, some.step)) & (some.rows[ends] != EARLIER)
    ].tolist():
        is_new = some.rows[some.starts[some.series[at]]] == EARLIER and not some.is_stretch
        is_new &= all(working) or steps[ends.searchsorted(at)] > 1 + HOLIDAYS
        yield Gap(float(some.times[at]), float(some.times[at + 1]), some.name(at), bool(is_new))


def missing(found: Sequence[Gap], clock: Clock, series_count: int) -> Iterator[Suspects]:
    """One finding for each stretch, however many series lack it."""
    stretches: defaultdict[tuple[float, float], list[Gap]] = defaultdict(list)
    for gap in sorted(found):
        stretches[gap.last, gap.next].append(gap)
    widest_first = sorted(
        stretches.values(), key=lambda own: -len(own) * (own[0].next - own[0].last)
    )
    shared = [own for own in widest_first if len(own) == series_count][:_MOST_FINDINGS]
    others = [own for own in widest_first if own not in shared]
    is_ragged = len(widest_first) > _MOST_FINDINGS or len(others) > _MOST_OWN
    for own in shared if is_ragged else widest_first:
        is_shared = len(own) == series_count
        cause = _no_rows(clock, own[0].last, own[0].next)
        where = "" if is_shared else f" where {own[0].series}"
        more = f" or in {len(own) - 1:,} more series" * (len(own) > 1 and not is_shared)
        reason = f"{cause}{where}{more}, though rows otherwise come at regular times"
        report = Suspects(None, clock.columns[0], cause + where, reason, sort="gap")
        yield report.clear_if(is_shared and own[0].is_new)
    if is_ragged and others:
        (first, *_), count = others[0], sum(map(len, others))
        where = f" where {first.series}" * bool(first.series)
        reason = (
            f"regular series have {count:,} {'more ' * bool(shared)}gaps; for one, "
            f"{_no_rows(clock, first.last, first.next)}{where}"
        )
        yield Suspects(None, clock.columns[0], "the series have gaps", reason, sort="gap")


def _no_rows(clock: Clock, last: float, following: float) -> str:
    return no_rows(clock.written(last), clock.written(following))
