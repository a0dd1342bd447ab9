"""A guard's costs from a table: a row for each true class, and a column for each answer."""

from typing import Any

import numpy as np

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import PathLike
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import open_table
from backcheck.table.text import printable, quoted


def read_costs(path: PathLike) -> dict[str, Any]:
    """The first column names the true class, and the last is the cost of a rejection."""
    source = open_table(path, ReadOptions(header_line=1))  # the classes may be numbers
    table, name = source.whole(), printable(source.name)
    if table.width < 4 or table.columns[-1].strip().lower() != "rejection":
        raise InputError(f"{name} needs a header such as true,fine,fraud,rejection")
    classes = [(label or "").strip() for label in texts_of(table.to_series())]
    if len(set(classes)) < len(classes):
        raise InputError(f"{name} has two rows for one class")
    costs = table[:, 1:]
    kinds = dict.fromkeys(costs.columns, "number")
    encoded = Schema.infer(costs, kinds=kinds, notation=source.notation).encode(costs)
    lines: dict[str, dict[str, float]] = {label: {} for label in classes}
    for column in costs.columns:
        for label, cost in zip(
            classes, encoded.values[:, encoded.numbers[column]].tolist(), strict=True
        ):
            if not np.isnan(cost):
                lines[label][column] = cost
            elif column != label:  # a right answer may be left blank
                raise InputError(f"{name} has no number for {quoted(label)} under {quoted(column)}")
    rejections = {label: line.pop(table.columns[-1]) for label, line in lines.items()}
    return {"error": lines, "rejection": rejections}
