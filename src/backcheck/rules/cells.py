"""A batch's columns as conditions read them: as written, or as the number or date that is meant."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from backcheck.regularities.readings import cells_of, column_of, days_in, numbers_in
from backcheck.rules.sql import times
from backcheck.rules.sql.exact import Scaled, Written
from backcheck.rules.sql.times import Moments
from backcheck.table.formats.base import SHEET_DIGITS
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.values import ANSWERS, BLANKS_AND_NA, BOOLEANS, spread, text_of, texts_of
from backcheck.table.schema.column_readers import NumberReader
from backcheck.table.schema.encoded import EncodedTable, State
from backcheck.table.schema.levels import blank_words

# What a column is known to hold. A clock is a number such as 517, which is also a time of day.
Holds = Literal["number", "date", "time", "clock", "span", "truth", ""]

YES_OR_NO = {word: str(value).lower() for word, value in BOOLEANS.items()}
_PLACES = {"ms": 3, "us": 6, "ns": 9}
_FRACTION = r"^-?[0-9]+\.[0-9]+(?:e-[0-9]+)?$"
_PLAIN_NUMBER = r"^[+-]?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"


class Read(NamedTuple):
    value: Any  # with nulls for blanks and for strays
    strays: pl.Series | None = None  # the cells that are not of the type, if there are any


class Cells:
    """One batch's columns, each read once for all the rules."""

    def __init__(self, table: EncodedTable, digits: Mapping[str, int] | None = None) -> None:
        """`digits` are a source's: the columns whose floats stand for decimals."""
        self.table, self.digits = table, digits or {}
        self._read: dict[tuple[str, Callable[..., Read]], Read] = {}

    def read(self, column: str, reader: "Reader") -> Read:
        if (column, reader) not in self._read:
            self._read[column, reader] = reader(self, column)
        return self._read[column, reader]

    def given(self, column: str) -> pl.Series:
        return self.read(column, _as_shown).value

    def holds(self, column: str) -> Holds:
        """By its type or else its fitted kind, and never by the rows of one batch."""
        described, dtype = column_of(self.table, column), self.given(column).dtype
        if described.clock_numbers:
            return "clock"
        if dtype == pl.Boolean:
            return "truth"
        if dtype == pl.Duration:
            return "span"
        if described.kind == "date":
            roles = [self.table.features[at].role for at in self.table.features_of[column]]
            return "date" if "moment" in roles else "time"
        if dtype.is_temporal():
            return "time" if dtype == pl.Time else "date"
        is_number = described.kind == "number" and described.distinct > 0
        return "number" if is_number or dtype.is_numeric() else ""


Reader = Callable[[Cells, str], Read]


def _as_shown(cells: Cells, column: str) -> Read:
    """A sheet saves the sum of 0.1 and 0.2 as 0.30000000000000004, and shows and compares 0.3."""
    given = cells_of(cells.table, column)
    if cells.digits.get(column) != SHEET_DIGITS or given.dtype not in (pl.Float64, pl.String):
        return Read(given)
    texts = given.cast(pl.String)
    rows = (texts.str.len_bytes() > SHEET_DIGITS + 1) & texts.str.contains(_FRACTION)
    if not rows.any():
        return Read(given)
    shown = [
        text_of(float(f"{float(one):.{SHEET_DIGITS}g}"))
        if given.dtype == pl.Float64 or one == text_of(float(one))  # and not typed in as text
        else one
        for one in texts.filter(rows)
    ]
    return Read(texts.clone().scatter(rows.arg_true(), shown).cast(given.dtype))


def text(cells: Cells, column: str) -> Read:
    """As written. Delimited text cannot tell an empty cell from a null, so no table does."""
    texts = texts_of(cells.given(column))
    is_empty = texts == ""
    return Read(texts.set(is_empty, None) if is_empty.any() else texts)


def tidy_text(cells: Cells, column: str) -> Read:
    """With no outer spaces, no word for a blank, and one spelling of true and of false."""
    texts = cells.read(column, text).value.str.strip_chars()
    word = texts.str.to_lowercase().replace_strict(YES_OR_NO, default=None)
    texts = word.zip_with(word.is_not_null(), texts)
    return Read(texts.set(texts.is_in(BLANKS_AND_NA), None))


