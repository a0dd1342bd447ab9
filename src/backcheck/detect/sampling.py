"""Which rows a model learns from."""

import numpy as np

from backcheck.parts import Ints
from backcheck.table.schema.encoded import EncodedTable

_MOST_CELLS = 1_000_000  # fitting takes time in proportion to the cells
_MOST_ROWS = 16_384  # the bounds on that, for narrow tables
_LEAST_ROWS = 1024  # and for wide ones


def shuffled(encoded: EncodedTable, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(len(encoded))


def learning_rows(encoded: EncodedTable) -> int:
    """Enough rows to learn what is usual; more would cost time and change little."""
    return max(_LEAST_ROWS, min(_MOST_ROWS, _MOST_CELLS // len(encoded.features)))


def commonest_first(codes: np.ndarray) -> tuple[Ints, Ints]:
    """The codes that occur and their counts. Ties go by position, and never by code.

    Codes are numbered by counts over all rows, so their order would betray held-out ones.
    """
    distinct, firsts, counts = np.unique(codes[codes >= 0], return_index=True, return_counts=True)
    order = np.lexsort((firsts, -counts))
    return distinct[order].astype(np.int64), counts[order]
