"""Which rows a model learns from."""

import numpy as np

from backcheck.parts import Ints
from backcheck.table.cells import Cells

_MOST_ROWS = 16_384
_LEAST_ROWS = 1024
_MOST_CELLS = 1_000_000


def shuffled(cells: Cells, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(len(cells))


def learning_rows(cells: Cells) -> int:
    """Enough rows to learn what is usual; more would cost time and change little."""
    return max(_LEAST_ROWS, min(_MOST_ROWS, _MOST_CELLS // len(cells.features)))
