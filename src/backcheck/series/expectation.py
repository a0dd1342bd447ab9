"""What a series leads one to expect at each time, from its season, its trend and its neighbours."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.parts import Floats, Ints, Mask
from backcheck.series.clock import YEAR
from backcheck.series.points import Series

# These were chosen on the benchmark of history.
_LONG = 40  # values in a series, from which it is judged by more neighbours
_NEIGHBOURS = {False: 3, True: 9}  # on each side; the median of nine outlasts four wrong in a row
_SPREAD_WINDOW = 41  # values, for series that are wilder at some times than at others
_LEVEL_WINDOW = 169  # a week of hours; a longer season is measured against that much
_LEAST_CYCLES = 4  # of a season, over all series
_SEASON_SAVES = 0.85  # of the misses are left, at most, by a season that is real
_NEAREST_SHARE = {False: 0.3, True: 0.15}  # of an expectation comes from the two adjacent values
_LEAST_SERIES = 8  # to tell what they share
_MOST_SHARED = math.log(4)  # a greater move of all series at once is still shown
_MOST_NEGATIVE = 0.02  # of a column of sizes may be wrong signs
_BACKED = 2.0  # times what the wider neighbours say is the most that the adjacent ones can
_SLOPES = {False: 7, True: 31}
_GROSS = math.log(2)
_LIGHTER_TAILS = 0.6  # sizes are judged by ratios unless differences behave this much better


class Season(NamedTuple):
    name: str
    days: float
    longest_step: float  # in days
    shortest_step: float = 0.0


# In days or weeks the year is too fine for a profile, and `spikes` asks the other years instead.
_SEASONS = [
    Season("time of day", 1, 0.34),
    Season("time of the week", 7, 1.1),
    Season("time of year", YEAR, 125, 25),
]


class Expectation(NamedTuple):
    """For each value. All are on its series' scale: logarithms where `by_ratio`, or as it is."""

    by_ratio: Mask
    level: Floats  # the value, less its season and its trend
    over_earlier: Floats  # the value, less what the values before it lead to; NaN at the start
    over_later: Floats
    over_last: Floats  # less what the one value before it leads to
    miss: Floats  # the value, less what its own series and the others lead to
    clear: Floats  # the part of that which holds against each side alone
    spread: Floats  # of ordinary misses, as a standard deviation
    neighbours: int
    season: tuple[str, Ints] | None  # the longest that was found, and each value's place in it


def expect(some: Series) -> Expectation:
    sizes = np.diff(some.starts)
    is_long = bool(np.median(sizes[some.series]) >= _LONG)
    frame = pl.DataFrame({"series": some.series, "t": some.times / some.step, "x": some.values})
    frame, season = _rescaled(frame.set_sorted("series")), None
    for name, period, phases in _seasons(some):
        shares = _seasonal_share(frame.with_columns(phase=phases), period)
        if shares.abs().sum():
            frame, season = frame.with_columns(y=pl.col("y") - shares), (name, phases)
    judged = _with_misses(_with_sides(frame, count := _NEIGHBOURS[is_long]), is_long)
    if not is_long:  # among so few, one gross slip hides a second and spoils its neighbours
        excess = judged["miss"] * (judged["by_ratio"] & (judged["clear"] > _GROSS))
        mended = _with_sides(frame.with_columns(y=pl.col("y") - excess), count)
        judged = _with_misses(mended, is_long).with_columns(
            miss=pl.col("miss") + excess, clear=pl.max_horizontal("clear", excess.abs())
        )
    names = "by_ratio", "y", "earlier", "later", "last", "miss", "clear"
    arrays = judged.select(*names, spread=_spread(some, is_long))
    return Expectation._make([*(column.to_numpy() for column in arrays), count, season])


def _with_sides(frame: pl.DataFrame, count: int) -> pl.DataFrame:
    y = pl.col("y")
    earlier, later = (own.rolling_median(count, min_samples=1).shift() for own in (y, y.reverse()))
    return frame.with_columns(y=y - _trend(count).over("series")).with_columns(
        earlier=(y - earlier).over("series"),
        later=(y - later.reverse()).over("series"),
        last=y.diff().over("series"),
    )


def _with_misses(frame: pl.DataFrame, is_long: bool) -> pl.DataFrame:
    """Less what most series do at the same time, such as a holiday or a fast first week."""
    by_ratio = pl.col("by_ratio")

    def own(name: str) -> pl.Expr:
        sizes = pl.when(by_ratio).then(name)
        shared = pl.when(sizes.count() >= _LEAST_SERIES).then(sizes.median()).over("t")
        return pl.col(name) - (by_ratio * shared.clip(-_MOST_SHARED, _MOST_SHARED)).fill_null(0)

    frame = frame.with_columns(before=own("earlier"), after=own("later"), rise=own("last"))
    before, after, rise = pl.col("before"), pl.col("after"), pl.col("rise")
    wide, near = pl.mean_horizontal(before, after), pl.mean_horizontal(rise, -rise.shift(-1))
    miss = (1 - (share := _NEAREST_SHARE[is_long])) * wide + share * near
    clear = pl.min_horizontal(before * miss.sign(), after * miss.sign())
    # Where the trend turns, the adjacent values know better, unless they are the ones that are off.
    rises = rise * miss.sign(), -rise.shift(-1) * miss.sign()
    adjacent = pl.min_horizontal(*(one.fill_null(0) for one in rises), _BACKED * clear)
    return frame.with_columns(
        miss=pl.max_horizontal(miss.abs(), adjacent) * miss.sign(),
        clear=pl.max_horizontal(clear, adjacent),
    )


