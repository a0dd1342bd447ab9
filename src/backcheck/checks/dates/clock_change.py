"""Regular times that follow a local clock to and from summer time."""

import re
from collections.abc import Iterator
from typing import Self

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Mask, Part
from backcheck.regularities.first_rows import Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import date_columns, days_in
from backcheck.table.names import header_words
from backcheck.table.parse.dates import DAY
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS = 2
_HOUR = 3600
_LEAST_TIMES = 100
_STEADY = 0.98  # of the steps; with more gaps, one falls on that night by chance
_ZONES, _LAST_HOUR = ("Europe/Berlin", "America/New_York", "Australia/Sydney"), 4
_UNIVERSAL = re.compile(r"(?i)(?:z|utc|gmt|\+00:?00)$")
_OFFSET = re.compile(r"(?i):\d\d(?:\.\d+)? ?(?:[+-]\d\d(?::?\d\d)?|[a-z]{3,4})$")


class ClockChange(Part, OnFirstRows, tag="clock_change", frozen=True):
    """Times at a steady step skip or repeat an hour, on a night when clocks change.

        time_utc repeats 2021-10-31 02:00, on a Sunday night when clocks change, so it is local
        time, and not UTC

    It is an error where the header or the cells say UTC.
    """

    columns: dict[str, bool]  # whether each claims to be in UTC

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {}
        for column in date_columns(table):
            days = days_in(table, column)[0]
            seconds = _seconds(days[~np.isnan(days)])
            if len(np.unique(seconds % DAY)) >= 24 and np.mean(seconds % 60 == 0) >= _STEADY:
                text = table.written(int(np.nanargmin(days)), column) or ""
                is_named = not {"utc", "gmt"}.isdisjoint(header_words(column))
                # An offset tells the two hours apart.
                if (is_universal := bool(_UNIVERSAL.search(text))) or not _OFFSET.search(text):
                    columns[column] = is_named or is_universal
        return cls(dict(list(columns.items())[:_MOST_COLUMNS])) if columns else None

    def kept(self, table: EncodedTable) -> Cells:
        return {column: days_in(table, column)[0] for column in self.columns}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        for column, is_universal in self.columns.items():
            days = rows.array(column)
            filled = np.flatnonzero(~np.isnan(days))
            seconds = _seconds(days[filled])
            for time, does in _changes(*np.unique(seconds, return_counts=True)):
                yield Suspects(
                    filled[seconds == time],
                    column,
                    cause=f"{column} follows the local clock",
                    reason=f"{column} {does} {words.moment(time / DAY)}, on a Sunday night when "
                    f"clocks change, so it is local time{', and not UTC' * is_universal}",
                    role="hour",
                    is_notable=True,
                    names_cause=True,
                ).clear_if(is_universal)


def _seconds(days: Floats) -> Ints:
    return np.rint(days * DAY).astype(np.int64)


def _changes(times: Ints, counts: Ints) -> Iterator[tuple[int, str]]:
    if len(times) < _LEAST_TIMES:
        return
    steps = np.diff(times, prepend=times[0])
    step, usual = np.median(steps), np.median(counts)
    if step <= _HOUR and np.mean((steps == step) & (counts == usual)) >= _STEADY:
        marks = {"skips the hour before": steps == step + _HOUR, "repeats": counts == 2 * usual}
        for does, is_marked in marks.items():
            for time in times[is_marked][_is_changing(times[is_marked])].tolist():
                yield time, does


def _is_changing(times: Ints) -> Mask:
    noons = pl.from_epoch(pl.Series(times // DAY * DAY + DAY // 2), "s").dt.replace_time_zone("UTC")
    changes = np.zeros(len(times), np.bool_)
    for zone in _ZONES:
        before, after = (
            own.dt.convert_time_zone(zone).dt.dst_offset()
            for own in (noons.dt.offset_by("-1d"), noons)
        )
        changes |= (before != after).to_numpy()
    return changes & (times % DAY <= _LAST_HOUR * _HOUR)
