"""Real tables whose cells are labelled: those of `corrected/`, and those that `labels/` names."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.source import open_table
from benchmarks.common import cells

LABELS = Path(__file__).parents[1] / "labels"
AUDIT = "audit"  # the use of a table that nothing is trained on
JUDGED, VISIBLE, HIDDEN = "judged", "corrected, visible", "corrected, hidden"

Cell = tuple[int, str | None]  # a whole row has no column


class Label(NamedTuple):
    is_wrong: bool
    basis: str


class RealTable(NamedTuple):
    name: str
    publisher: str
    use: str  # corrected, training or audit
    path: Path

    def labels(self, columns: list[str]) -> dict[Cell, Label]:
        """A cell that its reader could not judge has none."""
        found = {
            (int(row), None if at is None else columns[int(at)]): Label(label == "wrong", basis)
            for at, rows, label, basis in _labels()[self.name]
            for row in rows.split()
            if label != "unsure"
        }
        if self.use == "corrected":
            own = cells.read(self.path.with_name("labels.csv"))["row", "column", "label", "basis"]
            for row, column, label, basis in own.rows():
                found[int(row), column] = Label(label == "wrong", basis)
        return found


def sources() -> pl.DataFrame:
    return cells.read(LABELS / "sources.csv")


def real_tables(data: Path) -> Iterator[RealTable]:
    for name, repository in cells.read(data / "corrected" / "sources.csv")["name", "repo"].rows():
        path = data / "corrected" / name / "table.csv"
        yield RealTable(name, repository.partition("/")[0], "corrected", path)
    for name, repository, use in sources()["table", "repository", "use"].rows():
        if not (path := data / "gathered" / f"{name}.csv").exists():
            raise SystemExit(f"{path} is missing; run `make tables DATA={data}`")
        yield RealTable(name, repository.partition("/")[0].lower(), use, path)


def read(path: Path) -> pl.DataFrame:
    return open_table(path, ReadOptions(header_line=1)).whole()


@cache
def _labels() -> dict[str, list[tuple]]:
    by_table = defaultdict(list)
    for name, *line in cells.read(LABELS / "cells.csv").drop("needs").rows():
        by_table[name].append(tuple(line))
    return by_table