def _rescaled(frame: pl.DataFrame) -> pl.DataFrame:
    """With `y`: logarithms for a series of sizes, in which a zero lies far below the rest."""
    x = pl.col("x")
    frame = frame.with_columns(low=x.quantile(0.05, "higher").over("series"))
    frame = frame.with_columns(log=pl.max_horizontal(x, pl.col("low") / 1e4).log())
    plain, logged = (own.diff().abs() for own in (x, pl.col("log")))
    plain, logged = (own.quantile(0.9) / own.quantile(0.6) for own in (plain, logged))
    is_lighter = (plain < _LIGHTER_TAILS * logged) & logged.is_finite() & (pl.len() >= _LONG)
    is_size = ((x < 0).mean() < _MOST_NEGATIVE) & (pl.col("low") > 0)
    by_ratio = is_size & ~is_lighter.over("series").fill_null(False)
    return frame.with_columns(by_ratio=by_ratio).with_columns(
        y=pl.when("by_ratio").then("log").otherwise(x)
    )


def _seasons(some: Series) -> Iterator[tuple[str, int, Ints]]:
    step = some.step * some.clock.days
    for season in _SEASONS:
        if season.shortest_step <= step <= season.longest_step:
            period = round(season.days / step)
            if _LEAST_CYCLES * period <= len(some):
                cycles = (some.times - some.times.min()) * some.clock.days / season.days
                yield season.name, period, (cycles * period).round().astype(np.int64) % period


def _seasonal_share(frame: pl.DataFrame, period: int) -> pl.Series:
    """A series with few cycles borrows the others' season, and one that shows none gets none."""
    y, rise, own = pl.col("y"), pl.col("rise"), ["series", "phase"]
    level = y.rolling_median(min(period, _LEVEL_WINDOW) | 1, min_samples=1, center=True)
    frame = frame.with_columns(rise=y - level.over("series"), cycles=pl.len().over(own))
    cycles = pl.col("cycles")
    # Ratios carry over from one series to another, and differences do not.
    by_ratio = pl.col("by_ratio")
    trust = pl.when(cycles >= _LEAST_CYCLES).then(cycles / (cycles + 2 * by_ratio)).otherwise(0)
    ratios = pl.when(by_ratio).then(rise)
    is_shared = by_ratio & (ratios.count().over("phase") >= _LEAST_CYCLES)
    shared = pl.when(is_shared).then(ratios.median().over("phase"))
    frame = frame.with_columns(
        share=trust * rise.median().over(own) + (1 - trust) * shared.otherwise(0)
    )
    # Either the usual miss shrinks, or the worst do, as with one busy hour in the day.
    before, after = rise.abs(), (rise - pl.col("share")).abs()
    saves = [after.quantile(q) < _SEASON_SAVES * before.quantile(q) for q in (0.75, 0.97)]
    is_real = pl.any_horizontal(saves).over("series")
    return frame.select(pl.when(is_real).then("share").otherwise(0.0)).to_series()


def _trend(neighbours: int) -> pl.Expr:
    """The sum of the median slopes, which neither a wrong value nor a step can bend."""
    lag = neighbours - 2
    slopes = pl.col("y").diff(lag) / pl.col("t").diff(lag).clip(1)
    slopes = slopes.shift(-(lag // 2)).rolling_median(_SLOPES[lag > 1], min_samples=1, center=True)
    return (slopes.fill_null(0) * pl.col("t").diff().fill_null(0)).cum_sum()


def _spread(some: Series, is_long: bool) -> pl.Expr:
    """The largest of several measures. The divisors are the normal curve's quantiles."""
    nearer_side = pl.min_horizontal(pl.col("before").abs(), pl.col("after").abs())
    miss = pl.col("miss").abs()
    miss = pl.min_horizontal(miss, 2 * nearer_side) if is_long else miss  # a step is no noise
    spreads = [miss.quantile(0.6).over("series") / 0.84]
    if is_long:
        local = miss.rolling_median(_SPREAD_WINDOW, min_samples=1, center=True)
        spreads += [local.over("series") / 0.67, miss.quantile(0.9).over("series") / 1.64]
    else:  # a few values can agree by chance, or be spoilt by two slips
        shared = pl.when("by_ratio").then(miss.filter("by_ratio").median() / 0.67)
        spreads = [(spreads[0] * shared).sqrt().fill_null(spreads[0]), shared]
    steps = np.diff(np.unique(some.values[:: len(some) // 10_000 + 1]))
    last_place = steps.min() if len(steps) else np.inf
    level = pl.col("x").abs().median().over("series")
    rounding = pl.when("by_ratio").then(last_place / 2 / level).otherwise(last_place / 2)
    return pl.max_horizontal(*spreads, rounding)
