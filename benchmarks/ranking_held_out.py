"""Choosing how a dirty table of numbers is refitted, with whole families of tables held out."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, roc_auc_score

from backcheck.checks.learned import Checks
from backcheck.detect.committee import Committee, Refit
from backcheck.detect.sampling import shuffled
from backcheck.table.schema.schema import Schema
from benchmarks.common.data import load, load_all
from benchmarks.common.markdown import print_table
from benchmarks.common.protocols import cut_rows

SEEDS = range(3)
MAX_ROWS = 3000
CANDIDATES = [
    *(
        Refit(0.1, pull, weights)
        for weights in ((1.0, 1.0, 0.35), (1.0, 2.0, 0.7))
        for pull in (0.0, 1.0, 2.0)
    ),
    Refit(0.1, 2.0, (1.0, 2.0, 0.0)),
    Refit(0.05, 2.0, (1.0, 2.0, 0.7)),
    Refit(0.2, 2.0, (1.0, 2.0, 0.7)),
]
# Tables with one source or publisher. Any other table is a family by itself.
FAMILIES = [
    ("annthyroid", "thyroid"),
    ("breastw", "wbc", "wpbc"),
    ("http", "smtp"),
    ("pendigits", "pen-global", "pen-local", "optdigits"),
    ("mfeat-karhunen", "mfeat-morphological", "mfeat-zernike"),
    ("satellite", "shuttle", "segment", "vehicle", "heart-statlog"),
    ("yeast6", "ecoli"),
]
# Numeric sets in `classify/` that are not the source of any set in `outliers/`.
THINNED = [
    *("abalone", "balance-scale", "diabetes", "ecoli", "heart-statlog", "iris", "libras-movement"),
    *("mfeat-karhunen", "mfeat-morphological", "mfeat-zernike", "page-blocks", "segment", "sonar"),
    *("spambase", "vehicle", "waveform-5000"),
]

Case = tuple[str, pl.DataFrame, np.ndarray]


def _thinned(data: Path, random: np.random.Generator) -> Iterator[Case]:
    """Each of the four largest classes against the rest, and the reverse, with 5% outliers."""
    for name in THINNED:
        table, classes = load(data / "classify" / f"{name}.parquet")
        levels, counts = np.unique(classes, return_counts=True)
        for level in levels[np.argsort(-counts, kind="stable")[:4]]:
            for odd in (classes == level, classes != level):
                if len(ordinary := np.flatnonzero(~odd)) >= 100:
                    few = random.permutation(np.flatnonzero(odd))[: round(len(ordinary) / 19)]
                    rows = np.concatenate([ordinary, few])
                    yield name, table[rows].select(pl.selectors.numeric()), odd[rows]


def _cases(data: Path, seed: int) -> Iterator[Case]:
    for group in ("numeric", "numeric-more"):
        yield from load_all(data / "outliers" / group)
    yield from _thinned(data, np.random.default_rng(seed))


def _figures(table: pl.DataFrame, labels: np.ndarray, seed: int) -> np.ndarray:
    """AUROC and average precision with no refit, and then with each candidate."""
    rows = cut_rows(labels, MAX_ROWS, np.random.default_rng(seed))
    encoded = Schema.infer(table[rows]).encode(table[rows])
    seed = int(np.random.RandomState(seed).randint(2**31 - 1))  # as `Detector` draws it
    order = shuffled(encoded, seed)
    checks = Checks.learn(encoded)
    first = Committee.fit(encoded, checks, order, held_out=0)
    committees = [first, *(first.refitted(encoded, order, refit) for refit in CANDIDATES)]
    found = checks.suspects(encoded)
    scores = (
        committee.combine(committee.member_scores(encoded, found)) for committee in committees
    )
    metrics = (roc_auc_score, average_precision_score)
    return 100 * np.array([[metric(labels[rows], own) for metric in metrics] for own in scores])


def _best(figures: np.ndarray) -> int:
    """A point of AUROC counts as two of average precision."""
    return int(np.argmax(figures.mean(axis=0) @ [2, 1]))


def held_out(figures: np.ndarray, families: np.ndarray) -> np.ndarray:
    """Each table's figures under the candidate that is best on the other families."""
    choices = [_best(figures[families != family]) for family in families]
    return figures[np.arange(len(figures)), choices]


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    runs: dict[str, list[np.ndarray]] = {}
    for seed in SEEDS:
        for name, table, labels in _cases(data, seed):
            runs.setdefault(name, []).append(_figures(table, labels, seed))
    figures = np.array([np.mean(own, axis=0) for own in runs.values()])
    family_of = {name: family[0] for family in FAMILIES for name in family}
    families = np.array([family_of.get(name, name) for name in runs])
    thinned = np.isin(list(runs), THINNED)

    def row(label: str, own: np.ndarray) -> list[str]:
        line = [label]
        for group in (~thinned, thinned):
            gains = (own - figures[:, 0])[group]
            errors = gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
            line.append("{:.2f} / {:.2f}".format(*own[group].mean(axis=0)))
            line.append(" / ".join(map("{:+.2f} ({:.1f})".format, gains.mean(axis=0), errors)))
        return line

    labels = ["No refit", *(f"Share {s}, pull {p}, weights {w}" for s, p, w in CANDIDATES)]
    gain = "Gain (standard error)"
    print_table(
        ["AUROC / average precision", "Outlier sets", gain, "Thinned classes", gain],
        [
            *(row(label, figures[:, index]) for index, label in enumerate(labels)),
            row("Best on all tables, in sample", figures[:, _best(figures)]),
            row("Best on the other families, held out", held_out(figures, families)),
        ],
    )
