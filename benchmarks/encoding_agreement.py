"""Whether `EncodingEnsemble` gives the answers of the same ten members from scikit-learn."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from benchmarks.common.encoding import fit_categories, twin_tables
from benchmarks.common.markdown import print_table
from benchmarks.peers import encoding_twin as twin


def twin_runs(table: pl.DataFrame) -> tuple[twin.Scores, twin.Scores]:
    """The second run has another seed and row order. It keeps the first's codes and SVMs."""
    matrices = twin.encode(table)
    svms = twin.svm_members(matrices)
    order = np.random.default_rng(1).permutation(len(table))
    shuffled = twin.quick_members({name: rows[order] for name, rows in matrices.items()}, seed=1)
    second = {name: scores[np.argsort(order)] for name, scores in shuffled.items()}
    return twin.quick_members(matrices) | svms, second | svms


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    # Rounding keeps scores that are equal but for their last bits from being ranked apart.
    return float(spearmanr(first.round(6), second.round(6)).statistic)


def shared_top(first: np.ndarray, second: np.ndarray) -> float:
    count = len(first) // 20
    return len(np.intersect1d(np.argsort(-first)[:count], np.argsort(-second)[:count])) / count


def compare(table: pl.DataFrame, first: twin.Scores, second: twin.Scores) -> list[list]:
    fitted = fit_categories(table)
    trios = {name: (own, first[name], second[name]) for name, own in fitted.member_scores_.items()}
    trios["ensemble"] = fitted.scores_, twin.combine(first), twin.combine(second)
    rows = [
        [name, rank_correlation(ours, one), rank_correlation(two, one)]
        for name, (ours, one, two) in trios.items()
    ]
    ours, one, two = trios["ensemble"]
    return [*rows, ["top 5% shared", shared_top(ours, one), shared_top(two, one)]]


def run(data: Path) -> None:
    for name, table in twin_tables(data):
        rows = compare(table, *twin_runs(table))
        print_table(["Spearman", "Ours and twin", "Twin and twin"], rows, title=name, digits=3)
