"""Which rows share a key: numbers by their value, dates by their instant, and text as written."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from backcheck.parts import Ints
from backcheck.regularities.repeats import NOTHING, repeats
from backcheck.rules import cells as read
from backcheck.rules.cells import Cells
from backcheck.rules.sql import exact
from backcheck.rules.sql.exact import FAITHFUL, Written


def hashed(cells: Cells, columns: Sequence[str], is_loose: bool) -> np.ndarray:
    """Two hashes a row, since one of 64 bits would now and then give a false repeat."""
    parts, has_blank = [], pl.Series([False])
    for column in columns:
        own = list(_parts(cells, column, is_loose))
        parts += own
        is_text = len(own) == 1 and own[0].dtype == pl.String
        has_blank |= own[0].is_null() if is_text else cells.read(column, read.is_null).value
    frame = pl.DataFrame({f"c{at}": own for at, own in enumerate(parts)})
    hashes = np.column_stack([frame.hash_rows(seed).to_numpy() for seed in (1, 2)])
    if has_blank.any():  # as in SQL, such a key repeats no other
        hashes[has_blank.to_numpy()] = NOTHING
    return hashes


def repeated(hashes: np.ndarray) -> tuple[Ints, Ints]:
    """The rows that repeat an earlier one, and the first of each one's copies."""
    alike = np.union1d(*repeats(np.ascontiguousarray(hashes[:, 0])))
    rows, originals = repeats(hashes[alike, 1])
    is_same = hashes[alike[rows], 0] == hashes[alike[originals], 0]
    return alike[rows[is_same]], alike[originals[is_same]]


def _parts(cells: Cells, column: str, is_loose: bool) -> Iterator[pl.Series]:
    """Columns that are equal just where the cells are, and the same in every batch."""
    given, holds = cells.given(column), cells.holds(column)
    if given.dtype.is_temporal():
        yield given
    elif is_loose or holds not in ("number", "date", "time", "clock"):
        yield cells.read(column, read.tidy_text if is_loose else read.text).value
    elif given.dtype.is_numeric():
        yield given
    else:
        value, strays = cells.read(column, read.date if holds in ("date", "time") else read.number)
        rest = pl.repeat(None, len(given), dtype=pl.String, eager=True)
        if isinstance(value, Written):
            yield value.near
            rest = rest if value.texts is None else _long_digits(value)
        else:
            seconds = exact.rounded(value, 0, "ROUND_FLOOR")
            yield from map(exact.floats, (seconds, exact.subtract(value, seconds)))
        if strays is not None:
            rest = cells.read(column, read.text).value.zip_with(strays, rest)
        yield rest


def _long_digits(numbers: Written) -> pl.Series:
    """Of the numbers that their float does not tell from all others."""
    digits = numbers.long_texts().str.replace_all("[eE].*|[^0-9]", "").str.strip_chars("0")
    return digits.set(digits.str.len_bytes() <= FAITHFUL, None)
