"""A number for each cell, which is equal where two tables mean the same key.

A whole number stands for itself, however it is written, and other text for its hash.
"""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from backcheck.parts import Ints, Mask
from backcheck.table.parse.values import BLANKS_AND_NA, texts_of

BLANK = -(2**63)
_FIRST_TEXT = 2**62
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing
_BLANKS = pl.lit(pl.Series(BLANKS_AND_NA)).implode()


def coded(cells: pl.DataFrame, dates: Collection[str] = ()) -> list[Ints]:
    """For each column.

    >>> (codes,) = coded(pl.DataFrame({"id": ["7", " 007", "7.0", "NA", "x"]}))
    >>> [bool(code == 7) for code in codes], bool(codes[3] == BLANK)
    ([True, True, True, False, False], True)
    """
    texts = pl.DataFrame({str(at): texts_of(own) for at, own in enumerate(cells)})
    dated = [str(at) for at, name in enumerate(cells.columns) if name in dates]
    texts = texts.with_columns(_as_moment(pl.col(dated))) if dated else texts
    return [own.to_numpy() for own in texts.select(_CODES)]


def combined(columns: Sequence[Ints]) -> Ints:
    """Of a key of several columns. As in SQL, it is blank if a part is."""
    if len(columns) == 1:
        return columns[0]
    mixed = np.zeros(len(columns[0]), np.uint64)
    for codes in columns:
        mixed = (mixed ^ codes.view(np.uint64)) * _MIXER
        mixed ^= mixed >> np.uint64(29)
    is_blank = np.any([codes == BLANK for codes in columns], axis=0)
    return np.where(is_blank, BLANK, (mixed >> np.uint64(2)).astype(np.int64) + _FIRST_TEXT)


def are_whole(codes: Ints) -> Mask:
    return (codes < _FIRST_TEXT) & (codes != BLANK)


def are_among(codes: Ints, ascending: Ints) -> Mask:
    if not len(ascending):
        return np.zeros(codes.shape, np.bool_)
    return ascending.take(ascending.searchsorted(codes), mode="clip") == codes


def rows_named(codes: Ints, key: Ints) -> Ints:
    """For each code, the first row of `key` that has it, or -1."""
    distinct, firsts = np.unique(key, return_index=True)
    is_found = are_among(codes, distinct) & (codes != BLANK)
    rows = np.full(len(codes), -1)
    rows[is_found] = firsts[distinct.searchsorted(codes[is_found])]
    return rows


def _as_moment(texts: pl.Expr) -> pl.Expr:
    """The forms of ISO 8601 that files and databases give for one moment."""
    plain = texts.str.replace(r"(\d)T(\d)", "${1} ${2}")
    plain = plain.str.replace(r"(:\d\d)(?:\.0+)?(?:Z|\+00(?::?00)?)?$", "${1}")
    return plain.str.replace(r" 00:00(?::00)?$", "")


def _codes(cells: pl.Expr) -> pl.Expr:
    texts = cells.str.strip_chars()
    whole = texts.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    hashed = (texts.hash() // 4).cast(pl.Int64) + _FIRST_TEXT
    codes = pl.when(whole.is_between(-_FIRST_TEXT, _FIRST_TEXT, "none")).then(whole)
    return pl.when(~texts.is_in(_BLANKS)).then(codes.otherwise(hashed)).fill_null(BLANK)


_CODES = _codes(pl.all())
