"""Taking a file of any size through a guard."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.engines.base import Engine
from backcheck.guard.rule import STATUSES
from backcheck.parts import Mask
from backcheck.table.sources.batches import Batch
from backcheck.workflows.outputs import (
    GUARD_COLUMNS,
    NUMBER_COLUMNS,
    Outputs,
    RowWriter,
    renamed_inputs,
)
from backcheck.workflows.unfamiliar import Origin

Gather = Callable[[pl.DataFrame, Mask, Origin], None]


@dataclass(frozen=True)
class Decisions:
    name: str
    totals: dict[str, int]  # rows by status
    notices: list[str]
    labels: pl.DataFrame | None = None  # for classes: each label's rows, by status
    coverage: float | None = None  # for a number

    @property
    def rows(self) -> int:
        return sum(self.totals.values())

    @property
    def flagged(self) -> int:
        return self.totals["unfamiliar"]

    def to_dict(self) -> dict[str, Any]:
        figures = {"table": self.name, "rows": self.rows, **self.totals, "notices": self.notices}
        if self.labels is None:
            return figures | {"task": "regression", "coverage": self.coverage}
        return figures | {"task": "classification", "labels": self.labels.to_dicts()}


def decide_table(
    engine: Engine,
    guard: Any,
    outputs: Outputs,
    gather: Gather | None = None,
    members: pl.DataFrame | None = None,
) -> Decisions:
    """Write every row with its decision, and count the rows of each label by status.

    In one process, `gather` is shown each batch and which of its rows are unfamiliar, and
    each `row` in `members` is written with its `group`.
    """
    source = engine.source
    has_classes = hasattr(guard, "classes_")
    ours = [*(GUARD_COLUMNS if has_classes else NUMBER_COLUMNS), *["group"] * (members is not None)]
    renamed = renamed_inputs(source.names, ours) if outputs.rows else {}
    values = guard, renamed, outputs.verbatim, source.unit, gather, members
    common = [engine.hold(value) for value in values]
    with engine.targets(outputs.rows) as targets:
        shares = engine.fetch(engine.each("Deciding", _decide, *common, own=[targets]))
    counts: Counter = sum(shares, Counter())
    totals = {own: sum(n for key, n in counts.items() if key[-1] == own) for own in STATUSES}
    if not has_classes:
        return Decisions(source.name, totals, source.notices, coverage=guard.coverage)
    labels = guard.classes_.tolist()
    by_status = {status: [counts[label, status] for label in labels] for status in STATUSES}
    return Decisions(
        source.name, totals, source.notices, pl.DataFrame({"label": labels, **by_status})
    )


def _decide(
    batches: Iterable[Batch],
    guard: Any,
    renamed: dict[str, str],
    verbatim: bool,
    unit: str,
    gather: Gather | None,
    members: pl.DataFrame | None,
    target: Path | None,
) -> Counter:
    counts: Counter = Counter()
    keys = ["label"] * hasattr(guard, "classes_") + ["status"]
    with RowWriter(target, renamed, verbatim) as writer:
        for batch in batches:
            if target:
                decided = guard.decide(batch.table)
                if members is not None:
                    group = _groups(members, counts.total(), len(batch))
                    decided = decided.insert_column(
                        decided.width - ("candidates" in decided), group
                    )
                writer.write(batch.written, decided)
            else:
                columns = guard._judge(batch.table)
                decided = pl.DataFrame({k: columns[k].tolist() for k in keys})
            counts.update({line[:-1]: line[-1] for line in decided.group_by(keys).len().rows()})
            if gather:
                unfamiliar = (decided["status"] == "unfamiliar").to_numpy()
                gather(batch.table, unfamiliar, Origin(batch.file, unit, batch.lines))
    return counts


def _groups(members: pl.DataFrame, start: int, rows: int) -> pl.Series:
    inside = members.filter(pl.col("row").is_between(start, start + rows, closed="left"))
    return members["group"].clear(rows).scatter(inside["row"] - start, inside["group"])
