"""What the checks report of tables whose wrong cells are known. No weight plays a part in it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.history.check import History
from backcheck.checks.learned import Checks
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.table.formats.options import ReadOptions
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import open_table
from benchmarks.common import cells
from training.planting import SPIKE, Cell, made_columns, planted

COPIES = 3  # of each curated table, each with other slips


class Example(NamedTuple):
    name: str
    reports: list[Suspects]
    columns: list[str]
    rows: int
    labels: dict[Cell, bool]  # whether a cell, or with no column a row, is wrong
    others: bool | None  # what holds of the cells that have no label, if that is known


def examples(data: Path) -> Iterator[Example]:
    for group, folder in cells.folders(data):
        if not folder.name.startswith(cells.HELD_OUT):
            labels = dict.fromkeys(cells.wrong_cells(folder), True)
            yield example(f"{group}/{folder.name}", read(folder / "dirty.csv"), labels, False)
    for path in sorted((data / "corrected").glob("*/labels.csv")):
        lines = cells.read(path)["row", "column", "label"].rows()
        labels = {(int(row), column): label == "wrong" for row, column, label in lines}
        yield example(
            f"corrected/{path.parent.name}", read(path.with_name("table.csv")), labels, None
        )
    for seed, path in enumerate(sorted((data / "untouched").glob("*.csv"))):
        yield from _curated(path.stem, read(path), np.random.default_rng(seed))


def read(path: Path) -> pl.DataFrame:
    return open_table(path, ReadOptions(header_line=1)).whole()


def example(
    name: str,
    table: pl.DataFrame,
    labels: dict[Cell, bool],
    others: bool | None,
    reference: pl.DataFrame | None = None,
) -> Example:
    schema = Schema.infer(table if reference is None else reference)
    encoded = schema.encode(table)
    checks = Checks.learn(encoded if reference is None else schema.encode(reference))
    places = Places(0, range(2, len(table) + 2), "line {}")
    reports = checks.in_table(encoded, places) if reference is None else checks.in_rows(encoded)
    unworded = [replace(one, reason="") for one in reports]
    return Example(name, unworded, table.columns, len(table), labels, others)


def _curated(name: str, table: pl.DataFrame, random: np.random.Generator) -> Iterator[Example]:
    """As it is, where every cell is taken to be true, and then with a few slips.

    The other tables have hardly any slip of some sorts, and none alone in a clean table.
    """
    yield example(f"untouched/{name}", table, {}, False)
    # Few of them are series, and those have true spikes.
    for _ in range(2 * COPIES if History.learn(Schema.infer(table).encode(table)) else 0):
        yield example(f"planted/{name}", *planted(table, random, SPIKE), None)
    made = made_columns(len(table), random)
    if made.width:
        yield example(f"made/{name}", made, {}, False)
    table = table.hstack(made)
    for _ in range(COPIES):
        yield example(f"planted/{name}", *planted(table, random), None)
    for _ in range(2):  # with values that only the rest of their row can show to be wrong
        yield example(f"planted/{name}", *planted(table, random, copied=1), None)
    is_new = random.random(len(table)) < 0.5
    spoilt, labels = planted(table.filter(is_new), random)
    yield example(f"reference/{name}", spoilt, labels, False, table.filter(~is_new))
