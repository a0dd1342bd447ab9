"""Scoring detectors on tasks, and the tables that compare them."""

import warnings
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from sklearn.base import OutlierMixin
from sklearn.metrics import average_precision_score, roc_auc_score

import backcheck as bc
from benchmarks.common.markdown import print_table
from benchmarks.common.protocols import GROUPS, PROTOCOLS, Task

Method = Callable[[Task], np.ndarray]

DETECTOR = "backcheck Detector"


def _scores(detector: OutlierMixin, task: Task) -> np.ndarray:
    detector.fit(task.train)
    return -detector.score_samples(task.test) if task.trusted else detector.scores_


OURS: dict[str, Method] = {
    DETECTOR: lambda task: _scores(bc.Detector(novelty=task.trusted, random_state=task.seed), task),
    "backcheck EncodingEnsemble": lambda task: _scores(
        bc.EncodingEnsemble(random_state=task.seed), task
    ),
}


def measure(methods: dict[str, Method], tasks: Iterable[Task]) -> pl.DataFrame:
    warnings.simplefilter("ignore")
    results = []
    for task in tasks:
        for method, score in methods.items():
            scores = score(task)
            figures = (
                100 * metric(task.outlier, scores)
                for metric in (roc_auc_score, average_precision_score)
            )
            results.append((task.group, task.name, task.protocol, task.seed, method, *figures))
    columns = ["group", "name", "protocol", "seed", "method", "auroc", "precision"]
    return pl.DataFrame(results, schema=columns, orient="row")


def show(results: pl.DataFrame) -> None:
    """Mean AUROC / average precision, and our lead over the best outside peer on each."""
    for protocol in PROTOCOLS:
        means = {
            method: np.array(
                [
                    own.filter(group=group).select("auroc", "precision").mean().row(0)
                    for group in GROUPS
                ]
            )
            for (method,), own in results.filter(protocol=protocol).group_by(
                "method", maintain_order=True
            )
        }
        best_peer = np.max([mean for method, mean in means.items() if method not in OURS], axis=0)
        rows = [
            [method, *(f"{a:.1f} / {p:.1f}" for a, p in mean)] for method, mean in means.items()
        ]
        lead = [f"{a:+.1f} / {p:+.1f}" for a, p in means[DETECTOR] - best_peer]
        print_table([protocol.capitalize(), *GROUPS], [*rows, ["Lead over the best peer", *lead]])


def compare(methods: dict[str, Method], tasks: Iterable[Task]) -> None:
    show(measure(methods, tasks))
