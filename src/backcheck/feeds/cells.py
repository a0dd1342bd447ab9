"""A batch's cells as the numbers, times or texts that its feed has had."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from backcheck.parts import Floats, Ints, Mask, lazy
from backcheck.table.names import workable
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.values import distinct_texts, texts_of
from backcheck.table.schema.column_readers import DateReader, NumberReader
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.schema.encoded import State
from backcheck.table.schema.levels import blank_words

TIME_OF_DAY = "time of day"  # how the note of such a column starts

_MASKING = ((r"\pL[\pL\pM]*(?: \pL[\pL\pM]*)*", "A"), (r"\pN+", "9"))
_LONGEST_SHAPED, _LONGEST_SHAPE = 200, 9  # characters
_NEAR_DAYS = 200_000  # from 1970; a date further off is a placeholder or a slip


@dataclass(frozen=True)
class Cells:
    """One column, read once for however many batches."""

    column: Column
    codes: Ints  # by row, its place among the different texts; -1 for a blank
    texts: list[str]
    values: Floats  # by row; NaN for what is no number or date

    @classmethod
    def of(cls, cells: pl.Series, column: Column) -> "Cells":
        texts, codes = distinct_texts(texts_of(cells).str.strip_chars().fill_null(""))
        if column.kind in ("number", "date"):
            values, states = numbers_in(cells, column)
            is_blank, values = (
                states == int(State.BLANK),
                np.where(np.isfinite(values), values, np.nan),
            )
        else:
            blanks = blank_words(texts)
            is_blank, values = (
                np.array([text in blanks for text in texts])[codes],
                np.full(len(codes), np.nan),
            )
        return cls(column, np.where(is_blank, -1, codes), texts, values)

    def __getitem__(self, rows: slice) -> "Cells":
        part = replace(self, codes=self.codes[rows], values=self.values[rows])
        vars(part)["of_texts"] = self.of_texts
        return part

    @lazy
    def of_texts(self) -> "OfTexts":
        return OfTexts(self.texts)

    @lazy
    def known(self) -> Floats:
        """Its numbers, ascending."""
        return np.sort(self.values[~np.isnan(self.values)])

    @lazy
    def tally(self) -> tuple[Ints, Ints]:
        """The codes of its filled cells, and their counts."""
        return np.unique(self.codes[self.codes >= 0], return_counts=True)

    @property
    def is_text(self) -> bool:
        return self.column.kind not in ("number", "date")


@dataclass(frozen=True)
class OfTexts:
    """Each of these is by text."""

    texts: list[str]

    @lazy
    def hashes(self) -> Ints:
        """They are kept in files, so no later release may compute them otherwise."""
        return np.array([zlib.crc32(text.encode()) for text in self.texts], np.int64)

    @lazy
    def lengths(self) -> Ints:
        return np.array(list(map(len, self.texts)), np.int64)

    @lazy
    def has_small_letter(self) -> Mask:
        return np.array([text != text.upper() for text in self.texts], np.bool_)

    @lazy
    def shapes(self) -> tuple[list[str], Ints]:
        """As in A-9 for KX-204. Anything longer has the empty shape."""
        shapes = pl.Series(self.texts, dtype=pl.String).str.slice(0, _LONGEST_SHAPED)
        for pattern, mark in _MASKING:
            shapes = shapes.str.replace_all(pattern, mark)
        return distinct_texts(shapes.set(shapes.str.len_chars() > _LONGEST_SHAPE, ""))


def numbers_in(cells: pl.Series, column: Column) -> tuple[Floats, np.ndarray]:
    """With their states. A date is in days since 1970."""
    if column.kind != "date":
        return NumberReader(column).many(workable(cells))[0]
    is_clock = column.clock_numbers or column.note.startswith(TIME_OF_DAY)
    reader = DateReader(column, [Feature(column.name, "hour" if is_clock else "moment")])
    seconds, states = reader.seconds(workable(cells))
    return seconds / DAY, states


def times_in(rows: pl.DataFrame, column: Column) -> Floats:
    """NaN where there is none."""
    days = numbers_in(rows.get_column(column.name), column)[0]
    return np.where(np.abs(days) < _NEAR_DAYS, days, np.nan)
