"""How far each statistic of a batch has moved, beside how far it moves in this feed."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from backcheck.feeds.forecast import TRIED, forecast, median, quantile
from backcheck.feeds.statistics import QUANTILES, Statistic
from backcheck.feeds.summaries import ROWS, Summaries, Summary
from backcheck.parts import Floats, Mask

LEAST_BATCHES = 3
FALSE_ALARMS = 0.01  # of plain batches, over all their statistics, were each to move by chance

_IN_SPREADS = {"mean", *QUANTILES}
_BY_FACTOR = {"rows", "size", "spread", "length", "covers"}
_AS_THEY_ARE = {"decimals", "hour", "moves with"}
_OF_LEVELS = {"level", "shape", "small", "length", "same", "seen", "distinct"}
# These were chosen on the tuning feeds of the benchmark of the gate.
_USUAL, _USUAL_IN_SIGMAS = 0.8, 1.28  # the quantile of the misses that gives their scale
_BREAK = 5.0  # scales; after such a miss, the next batch may follow it or not
_WILD = 25.0  # scales, or about five times what chance allows
_MOST_FREEDOM = 20  # degrees; real misses have long tails, however many were seen
_PAST_PRECEDENT, _GROSS = 1.25, 1.5
_TAIL, _LONGEST_TAIL = 0.25, 1.6
_LARGEST_BY_CHANCE = 2.5  # sigmas, among a column's levels
_LEAST_NOISE = 0.01


class Move(NamedTuple):
    statistic: Statistic
    now: float
    expected: float
    sigmas: float  # signed
    largest: float  # in sigmas, of its earlier misses
    next_largest: float
    past: Floats  # its latest values, without those that are lacking
    restless: float  # its usual miss, over what sampling alone would give

    def allowed(self, tests: float) -> float:
        """In sigmas. What moves for reasons of its own now and then moves much further."""
        tail = min(max(self.restless, 1) ** _TAIL, _LONGEST_TAIL) if self.statistic != ROWS else 1
        by_chance = tail * limit(len(self.past) - 1, tests)
        # One gross miss may have been a fault, which must not excuse the next.
        precedent = max(self.next_largest, min(self.largest, _GROSS * by_chance))
        return max(by_chance, _PAST_PRECEDENT * precedent)

    def excess(self, tests: float) -> float:
        """Over 1, it is beyond the false alarms allowed to so many tests."""
        return abs(self.sigmas) / self.allowed(tests)


def is_share(name: str) -> bool:
    return name not in _IN_SPREADS | _BY_FACTOR | _AS_THEY_ARE


def limit(misses: int, tests: float) -> float:
    """Student's t, by Wallace's (1959) approximation, since SciPy is slow to import."""
    freedom = min(misses + 1, _MOST_FREEDOM)
    normal = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / max(tests, 1))
    return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


class Yardstick:
    """For one batch. It also measures what that batch would be with a fault undone."""

    def __init__(self, past: Summaries, batch: Summary) -> None:
        new = [one for one in batch.values if one not in past.places]
        self.statistics = statistics = [*past.statistics, *new]
        self._places = {one: at for at, one in enumerate(statistics)}
        names = [one.name for one in statistics]
        self._in_spreads, self._by_factor, plain = (
            np.array([n in own for n in names]) for own in (_IN_SPREADS, _BY_FACTOR, _AS_THEY_ARE)
        )
        self._is_share = ~(self._in_spreads | self._by_factor | plain)
        self._is_hour = np.array([name == "hour" for name in names])
        self._raw = raw = np.hstack([past.values, past.absent(new)])
        self._origin = np.nan_to_num(
            np.angle(np.nansum(np.exp(2j * np.pi / 24 * raw[-TRIED:] * self._is_hour), axis=0))
            * 12
            / np.pi
        )
        values, times = (
            self._scaled(raw),
            np.array([one.time for one in (*past.batches, batch.about)]),
        )
        expected, latest = forecast(values, times)
        units, noise = self._units(len(expected)), self._noise(past, batch)
        actual = values[len(values) - len(expected) + 1 :]
        # A small batch misses by more.
        sizes = np.array([one.sampled for one in past.batches[len(values) - len(actual) :]])
        smallness = np.sqrt(np.maximum(np.median(sizes) / sizes, 1))[:, None]
        units[:-1] *= np.where(np.array(names) == ROWS.name, 1, smallness)
        misses = (actual - expected[:-1]) / units[:-1]
        noise = noise * self._clustering(misses, noise[0])
        scale = np.fmax(quantile(np.abs(misses), _USUAL) / _USUAL_IN_SIGMAS, noise[0])
        follows = np.vstack([np.zeros(len(names), np.bool_), np.abs(misses) > _BREAK * scale])
        misses = np.where(follows[:-1], _least(misses, (actual - latest[:-1]) / units[:-1]), misses)
        misses[self._mishaps(np.abs(misses) > _WILD * scale)] = np.nan
        scale = np.fmax(quantile(np.abs(misses), _USUAL) / _USUAL_IN_SIGMAS, noise[0])
        self._restless = scale / noise[0]
        scale = np.sqrt(scale**2 + np.maximum(noise[1] ** 2 - noise[0] ** 2, 0))
        largest = np.sort(np.nan_to_num(np.abs(misses)), axis=0)
        self._precedents = largest[[-1, -min(2, len(largest))]] / scale
        self._expected, self._scale = expected[-1], scale * units[-1]
        self._latest = np.where(follows[-1], latest[-1], expected[-1])

    def moves(self, values: Mapping[Statistic, float]) -> dict[Statistic, Move]:
        """Of those that enough earlier batches have."""
        now = np.array([values.get(one, np.nan) for one in self.statistics])
        scaled = self._scaled(now)
        is_nearer = np.abs(scaled - self._latest) < np.abs(scaled - self._expected)
        expected = np.where(is_nearer, self._latest, self._expected)
        with np.errstate(all="ignore"):
            sigmas, expected = (scaled - expected) / self._scale, self._unscaled(expected)
        moves = {}
        for at in np.flatnonzero(~np.isnan(sigmas)).tolist():
            past = self._raw[-TRIED:, at]
            if len(past := past[~np.isnan(past)]) >= LEAST_BATCHES:
                one, (largest, next_largest) = self.statistics[at], self._precedents[:, at]
                moves[one] = Move(
                    one,
                    now[at],
                    expected[at],
                    sigmas[at],
                    largest,
                    next_largest,
                    past,
                    self._restless[at],
                )
        return moves

    def factor_at(self, size: Move, sigmas: float) -> float:
        return math.exp(min(sigmas * self._scale[self._places[size.statistic]], 50))

    def _scaled(self, raw: Floats) -> Floats:
        """Such that a move is as likely whatever the level."""
        with np.errstate(all="ignore"):
            values = np.where(self._is_share, np.arcsin(np.sqrt(raw.clip(0, 1))), raw)
            values = np.where(self._by_factor, np.log(np.where(raw > 0, raw, np.nan)), values)
            return np.where(self._is_hour, (raw - self._origin + 12) % 24 - 12, values)

    def _unscaled(self, values: Floats) -> Floats:
        raw = np.where(self._is_share, np.sin(values.clip(0, np.pi / 2)) ** 2, values)
        raw = np.where(self._by_factor, np.exp(values), raw)
        return np.where(self._is_hour, (values + self._origin) % 24, raw)

    def _of_column(self, name: str, wanted: Mask) -> Floats:
        """For each wanted statistic, the past of this other one of its column."""
        own = (Statistic(one.column, name) for one in self.statistics)
        at = np.array([self._places.get(one, -1) for one in own])
        return np.where(wanted & (at >= 0), self._raw[-TRIED - 15 :, at], np.nan)

    def _mishaps(self, is_wild: Mask) -> Mask:
        """A column's one wild batch was a fault, and says nothing of how any part of it varies."""
        columns = np.unique([one.column for one in self.statistics], return_inverse=True)[1]
        by_column = np.zeros((len(is_wild), columns.max() + 1), np.bool_)
        np.logical_or.at(by_column.T, columns, is_wild.T)
        return (by_column & (by_column.sum(axis=0) == 1))[:, columns]

    def _clustering(self, misses: Floats, noise: Floats) -> Floats:
        """Rows that come in groups, as a tournament's matches do, count for fewer than they are."""
        levels: dict[str, list[int]] = {}
        for at, one in enumerate(self.statistics):
            if one.name == "level":
                levels.setdefault(one.column, []).append(at)
        by_column = {
            column: float(
                quantile(np.fmax.reduce(np.abs(misses[:, own]) / noise[own], axis=1), _USUAL)
            )
            for column, own in levels.items()
        }
        own = [by_column.get(one.column, 0) * (one.name in _OF_LEVELS) for one in self.statistics]
        return np.fmax(np.array(own) / _LARGEST_BY_CHANCE, 1)

    def _units(self, count: int) -> Floats:
        """A mean moves in spreads of its column, so that a new unit needs no new learning."""
        spreads = self._of_column("spread", self._in_spreads)
        sizes = self._of_column("size", self._in_spreads)
        spreads = np.fmax(spreads, 1e-3 * sizes)
        padded = np.vstack([np.full((15, spreads.shape[1]), np.nan), spreads])
        windows = np.lib.stride_tricks.sliding_window_view(padded, 15, axis=0)[-count:]
        units = np.ones((count, spreads.shape[1]))
        own = windows[:, self._in_spreads]
        units[:, self._in_spreads] = np.fmax(median(own, 2), own[:, :, -1])
        return np.where(units > 0, units, np.nan)

    def _noise(self, past: Summaries, batch: Summary) -> Floats:
        """What sampling alone gives, in an earlier batch and in this one."""
        every = np.ones(len(self.statistics), np.bool_)
        is_blank = np.array([one.name == "blank" for one in self.statistics])
        sampled = float(np.median([one.sampled for one in past.batches[-TRIED:]]))
        blanks = np.nan_to_num(median(self._of_column("blank", ~is_blank)))
        own = np.array(
            [batch.values.get(Statistic(one.column, "blank"), 0) for one in self.statistics]
        )
        with np.errstate(all="ignore"):
            skew = median(self._of_column("spread", every) / self._of_column("size", every))
            gathered = median(self._of_column("gathered", self._is_hour))
            each = np.where(self._is_share, 0.5, 1.0)
            each = np.where(self._is_hour, 2.7 / np.fmax(gathered, 1e-3), each)
        by_name: dict[str, Any] = {
            "size": np.nan_to_num(skew, nan=1),
            "low": 2.0,
            "high": 2.0,
            "length": 0.2,
            "covers": 0.5,
        }
        for name, factor in by_name.items():
            each = np.where([one.name == name for one in self.statistics], factor, each)
        counts = sampled * (1 - blanks), batch.about.sampled * (1 - own * ~is_blank)
        before, now = (np.fmax(each / np.sqrt(np.maximum(one, 1)), _LEAST_NOISE) for one in counts)
        # A count of rows that never moves, as a panel's, is no matter of chance.
        at = self._places[ROWS]
        rows = self._raw[-TRIED:, at]
        before[at] = now[at] = (
            _LEAST_NOISE if np.ptp(rows) == 0 else max(np.median(rows) ** -0.5, _LEAST_NOISE)
        )
        return np.array([before, now])


def _least(one: Floats, other: Floats) -> Floats:
    return np.where(np.abs(other) < np.abs(one), other, one)
