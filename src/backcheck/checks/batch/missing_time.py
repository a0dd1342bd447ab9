"""A stretch of time that a batch has no rows for."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require
from backcheck.series.days_off import HOLIDAYS, no_rows, time_at_work, working_days
from backcheck.series.feed import Tally, feed_of
from backcheck.table.schema.encoded import EncodedTable

_USUAL_EVERY = 10  # days; a pause that the reference has so often, as each weekend, is usual
_LONGER = 2.5  # times the usual pause, which spares a long weekend
_LEAST_ROWS = 12  # on each side, in a stretch as long; chance leaves one in 160,000 such empty
_SHORTEST = 1 / 24  # days
_MOST_FINDINGS = 10


class MissingTime(Part, tag="missing_time", frozen=True):
    """Inside the batch, a stretch of time has no rows, where the reference never pauses so long.

        no row lies between 2019-03-26 23:58:02 and 2019-03-28 00:04:10, in pickup

    Nights and weekends that the reference also has are no finding, nor is the time between the
    reference and the batch. In a feed with days off, up to two lacking days are only odd.
    """

    column: str
    step: float  # in days: the shortest time between rows, such as one day for plain dates
    pause: float  # and the longest usual time past that
    working: tuple[bool, ...]  # by weekday

    def __post_init__(self) -> None:
        require(self.step >= 0 and self.pause >= 0, "a time is negative")
        require(len(self.working) == 7 and any(self.working), "a week has seven days")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if not (feed := feed_of(table)) or len(feed[1].times) < 3:
            return None
        column, tally = feed
        working = working_days(tally.times)
        steps = np.sort(time_at_work(tally.lasts[:-1], tally.times[1:], working))
        usual = steps[-min(len(tally.by_day()[0]) // _USUAL_EVERY + 1, len(steps))]
        return cls(column, float(steps[0]), float(usual - steps[0]), working)

    def summarise(self, table: EncodedTable, places: Places) -> Tally:
        return Tally.of(table, self.column)

    def merge(self, summaries: Sequence[Tally]) -> Tally:
        return Tally.merged(summaries)

    def conclude(self, summary: Tally) -> Iterator[Suspects]:
        times, lasts, counts = summary
        steps, before = times[1:] - lasts[:-1], np.append(0, np.cumsum(counts))
        lacking = time_at_work(lasts[:-1], times[1:], self.working) - self.step
        gaps = np.flatnonzero(lacking > max(_LONGER * self.pause, _SHORTEST))
        earlier = before[gaps + 1] - before[lasts.searchsorted(lasts[gaps] - steps[gaps])]
        later = before[times.searchsorted(times[gaps + 1] + steps[gaps])] - before[gaps + 1]
        gaps = gaps[np.minimum(earlier, later) >= _LEAST_ROWS]
        for at in gaps[np.argsort(-steps[gaps], kind="stable")][:_MOST_FINDINGS].tolist():
            cause = no_rows(words.moment(lasts[at]), words.moment(times[at + 1]))
            may_be_holiday = not all(self.working) and lacking[at] <= HOLIDAYS
            measures = {"is_no_holiday": not may_be_holiday}
            yield Suspects(None, self.column, cause, f"{cause}, in {self.column}", measures)
