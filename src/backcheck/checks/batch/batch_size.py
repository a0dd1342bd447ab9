"""A batch with far too few rows, or far too many."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Part, require, require_array
from backcheck.series.days_off import weekdays
from backcheck.series.feed import Tally, feed_of
from backcheck.table.schema.encoded import EncodedTable

CUT_OFF = "the batch is cut off"

_FAR = 1.6  # times more or fewer; half a batch and a doubled one are well past it
_SPREADS = 5.0  # of a count that falls at random
_MOST_SHARED = 0.2  # of a batch's rows lie on the reference's days; with more it is a part of them
_LEAST_DAYS = 3  # of the reference
_LEAST_LACKING = 15  # rows that a day's end should have; chance leaves one in 3 million empty
_SPILL = 0.1  # of the fullest day's rows
_SHORT_WINDOW = 3 / 24  # days; a batch of the first hours may be one of many in the day
_CLOCK_POINTS = 201  # quantiles of the time of day


class Daily(NamedTuple):
    column: str
    days: tuple[float, float]  # the reference's first and last
    by_weekday: tuple[float, ...]  # its median rows
    extremes: tuple[float, float]  # its emptiest and fullest day, over that weekday's median


class Size(NamedTuple):
    rows: int
    tally: Tally | None


class BatchSize(Part, tag="batch_size", frozen=True):
    """The batch has far too few or too many rows, or stops in the middle of a day.

        the batch has 742 rows on 7 days of pickup, where the reference has about 1,450

    Rows are counted by day, and each weekday against its like. That needs a batch whose days are
    mostly not the reference's. Where the reference is several files, a batch that is far from their
    mean length is odd, with or without dates.
    """

    daily: Daily | None
    clock: Floats  # quantiles of the reference's time of day
    rows_a_file: float = 0.0

    def __post_init__(self) -> None:
        require_array(self.clock, np.float64, _CLOCK_POINTS)
        require(not self.daily or len(self.daily.by_weekday) == 7, "a week has seven days")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self:
        if not (feed := feed_of(table)) or len(feed[1].by_day()[0]) < _LEAST_DAYS:
            return cls(None, np.zeros(_CLOCK_POINTS))
        column, tally = feed
        days, counts = tally.by_day()
        counts = counts * table.fitted_rows / len(table)
        own = (counts[weekdays(days) == day] for day in range(7))
        usual = tuple(float(np.median(some if len(some) else counts)) for some in own)
        inner = (counts / np.array(usual)[weekdays(days)])[
            1:-1
        ]  # the first and last may be parts of days
        daily = Daily(
            column,
            (float(days[0]), float(days[-1])),
            usual,
            (float(inner.min()), float(inner.max())),
        )
        clock = np.quantile(
            np.repeat(tally.times % 1, tally.counts), np.linspace(0, 1, _CLOCK_POINTS)
        )
        return cls(daily, clock)

    def summarise(self, table: EncodedTable, places: Places) -> Size:
        return Size(len(table), Tally.of(table, self.daily.column) if self.daily else None)

    def merge(self, summaries: Sequence[Size]) -> Size:
        tallies = [one.tally for one in summaries if one.tally]
        return Size(sum(one.rows for one in summaries), Tally.merged(tallies) if tallies else None)

    def conclude(self, summary: Size) -> Iterator[Suspects]:
        rows, tally = summary
        found = list(self._by_day(self.daily, tally)) if self.daily and tally else []
        if not found and self.rows_a_file and _is_far(rows, self.rows_a_file):
            usual = f"the reference's files have {self.rows_a_file:,.0f} on average"
            reason = f"the batch has {words.rows(rows)}, and {usual}"
            found = [Suspects(None, None, _cause(rows, self.rows_a_file), reason)]
        return iter(found)

    def cut_off(self, table: EncodedTable) -> list[Suspects]:
        """Whether an earlier batch stops early, wherever it starts."""
        if not self.daily:
            return []
        found = self._by_day(self.daily, Tally.of(table, self.daily.column), is_earlier=True)
        return [one for one in found if one.cause == CUT_OFF]

    def _by_day(self, daily: Daily, tally: Tally, is_earlier: bool = False) -> Iterator[Suspects]:
        days, counts = (tally := _without_spill(tally)).by_day()
        is_shared = (days >= daily.days[0]) & (days <= daily.days[1]) & (not is_earlier)
        if not len(days) or counts[is_shared].sum() > _MOST_SHARED * counts.sum():
            return
        usual = np.array(daily.by_weekday)[weekdays(days)]
        early = np.mean(self.clock < tally.times[0] % 1 - 1e-9) * usual[0]
        late = np.mean(self.clock > tally.lasts[-1] % 1 + 1e-9) * usual[-1]
        usual[0], usual[-1] = usual[0] - early, usual[-1] - late - early * (len(days) == 1)
        rows, wanted = int(counts.sum()), float(usual.sum())
        is_fixed = daily.extremes == (1, 1) and np.ptp(daily.days) > 14
        if wanted > 0 and _is_far(rows, wanted, is_fixed):
            is_extreme = not daily.extremes[0] <= rows / wanted <= daily.extremes[1]
            yield Suspects(
                None,
                None,
                _cause(rows, wanted),
                f"the batch has {words.rows(rows)} on {len(days):,} day{'s' * (len(days) > 1)} of "
                f"{daily.column}, where the reference has about {words.rounded(wanted, 3):,.0f}",
                {"is_new_extreme": is_extreme},
            )
            return
        # A batch that also starts in the middle of a day is a window of hours.
        pace, day = rows / max(wanted, 1), usual[-1] + late
        is_window = early >= 0.05 * day and not is_earlier
        if not is_window and pace * late >= max(_LEAST_LACKING, 0.1 * day):
            yield Suspects(
                None,
                daily.column,
                CUT_OFF,
                f"{daily.column} stops at {words.moment(tally.lasts[-1])}; in the reference, about "
                f"{late / day:.0%} of a day's rows come later than that",
                {"is_long_window": bool(tally.lasts[-1] - tally.times[0] > _SHORT_WINDOW)},
            )


def _without_spill(tally: Tally) -> Tally:
    """Without the few rows that an extract takes from the day before, or the day after."""
    days, counts = tally.by_day()
    if len(days) < 2:
        return tally
    own = np.floor(tally.times)
    spilt = [days[at] for at in (0, -1) if counts[at] <= _SPILL * counts.max()]
    return Tally._make(array[~np.isin(own, spilt)] for array in tally)


def _is_far(rows: int, wanted: float, is_fixed: bool = False) -> bool:
    """A count that `is_fixed` does not move by chance."""
    is_chance = not is_fixed and abs(rows - wanted) <= _SPREADS * wanted**0.5
    return not 1 / _FAR < rows / wanted < _FAR and not is_chance


def _cause(rows: int, wanted: float) -> str:
    return f"the batch has too {'few' if rows < wanted else 'many'} rows"
