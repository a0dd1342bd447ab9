"""What the plots share: the figure, its colours, and a mesh around a table's rows."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from backcheck.errors import InputError
from backcheck.parts import Floats
from backcheck.report.wording import clipped
from backcheck.table.frames import as_frame, is_frame, is_path, like

ACCENT = "#cb4e17"
GREY = "#5c6066"
# Okabe and Ito's colours, which stay apart under colour blindness. Markers repeat them.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#b8ac00"]
MARKERS = "os^DvP"
MARGIN = 0.35  # of the rows' range on each side, to show where a guard rejects


class _Shown(Figure):
    """Made without pyplot, so that it needs no display and is freed like any other object."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(width: float = 7, height: float = 4.2) -> Figure:
    return _Shown(figsize=(width, height), layout="constrained")


def legend(figure: Figure, handles: Sequence[Any], **placing: Any) -> None:
    """A legend in which a class name is text, whatever dollars or underscores it holds."""
    box = figure.legend(handles, ["-"] * len(handles), frameon=False, **placing)
    for text, handle in zip(box.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), parse_math=False)


class Mesh:
    """Evenly spaced places around rows of one or two numbers, as a `table` of the same kind."""

    def __init__(self, X: Any, classes: np.ndarray, steps: int = 160) -> None:
        frame = as_frame(X)
        if frame.width > 2 or not all(dtype.is_numeric() for dtype in frame.dtypes):
            raise InputError("this plot needs a guard fitted on one or two numeric columns")
        self.names, self.classes = frame.columns, classes.tolist()
        self.rows = frame.cast(pl.Float64).to_numpy()
        self.lines = [_around(column, steps * (3 // frame.width)) for column in self.rows.T]
        places = np.column_stack([grid.ravel() for grid in np.meshgrid(*self.lines)])
        named = is_frame(X) or is_path(X)
        self.table = like(pl.DataFrame(places, self.names, orient="row"), X) if named else places
        self.colours = [COLOURS[code % len(COLOURS)] for code in range(len(classes))]

    def draw(self, axes: Axes, probabilities: Floats) -> None:
        if len(self.lines) == 1:
            for code, curve in enumerate(probabilities.T):
                axes.plot(self.lines[0], curve, markevery=0.12, markersize=4, **self._style(code))
            axes.set(xlim=self.lines[0][[0, -1]], ylim=(-0.07, 1.03))
            axes.spines[["top", "right"]].set_visible(False)
            return
        shape = len(self.lines[1]), len(self.lines[0])
        winner = probabilities.argmax(axis=1)
        palette = np.array([to_rgb(colour) for colour in [*self.colours, "#a0a0a0"]])
        shades = 1 - 0.6 * probabilities.max(axis=1, keepdims=True) * (1 - palette[winner])
        axes.pcolormesh(*self.lines, shades.reshape(*shape, 3), rasterized=True)
        lead = (probabilities[:, -1] - probabilities[:, :-1].max(axis=1)).reshape(shape)
        if lead.min() < 0 < lead.max():
            axes.contour(*self.lines, lead, [0], colors=GREY, linestyles="--", linewidths=1)

    def draw_rows(self, axes: Axes, y: Any) -> None:
        labels = np.full(len(self.rows), None) if y is None else np.asarray(y, object)
        if len(labels) != len(self.rows):
            raise InputError(f"y has {len(labels):,} labels for {len(self.rows):,} rows")
        codes = {label: code for code, label in enumerate(self.classes)}
        coded = np.array([codes.get(label, len(codes)) for label in labels])
        for code in np.unique(coded):
            rows, style = self.rows[coded == code], self._style(code)
            if rows.shape[1] == 1:
                axes.plot(rows, np.full(len(rows), -0.04), "|", color=style["color"], alpha=0.5)
            else:
                marker = style["marker"] or "."
                axes.scatter(
                    rows[:, 0], rows[:, 1], s=12, c=style["color"], marker=marker, linewidths=0
                )

    def label(self, axes: Axes) -> None:
        across, up, *_ = *self.names, "probability"
        axes.set_xlabel(clipped(across), parse_math=False)
        axes.set_ylabel(clipped(up), parse_math=False)

    def add_legend(self, figure: Figure) -> None:
        names = [*(clipped(label, 24) for label in self.classes), "background"]
        handles = [Line2D([], [], label=name, **self._style(at)) for at, name in enumerate(names)]
        legend(figure, handles, loc="outside right upper")

    def _style(self, code: int) -> dict[str, Any]:
        if code == len(self.classes):
            return {"color": GREY, "linestyle": "--", "marker": ""}
        return {"color": self.colours[code], "marker": MARKERS[code % len(MARKERS)]}


def _around(values: Floats, steps: int) -> Floats:
    finite = values[np.isfinite(values)]
    if not len(finite):
        raise InputError("this plot needs some numbers in each column")
    margin = MARGIN * (np.ptp(finite) or 1)
    return np.linspace(finite.min() - margin, finite.max() + margin, steps)
