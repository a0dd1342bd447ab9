"""How often an error is right on real tables, under weights that never saw their publisher."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from backcheck.evidence.decision import decide, severity
from backcheck.evidence.suspects import cell_table
from backcheck.evidence.weights import Weights
from benchmarks.common.findings import PRECISION, findings, labelled, precision, recall
from benchmarks.common.markdown import print_table
from benchmarks.common.real import real_tables
from training.examples import Example, examples
from training.fitting import ERROR_FROM, Fit

CURVE = Path(__file__).parents[1] / "docs" / "images" / "calibration.svg"
EDGES = [0.4, 0.5, 0.6, 0.7, 0.8, 0.9]


def _cells(example: Example, weights: Weights) -> pl.DataFrame:
    cells = cell_table(decide(example.reports, example.dirt(weights), weights))
    return cells.with_columns(severity())


def _calibration(cells: pl.DataFrame, least: float) -> None:
    tenth = pl.col("probability").cut(EDGES, left_closed=True).alias("tenth")
    found = findings(cells.filter(pl.col("probability") >= least).with_columns(tenth), "tenth")
    means = pl.len(), pl.col("probability", "is_right").mean()
    curve = found.drop_nulls("is_right").group_by("tenth").agg(*means).sort("probability")
    print_table(["Findings", "Stated", "Observed"], curve.drop("tenth").rows(), digits=2)
    axes = Figure(figsize=(4, 4), layout="constrained").subplots()
    line = np.array([0.2, 1])
    axes.fill_between(line, line - 0.1, line + 0.1, color="0.92", label="within 0.1")
    axes.plot(curve["probability"], curve["is_right"], "o-", label="held-out publishers")
    axes.axvline(ERROR_FROM, color="0.4", linestyle=":", label="error from here")
    axes.set(xlim=line, ylim=line, xlabel="Stated probability", ylabel="Findings that are right")
    axes.legend(loc="upper left", frameon=False)
    axes.figure.savefig(CURVE, metadata={"Date": None})


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    known = list(examples(data))
    fit, by_name = Fit(known), {one.name: one for one in known}
    tables = [one for one in real_tables(data) if f"{one.use}/{one.name}" in by_name]
    # Each fold has one publisher of corrected/, and its share of the others.
    publishers = list(dict.fromkeys(one.publisher for one in tables))
    folds = len({one.publisher for one in tables if one.use == "corrected"})
    judged = []
    for fold in range(folds):
        weights = fit.without(held_out := set(publishers[fold::folds]))
        for one in (one for one in tables if one.publisher in held_out):
            example = by_name[f"{one.use}/{one.name}"]
            judged.append((one, _cells(example, weights), one.labels(example.columns)))
    cells = pl.concat(labelled(*own) for own in judged)
    errors, uses = findings(cells.filter(severity="error")), dict.fromkeys(t.use for t in tables)
    lines = [[use, *precision(errors.filter(use=use))] for use in uses]
    lines += [
        [kind, *precision(errors.filter(kind=kind))] for kind in errors["kind"].unique().sort()
    ]
    print_table(["Error findings", *PRECISION], lines)
    print_table(
        ["Visible corrections", "Tables", "Called errors, %", "Listed by a check, %"],
        [
            [use, *recall(own[1:] for own in judged if own[0].use == use)]
            for use in ("corrected", "training")
        ],
    )
    _calibration(cells, fit.weights.odd_from)
