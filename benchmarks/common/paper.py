"""The Background Check paper's protocol: its preprocessing, folds and generated outliers."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

from benchmarks.common.data import load_all

OUTLIER = -1  # the label of a generated row


def published(data: Path) -> dict[str, dict]:
    """The paper's shape and accuracies for each set, by name."""
    return {row["dataset"]: row for row in pl.read_csv(data / "published.csv").to_dicts()}


def paper_sets(
    data: Path, max_rows: int | None = None
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each set's name, standardised rows and labels from 0, cut to the paper's size or less."""
    sizes = published(data)
    for name, table, labels in load_all(data / "classify"):
        rows, labels = _without_blanks(_as_numbers(table), labels)
        labels = np.unique(labels, return_inverse=True)[1]
        kept = stratified_sample(labels, min(sizes[name]["rows"], max_rows or len(rows)))
        yield name, scale(rows[kept]), labels[kept]


def stratified_sample(labels: np.ndarray, size: int, seed: int = 0) -> np.ndarray:
    """Positions of `size` rows, in order, with each class in proportion."""
    if size >= len(labels):
        return np.arange(len(labels))
    by_class = np.lexsort([np.random.default_rng(seed).random(len(labels)), labels])
    return np.sort(by_class[np.linspace(0, len(labels) - 1, size).round().astype(int)])


def folds(labels: np.ndarray, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test positions for one repeat of stratified 5-fold cross-validation."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(labels, labels))


def first_folds(labels: np.ndarray, test_rows: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """As few of the five folds as test at least `test_rows` rows between them."""
    every = folds(labels)
    return every[: np.searchsorted(np.cumsum([len(test) for _, test in every]), test_rows) + 1]


def with_gaussian_rows(
    rows: np.ndarray, labels: np.ndarray, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A test fold plus half its size in `OUTLIER` rows, drawn with four times its covariance."""
    generated = np.random.default_rng(seed).multivariate_normal(
        rows.mean(axis=0), 4 * np.cov(rows, rowvar=False), size=len(rows) // 2
    )
    return np.vstack([rows, generated]), np.append(labels, np.full(len(generated), OUTLIER))


def _as_numbers(table: pl.DataFrame) -> np.ndarray:
    """A nominal value becomes its index in sorted order, and a blank becomes NaN."""
    return table.with_columns(pl.col(pl.String).rank("dense") - 1).cast(pl.Float64).to_numpy()


def _without_blanks(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    complete = ~np.isnan(rows).any(axis=1)
    if complete.mean() > 0.75:
        return rows[complete], labels[complete]
    return np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows), labels
