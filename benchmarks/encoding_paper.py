"""Thomas and Judith's experiment, repeated over random subsets of the sizes that they used."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from backcheck import BackcheckWarning
from backcheck.detect.cuts import top_threshold
from backcheck.detect.encoding import EncodingEnsemble
from backcheck.detect.encoding.scorer import MEMBERS
from benchmarks.common.data import load
from benchmarks.common.markdown import print_table

DRAWS = 100
CHART = Path("build/encoding-paper.png")
METHODS = (*MEMBERS, "ensemble")
MEASURES = ("Precision", "Recall", "F1", "Accuracy", "Error rate")

# F1 in the paper's Tables 2 to 4, in the order of METHODS.
PUBLISHED = {
    "census": (0.182, 0.5, 0.571, 0.429, 0.5, 0.308, 0.429, 0.286, 0.286, 0.308, 0.857),
    "car": (0.667, 0.909, 0.444, 0.909, 0.207, 0.571, 0.4, 0.2, 0.4, 0.174, 1.0),
    "lymphography": (0.333, 0.462, 0.667, 0.625, 0.3, 0.364, 0.375, 0.5, 0.375, 0.235, 0.75),
}


class Recipe(NamedTuple):
    """The paper gives the sizes, but names neither the classes nor lymphography's 8 columns."""

    source: str
    usual: str
    usual_rows: int
    odd: tuple[str, ...]
    odd_rows: int
    columns: int


RECIPES = {
    "census": Recipe("census", "<=50K", 114, (">50K",), 7, 14),
    "car": Recipe("car", "unacc", 65, ("vgood",), 5, 6),
    "lymphography": Recipe("lymphography", "metastases", 81, ("malign_lymph",), 8, 8),
    "lymphography, rare classes": Recipe(
        "lymphography", "metastases", 81, ("normal", "fibrosis"), 6, 18
    ),
}


def draw(
    table: pl.DataFrame, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator
) -> tuple[pl.DataFrame, np.ndarray]:
    usual = rng.choice(np.flatnonzero(labels == recipe.usual), recipe.usual_rows, replace=False)
    odd = rng.choice(np.flatnonzero(np.isin(labels, recipe.odd)), recipe.odd_rows, replace=False)
    rows = rng.permutation(np.append(usual, odd))
    columns = rng.choice(table.columns, recipe.columns, replace=False).tolist()
    return table[rows].select(columns), np.isin(rows, odd)


def measures(scores: np.ndarray, is_odd: np.ndarray) -> list[float]:
    """Rows strictly above the cut are flagged, so a tie there flags fewer."""
    flagged = scores > top_threshold(scores, is_odd.sum())
    hits, accuracy = (flagged & is_odd).sum(), (flagged == is_odd).mean()
    f1 = 2 * hits / (flagged.sum() + is_odd.sum())
    return [hits / max(flagged.sum(), 1), hits / is_odd.sum(), f1, accuracy, 1 - accuracy]


def repeat(data: Path, recipe: Recipe) -> np.ndarray:
    """Draws by methods by measures."""
    table, labels = load(data / "thomas" / f"{recipe.source}.parquet")
    kinds = {
        column.name: "number"
        if recipe.source == "census" and column.dtype.is_numeric()
        else "category"
        for column in table
    }
    results = []
    for seed in range(DRAWS):
        subset, is_odd = draw(table, labels, recipe, np.random.default_rng(seed))
        chosen = {name: kinds[name] for name in subset.columns}
        fitted = EncodingEnsemble(kinds=chosen, random_state=seed).fit(subset)
        scores = fitted.member_scores_ | {"ensemble": fitted.scores_}
        results.append([measures(scores[name], is_odd) for name in METHODS])
    return np.array(results)


def chart(results: dict[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(10, 9), layout="constrained")
    grid = figure.subplots(len(results), len(MEASURES), sharex="col", sharey=True)
    colours = ["#9db4c8"] * len(MEMBERS) + ["#1f5c8b"]
    for panels, (name, result) in zip(grid, results.items(), strict=True):
        panels[0].set_ylabel(name)
        for panel, means, spreads in zip(panels, result.mean(0).T, result.std(0).T, strict=True):
            panel.barh(METHODS, means, xerr=spreads, color=colours, error_kw={"lw": 0.6})
            panel.tick_params(labelsize=8)
        if name in PUBLISHED:
            panels[MEASURES.index("F1")].plot(PUBLISHED[name], METHODS, "d", color="#c2571a", ms=4)
    for panel, measure in zip(grid[0], MEASURES, strict=True):
        panel.set(title=measure, xlim=(0, 0.2 if measure == "Error rate" else 1.05))
    grid[0, 0].invert_yaxis()
    figure.suptitle(f"Mean and standard deviation over {DRAWS} subsets. Diamonds: the paper's F1")
    return figure


def run(data: Path) -> None:
    warnings.filterwarnings("ignore", ".*tie at the cut", BackcheckWarning)
    results = {name: repeat(data, recipe) for name, recipe in RECIPES.items()}
    for name, result in results.items():
        best = result[:, :, MEASURES.index("F1")].max(axis=0)
        paper = PUBLISHED.get(name, [""] * len(METHODS))
        rows = zip(METHODS, *result.mean(axis=0).T, best, paper, strict=True)
        print_table(["Method", *MEASURES, "Best F1", "Paper's F1"], rows, title=name, digits=3)
    CHART.parent.mkdir(exist_ok=True)
    chart(results).savefig(CHART, dpi=80)
    print(f"Bar charts: {CHART}")
