"""A number for each cell, which is equal where two tables mean the same key.

A whole number stands for itself, however it is written, and other text for its hash.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from backcheck.parts import Ints, Mask
from backcheck.table.distinct import MIXER
from backcheck.table.parse.values import BLANKS_AND_NA, texts_of

BLANK = -(2**63)
_FIRST_TEXT = 2**62
_READINGS = [
    pl.col("text").str.strip_suffix(".0").cast(pl.Int64, strict=False).fill_null(BLANK),
    pl.col("text").hash().alias("hash"),
    pl.col("text").is_in(BLANKS_AND_NA).fill_null(True).alias("is_blank"),
]


def coded(columns: Sequence[pl.Series], are_dates: Sequence[bool] = ()) -> list[Ints]:
    """For each column.

    >>> (codes,) = coded([pl.Series(["7", " 007", "7.0", "NA", "x"])])
    >>> [bool(code == 7) for code in codes], bool(codes[3] == BLANK)
    ([True, True, True, False, False], True)
    """
    texts = [texts_of(own).alias("") for own in columns]
    for at in np.flatnonzero(are_dates).tolist():
        texts[at] = _as_moments(texts[at])
    ends = np.cumsum([len(own) for own in texts])
    return np.split(_codes(pl.concat(texts)), ends[:-1]) if texts else []


def scattered(codes: Ints) -> np.ndarray:
    """As even in their high bits as hashes are."""
    return codes.view(np.uint64) * MIXER


def combined(columns: Sequence[Ints]) -> Ints:
    """Of a key of several columns. As in SQL, it is blank if a part is."""
    if len(columns) == 1:
        return columns[0]
    mixed = np.zeros(len(columns[0]), np.uint64)
    for codes in columns:
        mixed = (mixed ^ codes.view(np.uint64)) * MIXER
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


def _as_moments(texts: pl.Series) -> pl.Series:
    """The forms of ISO 8601 that files and databases give for one moment."""
    if not len(places := texts.str.contains_any(["T", ".", "Z", "+00", " 00:00"]).arg_true()):
        return texts
    plain = texts[places].str.replace(r"(\d)T(\d)", "${1} ${2}")
    plain = plain.str.replace(r"(:\d\d)(?:\.0+)?(?:Z|\+00(?::?00)?)?$", "${1}")
    return texts.clone().scatter(places, plain.str.replace(r" 00:00(?::00)?$", ""))


def _codes(cells: pl.Series) -> Ints:
    texts = cells.to_frame("text").lazy().select(pl.col("text").str.strip_chars())
    whole, hashes, is_blank = map(pl.Series.to_numpy, texts.select(_READINGS).collect())
    is_whole = (whole > -_FIRST_TEXT) & (whole < _FIRST_TEXT)
    codes = np.where(is_whole, whole, (hashes >> np.uint64(2)).view(np.int64) + _FIRST_TEXT)
    codes[is_blank] = BLANK
    return codes
