import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import backcheck as bc

LABELS = np.repeat(["$^$", "_b"], 150)
POINTS = np.random.default_rng(0).normal(size=(300, 2)) + 2 * (LABELS == "_b")[:, None]
LINE = POINTS[:, :1]
PLANE = pd.DataFrame(POINTS, columns=["$^$", "up"])
COSTS = {"error": 50, "rejection": 5}


@pytest.fixture(scope="module")
def on_line():
    return bc.BackgroundCheck(LogisticRegression()).fit(LINE, LABELS)


@pytest.fixture(scope="module")
def on_plane():
    return bc.BackgroundCheck(LogisticRegression()).fit(PLANE, LABELS)


def test_curves_are_the_guards_probabilities(on_line):
    curves = bc.plots.probabilities(on_line, LINE).axes[0].lines[:3]
    expected = on_line.predict_open_proba(curves[0].get_xdata()[:, None])
    np.testing.assert_allclose(np.column_stack([c.get_ydata() for c in curves]), expected)


def test_a_plane_renders_with_names_as_text(on_plane):
    figure = bc.plots.probabilities(on_plane, PLANE, LABELS)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.legends[0].texts] == ["$^$", "_b", "background"]


def test_the_left_column_of_the_map_has_the_papers_constant_background(on_line):
    panels = bc.plots.bias_map(on_line, LINE).axes
    for axes, mu1 in zip(panels[::3], (1, 0.5, 0), strict=True):
        np.testing.assert_allclose(axes.lines[2].get_ydata(), mu1 / (1 + mu1), atol=1e-9)


def test_both_error_curves_end_at_the_unguarded_error(on_plane):
    guarded, plain, _ = bc.plots.error_coverage(on_plane, PLANE, LABELS).axes[0].lines
    for curve in (guarded, plain):
        assert curve.get_xydata()[-1] == pytest.approx([1, 1 - on_plane.score(PLANE, LABELS)])


def test_the_cost_surface_holds_what_each_bias_costs(on_plane):
    [shades] = bc.plots.cost_surface(on_plane, PLANE, LABELS, COSTS).axes[0].collections
    for cell in [(0, 0), (45, 0), (30, 20), (5, 40)]:
        bias = bc.bias.Affine(*map(float, shades.get_coordinates()[cell]))
        decisions = on_plane.with_budget(bias=bias).decide(PLANE)
        costs = np.where(decisions["status"] == "accepted", 50 * (decisions["label"] != LABELS), 5)
        assert shades.get_array()[cell] == pytest.approx(costs.mean())


def test_bad_input_is_named(on_plane):
    with pytest.raises(bc.InputError, match="one or two numeric columns"):
        bc.plots.probabilities(on_plane, np.ones((5, 3)))
    with pytest.raises(bc.InputError, match="two positive numbers"):
        bc.plots.cost_surface(on_plane, PLANE, LABELS, {"error": 1})
    with pytest.raises(bc.InputError, match="2 labels for 300 rows"):
        bc.plots.probabilities(on_plane, PLANE, LABELS[:2])


WITHOUT_MATPLOTLIB = """
import inspect, pkgutil, sys
sys.modules["matplotlib"] = None
import backcheck as bc
from backcheck import *
inspect.getmembers(bc)
for module in pkgutil.walk_packages(bc.__path__, "backcheck."):
    if not module.name.endswith(("__main__", "report.plots", "report.drawing")):
        __import__(module.name)
bc.plots
"""


def test_only_the_plots_need_matplotlib_and_they_say_so():
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_MATPLOTLIB], capture_output=True, text=True
    )
    assert done.stderr.endswith(": bc.plots needs the extra plots: pip install matplotlib\n")
