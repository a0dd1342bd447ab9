"""Learning how to read one column, and which features it gives."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from backcheck.errors import InputError
from backcheck.table.limits import MAX_LEVELS
from backcheck.table.names import workable
from backcheck.table.parse.clock_numbers import as_numbers, holds_clock_numbers
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.notation import Evidence
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.serials import may_be_serials
from backcheck.table.parse.values import tally, texts_of
from backcheck.table.schema.column_readers import DateReader, NumberReader, level_texts
from backcheck.table.schema.columns import Column, Feature, Kind
from backcheck.table.schema.counts import weekday_tallies
from backcheck.table.schema.encoded import State
from backcheck.table.schema.kinds import holds_times
from backcheck.table.schema.levels import rank_levels
from backcheck.table.text import quoted

ENOUGH_DAYS = 14  # with fewer, a weekday could be new only because time has moved on

Learned = tuple[Column, list[Feature]]


def learn_column(cells: pl.Series, kind: Kind, note: str, evidence: Evidence) -> Learned:
    column, cells = Column(cells.name, kind, note), workable(cells)
    if kind == "number":
        return _learn_number(cells, column, evidence)
    if kind == "date":
        return _learn_date(cells, column, evidence)
    if kind == "category":
        return _learn_category(cells, column, evidence)
    distinct = 0 if cells.dtype == pl.Object else cells.drop_nulls().n_unique()
    return replace(column, blanks=cells.null_count(), distinct=distinct), []


def _learn_number(cells: pl.Series, column: Column, evidence: Evidence) -> Learned:
    decimal = "."
    if cells.dtype == pl.String:
        choice = evidence.decimal(column.name)
        doubt = choice.doubtful or ""
        semicolons = evidence.notation.semicolons
        decimal = choice.value or ("," if semicolons and "," in doubt else ".")
        if doubt and choice.value is None and (semicolons or "," in doubt):
            number = parse_number(doubt, decimal)
            other = "," if decimal == "." else "."
            evidence.say(
                f"in column {quoted(column.name)}, {quoted(doubt)} was read as {number:g}; "
                f"if that is wrong, set the decimal option to '{other}'"
            )
    column = replace(column, decimal=decimal, percent=bool(evidence.is_percent(column.name)))
    values, states = NumberReader(column).many(cells)[0]
    if np.array_equal(np.unique(values[states == State.PLAIN]), [0, 1]):
        column = replace(column, binary=True)
        values, states = NumberReader(column).many(cells)[0]
    if not column.note and may_be_serials(known := values[states == State.PLAIN]):
        evidence.say(
            f"column {quoted(column.name)} was read as numbers, though {known[0]:.0f} may be a "
            "spreadsheet's count of days; if so, give it the kind date"
        )
    notes = ["decimal comma"] * (decimal == ",") + ["percentages"] * column.percent
    return _summed_up(column, cells, values, states, notes), [Feature(column.name, "number")]


def _learn_date(cells: pl.Series, column: Column, evidence: Evidence) -> Learned:
    name = column.name
    if not cells.dtype.is_temporal():
        numbers = as_numbers(cells).drop_nulls().drop_nans().to_numpy()
        column = replace(column, clock_numbers=holds_clock_numbers(numbers))
    if column.clock_numbers or holds_times(cells):
        features = [Feature(name, "hour")]
        seconds, states = DateReader(column, features).seconds(cells)
        note = "time of day" + ", as 517 for 05:17" * column.clock_numbers
        return _summed_up(column, cells, seconds, states, [note]), features
    column, notes = _settle_order(column, evidence)
    features = [Feature(name, "moment")]
    seconds, states = DateReader(column, features).seconds(cells)
    known = seconds[states == State.PLAIN]
    if len(np.unique(known // DAY)) >= ENOUGH_DAYS:
        features.insert(0, Feature(name, "weekday", *rank_levels(weekday_tallies(seconds))))
    if len(np.unique(known % DAY // 3600)) > 1 and np.ptp(known) >= DAY:
        features.insert(0, Feature(name, "hour"))
    if habits := " and ".join(feature.role for feature in features[:-1]):
        notes.append(f"judged by {habits}")
    return _summed_up(column, cells, seconds, states, notes), features


def _settle_order(column: Column, evidence: Evidence) -> tuple[Column, list[str]]:
    choice = evidence.day_first(column.name)
    if choice.doubtful is None:
        return replace(column, day_first=bool(choice.value)), []
    day_first = choice.value
    if day_first is None:
        day_first = "." in choice.doubtful[:3] or evidence.notation.semicolons
        taken, other = ("day", "month") if day_first else ("month", "day")
        evidence.say(
            f"in column {quoted(column.name)}, dates such as {quoted(choice.doubtful)} were read "
            f"{taken} first; if the {other} comes first, say so with the day-first option"
        )
    return replace(column, day_first=day_first), ["day first" if day_first else "month first"]


def _learn_category(cells: pl.Series, column: Column, evidence: Evidence) -> Learned:
    padded = evidence.is_padded(column.name)
    tallies = dict(tally(level_texts(cells, padded)).iter_rows())
    levels, counts = rank_levels(tallies)
    notes = [column.note]
    if "NA" in levels:
        notes.append("NA is a value")
    if len(levels) > MAX_LEVELS:
        notes.append(f"keeps its {MAX_LEVELS:,} commonest levels")
    note = "; ".join(filter(None, notes))
    column = replace(column, note=note, blanks=counts[0], distinct=len(levels) - 1, padded=padded)
    return column, [Feature(column.name, "category", levels, counts)]


def _summed_up(
    column: Column, cells: pl.Series, values: np.ndarray, states: np.ndarray, notes: list[str]
) -> Column:
    known = values[states == State.PLAIN]
    strays = np.flatnonzero(states == State.STRAY)
    if len(strays):
        example = quoted(texts_of(cells.slice(int(strays[0]), 1))[0], 30)
        if not len(known):
            raise InputError(
                f"column {quoted(column.name)} cannot be of kind {column.kind}: "
                f"it holds only cells such as {example}"
            )
        notes = [*notes, f"stray text such as {example}"]
    return replace(
        column,
        note="; ".join(filter(None, [column.note, *notes])),
        blanks=int(np.sum(states == State.BLANK)),
        distinct=len(np.unique(known)),
    )
