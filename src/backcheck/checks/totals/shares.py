"""Shares that do not make up their whole."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Part, require
from backcheck.regularities.readings import last_place
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS, _MOST_PARTS = 200, 20
_PROBED_ROWS, _LEAST_ROWS, _LEAST_VALUES = 100, 20, 8
_NEAR = 0.02  # of the whole; shares in whole percent miss it by this much
_KEEPING, _FIRM = 0.9, 0.99
_WHOLES = 1.0, 100.0


class Whole(NamedTuple):
    columns: tuple[str, ...]
    total: float
    slack: float
    kept: int
    filled: int
    usual: tuple[tuple[float, float], ...]  # each column's middle and spread


class Shares(Part, tag="shares", frozen=True):
    """Columns that stand together make 100, or 1, in nearly every row, but not in this one.

    yes + no + unsure is 109, so one of them is wrong; they make 100 in 298 of 300 rows
    """

    wholes: tuple[Whole, ...]

    def __post_init__(self) -> None:
        for one in self.wholes:
            require(1 < len(one.columns) == len(one.usual), "a whole lacks its shares")
            require(0 < one.kept <= one.filled < 2**62, "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        names = [c.name for c in table.columns if c.name in table.numbers][:_MOST_COLUMNS]
        probed = table.take(np.arange(0, len(table), len(table) // _PROBED_ROWS + 1))
        wholes: list[Whole] = []
        # A count often stands beside each share.
        for run in (names, names[::2], names[1::2]):
            for start, stop, total in _stretches(probed.numbers_of(run)):
                is_new = all(set(one.columns).isdisjoint(run[start:stop]) for one in wholes)
                if is_new and (whole := _whole(table, run[start:stop], total)):
                    wholes.append(whole)
        return cls(tuple(wholes)) if wholes else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for one in self.wholes:
            values = table.numbers_of(one.columns)
            if not len(rows := np.flatnonzero(_misses(values, one.total) > one.slack)):
                continue
            rest = table.take(rows).numbers_of([c for c in table.numbers if c not in one.columns])
            for row, others in zip(rows.tolist(), rest, strict=True):
                # A share that is nearly always blank was not seen to be one.
                if not np.any(np.abs(values[row].sum() + others - one.total) <= one.slack):
                    yield _report(one, row, values[row])


def _report(one: Whole, row: int, values: Floats) -> Suspects:
    (middles, spreads), added = np.array(one.usual).T, values.sum()
    mended = values + one.total - added
    gains = (np.abs(values - middles) - np.abs(mended - middles)) / spreads
    at = int(np.where(mended >= 0, gains, -np.inf).argmax())
    total = words.number(one.total)
    return Suspects(
        [row],
        one.columns[at],
        cause=f"{one.columns[0]} to {one.columns[-1]} do not make {total}",
        reason=f"{' + '.join(one.columns)} is {words.number(words.rounded(added))}, so one of them "
        f"is wrong; they make {total} in {one.kept:,} of {one.filled:,} complete rows",
        measures={"agreeing": agreeing(one.kept, one.filled, 5)},
        expected=words.number(words.rounded(mended[at])),
        peers=one.filled,
        matches=one.kept,
        usual="add up",
        relies_on=[name for name in one.columns if name != one.columns[at]],
        is_notable=True,
    ).clear_if(one.kept >= _FIRM * one.filled and abs(added - one.total) > _NEAR * one.total)


def _misses(values: Floats, total: float) -> Floats:
    """NaN where a share is blank, or there was nothing to share."""
    with np.errstate(all="ignore"):
        added = values.sum(axis=1)
    return np.where((added != 0) & np.isfinite(added), np.abs(added - total), np.nan)


def _stretches(values: Floats) -> Iterator[tuple[int, int, float]]:
    """Of columns that roughly make a whole. Of those with one start, the nearest comes first."""
    values = np.where((values >= 0) & (values <= max(_WHOLES)), values, np.nan)
    for start in range(values.shape[1] - 1):
        added = values[:, start : start + _MOST_PARTS].cumsum(axis=1)[:, 1:]
        filled = np.sum(added > 0, axis=0)
        for total in _WHOLES:
            misses = np.abs(added / total - 1)
            near = np.sum(misses <= _NEAR, axis=0)
            found = np.flatnonzero((near >= _KEEPING * filled) & (near >= _LEAST_ROWS))
            for at in sorted(found, key=lambda at: np.nanmean(misses[:, at].clip(0, _NEAR))):
                yield start, start + int(at) + 2, total


def _whole(table: EncodedTable, columns: list[str], total: float) -> Whole | None:
    values = table.numbers_of(columns)
    misses = _misses(values, total)
    values, misses = values[~np.isnan(misses)], misses[~np.isnan(misses)]
    # Twice what rounding to the nearest explains, as some round down.
    slack = max(last_place(values.ravel()) * len(columns), 1e-3 * total)
    kept = values[misses <= slack]
    is_varied = sum(len(np.unique(own)) >= _LEAST_VALUES for own in kept.T) > 1
    if not is_varied or len(kept) < _KEEPING * len(values):
        return None
    usual = zip(np.median(kept, axis=0).tolist(), (kept.std(axis=0) + slack).tolist(), strict=True)
    return Whole(tuple(columns), total, slack, len(kept), len(values), tuple(usual))
