"""Plots of a guard. Each returns a Matplotlib figure, for a notebook or for `savefig`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from backcheck.errors import InputError
from backcheck.guard import metrics
from backcheck.guard.bias import Affine
from backcheck.report.drawing import ACCENT, GREY, Mesh, legend, new_figure

__all__ = ["bias_map", "cost_surface", "error_coverage", "probabilities"]


def probabilities(guard: Any, X: Any, y: Any = None) -> Figure:
    """The k+1 probabilities around the rows `X`, which have one or two numeric columns.

    In one dimension each is a curve. In two, a place has the colour of its likeliest class, and is
    grey where the background wins.
    """
    mesh = Mesh(X, guard.classes_)
    figure = new_figure()
    axes = figure.subplots()
    mesh.draw(axes, guard.predict_open_proba(mesh.table))
    mesh.draw_rows(axes, y)
    mesh.label(axes)
    mesh.add_legend(figure)
    return figure


def bias_map(guard: Any, X: Any, values: Sequence[float] = (0, 0.5, 1)) -> Figure:
    """`probabilities` under each affine bias, with mu0 across and mu1 up.

    The left column is cautious classification, and the bottom row is outlier detection.
    """
    mesh = Mesh(X, guard.classes_, steps=80)
    figure = new_figure(2.7 * len(values) + 1.5, 2.2 * len(values))
    panels = figure.subplots(len(values), len(values), sharex=True, sharey=True, squeeze=False)
    for row, mu1 in zip(panels, reversed(values), strict=True):
        for axes, mu0 in zip(row, values, strict=True):
            biased = guard.with_budget(bias=Affine(mu0, mu1))
            mesh.draw(axes, biased.predict_open_proba(mesh.table))
            mesh.label(axes)
            axes.set_title(rf"$\mu_0$ = {mu0:g},  $\mu_1$ = {mu1:g}", fontsize="medium")
            axes.label_outer()
    mesh.add_legend(figure)
    return figure


def error_coverage(guard: Any, X: Any, y: Any) -> Figure:
    """Error among answered rows against the share answered, beside a probability threshold.

    Pass rows that the guard was not fitted on. A label that it does not know is always an error.
    """
    judged = guard._judge(X)
    figure = new_figure()
    axes = figure.subplots()
    for risk, name, style in (
        (judged["risk"], "guard, by risk", {"color": ACCENT, "linewidth": 2}),
        (-judged["probability"], "probability threshold", {"color": GREY, "linestyle": "--"}),
    ):
        curve = metrics.error_coverage_curve(y, {**judged, "risk": risk})
        axes.plot(curve["coverage"], curve["error"], label=name, **style)
    here = metrics.coverage(judged), metrics.accepted_error(y, judged)
    axes.plot(*here, "ko", label="present settings", clip_on=False)
    axes.set(xlabel="rows answered", ylabel="error among them", xlim=(0, 1), ylim=(0, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def cost_surface(guard: Any, X: Any, y: Any, costs: Mapping[str, float]) -> Figure:
    """Mean cost of a row over the plane of mu0 and mu1, given `{"error": 50, "rejection": 5}`.

    Pass rows that the guard was not fitted on. A label that it does not know is always an error.
    """
    if set(costs) != {"error", "rejection"} or not all(0 < c < np.inf for c in costs.values()):
        raise InputError('costs takes two positive numbers, as in {"error": 50, "rejection": 5}')
    judged = guard._judge(X)
    if len(y) != len(judged["label"]):
        raise InputError(f"y has {len(y):,} labels for {len(judged['label']):,} rows")
    wrong = np.asarray(judged["label"], object) != np.asarray(y, object)
    mu0s, mu1s = np.linspace(0, 1, 61) ** 3, np.linspace(0, 1, 61)
    surface = np.column_stack([_mean_costs(judged, wrong, costs, mu0, mu1s) for mu0 in mu0s])
    figure = new_figure(7, 5)
    axes = figure.subplots()
    # Useful values of mu0 are close to the unfamiliar rate, so the axis spreads the small ones.
    axes.set_xscale("function", functions=(np.cbrt, lambda root: root**3))
    shades = axes.pcolormesh(mu0s, mu1s, surface, shading="gouraud", cmap="cividis_r")
    figure.colorbar(shades, label="mean cost of a row")
    row, column = np.unravel_index(surface.argmin(), surface.shape)
    marks: dict[str, Any] = {
        "markerfacecolor": "white",
        "markeredgecolor": "black",
        "clip_on": False,
    }
    lowest = f"lowest: {surface.min():.3g}, at ({mu0s[column]:.2g}, {mu1s[row]:.2g})"
    handles = axes.plot(mu0s[column], mu1s[row], "*", markersize=15, label=lowest, **marks)
    if isinstance(bias := guard.bias_, Affine):
        handles += axes.plot(bias.mu0, bias.mu1, "o", label="present settings", **marks)
    ticks = [0, 0.001, 0.01, 0.1, 0.3, 1]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlabel=r"$\mu_0$", ylabel=r"$\mu_1$", xlim=(0, 1), ylim=(0, 1))
    legend(figure, handles, loc="outside upper left", ncols=2)
    return figure


def _mean_costs(
    judged: Any, wrong: np.ndarray, costs: Mapping[str, float], mu0: float, mu1s: np.ndarray
) -> list[float]:
    familiarity = np.maximum(judged["familiarity"], 1e-300)
    margin = judged["probability"] - mu0 * (1 - familiarity) / familiarity
    answered = wrong * costs["error"]
    return [np.where(margin < mu1, costs["rejection"], answered).mean() for mu1 in mu1s]
