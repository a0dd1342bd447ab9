"""What the checks report of tables whose wrong cells are known. No weight plays a part in it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.history.check import History
from backcheck.checks.learned import Checks
from backcheck.evidence.decision import dirt_in
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.weights import Weights
from backcheck.table.schema.schema import Schema
from benchmarks.common import cells
from benchmarks.common.real import AUDIT, JUDGED, Cell, RealTable, read, real_tables
from training.planting import SPIKE, made_columns, planted

COPIES = 2  # of each curated table, each with other slips


class Example(NamedTuple):
    name: str
    reports: list[Suspects]
    columns: list[str]
    rows: int
    labels: dict[Cell, bool]  # whether a cell, or with no column a row, is wrong
    others: bool | None  # what holds of the cells that have no label, if that is known
    publisher: str | None = None  # of a real table with labels
    corrected: frozenset[Cell] = frozenset()  # labelled by a correction, and not for being reported

    def dirt(self, weights: Weights) -> dict[str, float]:
        of_rows = [one for one in self.reports if not one.compares_rows]
        return dirt_in(of_rows, self.columns, self.rows, weights)


def examples(data: Path) -> Iterator[Example]:
    for group, folder in cells.folders(data):
        if not folder.name.startswith(cells.HELD_OUT):
            labels = dict.fromkeys(cells.wrong_cells(folder), True)
            yield example(f"{group}/{folder.name}", read(folder / "dirty.csv"), labels, False)
    yield from (real_example(one) for one in real_tables(data) if one.use != AUDIT)
    for path in sorted((data / "untouched").glob("*.csv")):
        yield from _curated(path.stem, read(path), np.random.default_rng(list(path.stem.encode())))


def real_example(one: RealTable) -> Example:
    table = read(one.path)
    labels = one.labels(table.columns)
    found = example(f"{one.use}/{one.name}", table, {c: own[0] for c, own in labels.items()}, None)
    corrected = frozenset(cell for cell, own in labels.items() if own.basis != JUDGED)
    return found._replace(publisher=one.publisher, corrected=corrected)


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
    # With values that only the rest of their row can show to be wrong.
    yield example(f"planted/{name}", *planted(table, random, copied=1), None)
    is_new = random.random(len(table)) < 0.5
    spoilt, labels = planted(table.filter(is_new), random)
    yield example(f"reference/{name}", spoilt, labels, False, table.filter(~is_new))