def truth(cells: Cells, column: str) -> Read:
    if (given := cells.given(column)).dtype == pl.Boolean:
        return Read(given)
    texts = cells.read(column, text).value
    words = {one: one.strip() for one in texts.drop_nulls().unique()}
    truths = {one: ANSWERS.get(word.lower()) for one, word in words.items()}
    strays = [
        one for one, word in words.items() if truths[one] is None and word not in BLANKS_AND_NA
    ]
    return Read(
        texts.replace_strict(truths, default=None, return_dtype=pl.Boolean),
        texts.is_in(strays) if strays else None,
    )


def is_true_or_false(cells: Cells, column: str) -> Read:
    texts = cells.read(column, text).value
    return Read(texts.str.strip_chars().str.to_lowercase().is_in(list(BOOLEANS)))


def number(cells: Cells, column: str) -> Read:
    """Exact, unless the table stores the column as floats."""
    given = cells.given(column)
    dtype: Any = given.dtype
    if dtype == pl.Float64 and column in cells.digits:
        near = given.fill_nan(None)
        return Read(Written.of(near, near.cast(pl.String)))
    if dtype.is_float():
        return Read(given.cast(pl.Float64 if dtype == pl.Float64 else pl.Float32).fill_nan(None))
    if dtype.is_integer() or dtype == pl.Boolean:
        return Read(Scaled.of(given.cast(pl.Int64) if dtype == pl.Boolean else given))
    if dtype in (pl.Decimal, pl.Duration):
        scale = dtype.scale if dtype == pl.Decimal else _PLACES[dtype.time_unit]
        return Read(Scaled.of(given.to_physical(), scale))
    described = column_of(cells.table, column)
    if cells.digits.get(column) == SHEET_DIGITS:
        near, strays = _floats(*NumberReader(described).many(given)[0])
    else:
        near, strays = cells.read(column, nearest_float)
    return Read(Written.of(near, texts_of(given), described.decimal), strays)


def nearest_float(cells: Cells, column: str) -> Read:
    return _floats(*numbers_in(cells.table, column))


def _floats(values: np.ndarray, states: np.ndarray) -> Read:
    return Read(pl.Series(values, nan_to_null=True), _strays(states))


def moments(cells: Cells, column: str) -> Read:
    given = cells.given(column)
    dtype: Any = given.dtype
    if dtype in (pl.Date, pl.Datetime, pl.Time):
        counts = given.to_physical().cast(pl.Int64) * (DAY if dtype == pl.Date else 1)
        scale = 0 if dtype == pl.Date else _PLACES[getattr(dtype, "time_unit", "ns")]
        is_zoned = pl.Series([bool(getattr(dtype, "time_zone", None))])
        return Read(Moments(Scaled.of(counts, scale), is_zoned))
    days, states = days_in(cells.table, column)
    on_clock = pl.Series(np.rint(days * DAY), nan_to_null=True).cast(pl.Int64, strict=False)
    return Read(times.refined(on_clock, texts_of(given)), _strays(states))


def date(cells: Cells, column: str) -> Read:
    found, strays = cells.read(column, moments)
    return Read(found.seconds, strays)


def is_zoned(cells: Cells, column: str) -> Read:
    return Read(cells.read(column, moments).value.is_zoned)


def is_null(cells: Cells, column: str) -> Read:
    """Among numbers or dates, a word such as NA can be nothing else."""
    if cells.holds(column) in ("number", "date", "time", "clock"):
        return cells.read(column, is_blank)
    return Read(cells.read(column, text).value.is_null())


def is_blank(cells: Cells, column: str) -> Read:
    """As the rest of a scan has it, where NA is a blank unless it is Namibia."""
    if features := cells.table.features_of.get(column):
        return Read(pl.Series(cells.table.states[:, features[-1]] == int(State.BLANK)))
    texts = cells.read(column, text).value.str.strip_chars()
    return Read(texts.is_in(list(blank_words(spread(texts)))).fill_null(True))


def is_plain_number(cells: Cells, column: str) -> Read:
    """Or else empty. With a leading zero, digits are a code."""
    return Read(cells.read(column, text).value.str.contains(_PLAIN_NUMBER).fill_null(True))


def plain_number(cells: Cells, column: str) -> Read:
    """Of a column that may well hold no numbers, so that no cell is worth a closer look."""
    texts = cells.read(column, text).value
    return Read(Written.plain(texts.set(~cells.read(column, is_plain_number).value, None)))


def _strays(states: np.ndarray) -> pl.Series | None:
    is_stray = states == int(State.STRAY)
    return pl.Series(is_stray) if is_stray.any() else None
