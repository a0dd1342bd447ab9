"""`EncodingEnsemble` timed beside the same ten members from scikit-learn."""

import multiprocessing
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common.encoding import ROWS, fit_categories, twin_tables
from benchmarks.common.markdown import print_table
from benchmarks.common.timing import best_seconds
from benchmarks.peers import encoding_twin as twin

SVM_LIMIT = 120.0  # seconds; the twin's SVMs are stopped then, which leaves a lower bound


def svm_seconds(matrices: dict[str, np.ndarray]) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(twin.svm_members, [{}])  # imports, which are not timed
        work = partial(twin.svm_members, matrices)
        try:
            return min(pool.apply_async(best_seconds, [work, 1]).get(SVM_LIMIT + 2), SVM_LIMIT)
        except multiprocessing.TimeoutError:
            return SVM_LIMIT


def measure(table: pl.DataFrame) -> list[object]:
    """Our time is always the whole fit: typing the columns, ten members, and the reasons' model."""
    ours = best_seconds(partial(fit_categories, table))
    matrices = twin.encode(table)
    eight = best_seconds(partial(twin.quick_members, matrices), repeats=1)
    svms = svm_seconds(matrices)
    ten, over = eight + svms, "over " if svms == SVM_LIMIT else ""
    return [ours, f"{over}{ten:.0f}", eight, f"{over}{ten / ours:.0f}", eight / ours]


def run(data: Path) -> None:
    print_table(
        ["Table", "Ours, s", "Twin, s", "Twin without SVMs, s", "Ratio", "Ratio without SVMs"],
        [[name, *measure(table)] for name, table in twin_tables(data)],
        title=f"Fit and score {ROWS:,} rows",
    )
