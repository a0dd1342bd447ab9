"""What the checks for repeats share: a number for each row, and the first row that had it."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from backcheck.evidence.protocols import Places
from backcheck.parts import Ints
from backcheck.table.parse.values import BLANKS_AND_NA, texts_of
from backcheck.table.schema.encoded import EncodedTable

NOTHING = 0  # the hash of a row whose cells are all blank, which repeats no other


class Placed(Protocol):
    @property
    def places(self) -> Places: ...


class Hashed(NamedTuple):
    """One batch. With 64 bits, ten million rows hold a false repeat in one table of 400,000."""

    places: Places
    hashes: dict[str, np.ndarray]


def hashes_of(table: EncodedTable, columns: Sequence[str]) -> np.ndarray:
    """Of the cells as written. A column that the table lacks is left out."""
    if (known := table.shared.get(key := (hashes_of, *columns))) is None:
        known = table.shared[key] = _hashes(table, columns)
        known.flags.writeable = False  # several checks keep it
    return known


def _hashes(table: EncodedTable, columns: Sequence[str]) -> np.ndarray:
    given = [pl.Series(cells) for cells in map(table.given, columns) if cells is not None]
    given = [cells for cells in given if not cells.dtype.is_nested()]
    if not given:
        return np.full(len(table), NOTHING, np.uint64)
    frame = pl.DataFrame({f"c{at}": cells for at, cells in enumerate(given)})
    frame = frame if table.positions is None else frame[table.positions]
    hashes = frame.hash_rows().to_numpy(writable=True)
    if len(given) == 1:
        is_blank = texts_of(frame.to_series()).str.strip_chars().is_in(BLANKS_AND_NA)
        hashes[is_blank.fill_null(True).to_numpy()] = NOTHING
    return hashes


def repeats(hashes: np.ndarray) -> tuple[Ints, Ints]:
    """The rows that repeat an earlier one, and the first of each one's copies."""
    ascending = np.sort(hashes)
    repeated = np.unique(
        ascending[1:][(ascending[1:] == ascending[:-1]) & (ascending[1:] != NOTHING)]
    )
    if not len(repeated):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    rows = np.flatnonzero(pl.Series(hashes).is_in(pl.Series(repeated).implode()).to_numpy())
    _, firsts, copy_of = np.unique(hashes[rows], return_index=True, return_inverse=True)
    originals = rows[firsts[copy_of]]
    return rows[rows != originals], originals[rows != originals]


def by_original(
    batches: Sequence[Hashed], rows: Ints, originals: Ints
) -> Iterator[tuple[str, Ints]]:
    """Where a person finds each first copy, with the rows that repeat it."""
    order = np.argsort(originals, kind="stable")
    distinct, firsts = np.unique(originals[order], return_index=True)
    for original, own in zip(distinct.tolist(), np.split(rows[order], firsts[1:]), strict=False):
        yield place_of(batches, original), own


def place_of(batches: Sequence[Placed], row: int) -> str:
    return batches[bisect(batches, row, key=lambda one: one.places.first_row) - 1].places.of(row)


def whole(batches: Sequence[Hashed], name: str) -> np.ndarray:
    return np.concatenate([one.hashes[name] for one in batches])
