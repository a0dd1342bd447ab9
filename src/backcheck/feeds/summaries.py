"""A feed's past: a row of statistics for each of its latest batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from backcheck.feeds import relations
from backcheck.feeds.cells import Cells
from backcheck.feeds.statistics import LEAST_CELLS, Statistic, of_column, tells_time
from backcheck.feeds.vocabulary import Vocabulary, tally_of
from backcheck.parts import Floats, lazy
from backcheck.table import fingerprints
from backcheck.table.distinct import MIXER
from backcheck.table.names import respelled_names
from backcheck.table.schema.columns import Column

MOST_BATCHES = 400  # a year of nights, and enough before it to compare that with
ROWS, REPEATS = Statistic("", "rows"), Statistic("", "repeats")
ERRORS = "errors"  # the name of the share of rows with a suspect of the kind in its detail

_COUNTED = ("level", "shape", ERRORS)  # a batch that had hardly any of one did not list it
_MOST_FOLLOWED = 30  # levels, or shapes, of a column
_LEAST_REPEATED = 2  # rows of one batch, for a number to be kept

Table = Mapping[str, Cells]


class About(NamedTuple):
    name: str
    sampled: int  # rows that were measured
    time: float  # of its middle row, in days since 1970; NaN if the feed has no times
    contents: str  # stands for its rows


class Summary(NamedTuple):
    about: About
    values: dict[Statistic, float]
    table: Table  # which is not kept


@dataclass(frozen=True)
class Summaries:
    columns: Sequence[Column]
    time: str | None
    relations: Sequence[Statistic] = ()
    batches: Sequence[About] = ()
    statistics: Sequence[Statistic] = ()
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # NaN where there is none
    vocabularies: Mapping[str, Vocabulary] = field(default_factory=dict)

    def read(self, rows: pl.DataFrame) -> dict[str, Cells]:
        """Those of the feed's columns that the rows have."""
        return {
            one.name: Cells.of(rows.get_column(one.name), one)
            for one in self.columns
            if one.name in rows.columns
        }

    def summary(self, table: Table, name: str, rows: int, contents: str = "") -> Summary:
        """Of a batch of so many `rows`, from all of them or a sample."""
        values = {ROWS: float(rows), REPEATS: _repeats(table)}
        for column, cells in table.items():
            values |= self.of_column(column, cells)
        for one in self.relations:
            if one.column in table and one.detail in table:
                values[one] = relations.strength_of(one, table)
        times = table[self.time].known if self.time and self.time in table else np.empty(0)
        sampled = len(next(iter(table.values())).codes)
        time = float(times[len(times) // 2]) if len(times) else np.nan
        return Summary(About(name, sampled, time, contents), values, table)

    def of_column(self, column: str, cells: Cells) -> dict[Statistic, float]:
        measured = list(of_column(cells, self._followed.get(column, ())))
        if tells_time(column):
            measured = [one for one in measured if one[0] in ("blank", "stray")]
        elif column in self.vocabularies and (tally := tally_of(cells))[1].sum() >= LEAST_CELLS:
            measured.append(("seen", "", self.vocabularies[column].share_of(*tally)))
        return {Statistic(column, name, detail): value for name, detail, value in measured}

    def with_batch(self, summary: Summary) -> "Summaries":
        new = [one for one in summary.values if one not in self.places]
        statistics = [*self.statistics, *new]
        values = np.full((len(self.batches) + 1, len(statistics)), np.nan)
        values[:-1, : len(self.statistics)] = self.values
        values[:-1, len(self.statistics) :] = self.absent(new)
        values[-1] = [summary.values.get(one, np.nan) for one in statistics]
        vocabularies = dict(self.vocabularies)
        for column, cells in summary.table.items():
            if cells.column.kind != "date" and not tells_time(column):
                known = vocabularies.get(column, Vocabulary.empty())
                vocabularies[column] = known.with_batch(
                    *tally_of(cells), 1 if cells.is_text else _LEAST_REPEATED
                )
        kept = _worth_following(statistics, values[-MOST_BATCHES:]) if new else slice(None)
        return replace(
            self,
            batches=[*self.batches, summary.about][-MOST_BATCHES:],
            statistics=statistics if isinstance(kept, slice) else [statistics[at] for at in kept],
            values=values[-MOST_BATCHES:, kept],
            vocabularies=vocabularies,
        )

    def absent(self, statistics: Sequence[Statistic]) -> Floats:
        """By batch, what to take for statistics that were not listed: 0 if they were looked for."""
        values = np.full((len(self.batches), len(statistics)), np.nan)
        for at, one in enumerate(statistics):
            if one.name in _COUNTED:
                witness = (
                    Statistic("", ERRORS) if one.name == ERRORS else Statistic(one.column, "length")
                )
                values[:, at] = self.past(witness) * 0
        return values

    def past(self, statistic: Statistic) -> Floats:
        at = self.places.get(statistic)
        return np.full(len(self.batches), np.nan) if at is None else self.values[:, at]

    def with_columns(self, columns: Iterable[Column]) -> "Summaries":
        known = {one.name for one in self.columns}
        new = [one for one in columns if one.name not in known]
        return replace(self, columns=[*self.columns, *new]) if new else self

    def under_names(self, names: Sequence[str]) -> "Summaries":
        """For a table that has them in another case, or with other spaces."""
        if not (renames := respelled_names(names, [one.name for one in self.columns])):
            return self

        def renamed(one: Statistic) -> Statistic:
            detail = (
                renames.get(one.detail, one.detail) if one.name in relations.NAMES else one.detail
            )
            return Statistic(renames.get(one.column, one.column), one.name, detail)

        return Summaries(
            [structs.replace(one, name=renames.get(one.name, one.name)) for one in self.columns],
            self.time and renames.get(self.time, self.time),
            list(map(renamed, self.relations)),
            self.batches,
            list(map(renamed, self.statistics)),
            self.values,
            {renames.get(name, name): own for name, own in self.vocabularies.items()},
        )

    def without(self, columns: Iterable[str]) -> "Summaries":
        """Nothing is left of them, not even their names."""
        if not (gone := {one.name for one in self.columns}.intersection(columns)):
            return self

        def stays(one: Statistic) -> bool:
            return one.column not in gone and not (
                one.name in relations.NAMES and one.detail in gone
            )

        kept = [at for at, one in enumerate(self.statistics) if stays(one)]
        return Summaries(
            [one for one in self.columns if one.name not in gone],
            None if self.time in gone else self.time,
            list(filter(stays, self.relations)),
            self.batches,
            [self.statistics[at] for at in kept],
            self.values[:, kept],
            {name: own for name, own in self.vocabularies.items() if name not in gone},
        )

    @lazy
    def places(self) -> dict[Statistic, int]:
        return {one: at for at, one in enumerate(self.statistics)}

    @lazy
    def _followed(self) -> dict[str, list[tuple[str, str]]]:
        followed: dict[str, list[tuple[str, str]]] = {}
        for one in self.statistics:
            if one.name in _COUNTED:
                followed.setdefault(one.column, []).append((one.name, one.detail))
        return followed


def contents_of(sample: pl.DataFrame, rows: int) -> str:
    """The same for a batch that is sent again, in whatever order or format."""
    marks = "".join(fingerprints.of_rows(sample).sort())
    return blake2b(f"{rows} {marks}".encode(), digest_size=8).hexdigest()


def _worth_following(statistics: Sequence[Statistic], values: Floats) -> list[int]:
    """Of a column's levels and shapes, those that were commonest of late."""
    weights = np.nansum(values[-60:], axis=0)
    counts: Counter[tuple[str, str]] = Counter()

    def each() -> Iterator[int]:
        for at in np.argsort(-weights, kind="stable").tolist():
            counts[subject := statistics[at][:2]] += 1
            if statistics[at].name not in _COUNTED or counts[subject] <= _MOST_FOLLOWED:
                yield at

    return sorted(each())


def _repeats(table: Table) -> float:
    mixed = np.zeros(1, np.uint64)
    for cells in table.values():
        mixed = (mixed + (cells.codes + 2).astype(np.uint64)) * MIXER
        mixed ^= mixed >> np.uint64(31)
    return 1 - len(np.unique(mixed)) / np.size(mixed)
