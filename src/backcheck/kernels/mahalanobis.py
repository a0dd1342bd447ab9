"""Mahalanobis distances of rows that are mostly zeros."""

import numpy as np

from backcheck.kernels.runtime import kernel, plain
from backcheck.kernels.threads import over_rows
from backcheck.parts import Floats, Singles, require_array


def squared_mahalanobis(rows: Singles, centre: Floats, precision: Floats) -> Floats:
    """Only pairs of non-zero cells cost time. Unlike BLAS, the batch cannot change the rounding."""
    require_array(rows, np.float32, None, len(centre))
    require_array(precision, np.float64, len(centre), len(centre))
    pull = (precision * centre).sum(axis=1)
    distances = np.empty(len(rows))
    over_rows(_forms, len(rows), rows, plain(precision), pull, distances)
    return np.maximum(distances + (pull * centre).sum(), 0)


@kernel
def _forms(
    start: int, stop: int, rows: Singles, precision: Floats, pull: Floats, forms: Floats
) -> None:
    columns, values = np.empty(len(pull), np.uint64), np.empty(len(pull))
    for row in range(start, stop):
        size = 0
        for column in range(len(pull)):
            columns[np.uint64(size)], values[np.uint64(size)] = column, rows[row, column]
            size += rows[row, column] != 0
        total = 0.0
        for first in range(size):
            column = columns[first]
            half = 0.5 * precision[column, column] * values[first] - pull[column]
            for second in range(first):
                half += precision[column, columns[second]] * values[second]
            total += 2 * half * values[first]
        forms[row] = total
