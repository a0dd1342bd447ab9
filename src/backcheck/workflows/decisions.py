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
from backcheck.workflows.outputs import GUARD_COLUMNS, Outputs, RowWriter, renamed_inputs
from backcheck.workflows.unfamiliar import Origin

Gather = Callable[[pl.DataFrame, Mask, Origin], None]


@dataclass(frozen=True)
class Decisions:
    name: str
    labels: pl.DataFrame  # each label's rows, by status
    notices: list[str]

    @property
    def totals(self) -> dict[str, int]:
        return {status: int(self.labels[status].sum()) for status in STATUSES}

    @property
    def rows(self) -> int:
        return sum(self.totals.values())

    @property
    def flagged(self) -> int:
        return self.totals["unfamiliar"]

    def to_dict(self) -> dict[str, Any]:
        details = {"labels": self.labels.to_dicts(), "notices": self.notices}
        return {"table": self.name, "rows": self.rows, **self.totals, **details}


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
    ours = GUARD_COLUMNS if members is None else (*GUARD_COLUMNS, "group")
    renamed = renamed_inputs(source.names, ours) if outputs.rows else {}
    values = guard, renamed, outputs.verbatim, source.unit, gather, members
    common = [engine.hold(value) for value in values]
    with engine.targets(outputs.rows) as targets:
        shares = engine.fetch(engine.each("Deciding", _decide, *common, own=[targets]))
    counts: Counter = sum(shares, Counter())
    labels = guard.classes_.tolist()
    by_status = {status: [counts[label, status] for label in labels] for status in STATUSES}
    return Decisions(source.name, pl.DataFrame({"label": labels, **by_status}), source.notices)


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
    with RowWriter(target, renamed, verbatim) as writer:
        for batch in batches:
            if target:
                decided = guard.decide(batch.table)
                if members is not None:
                    group = _groups(members, counts.total(), len(batch))
                    decided = decided.insert_column(decided.width - 1, group)
                writer.write(batch.written, decided)
            else:
                columns = guard._judge(batch.table)
                decided = pl.DataFrame({k: columns[k].tolist() for k in ("label", "status")})
            tallied = decided.group_by("label", "status").len()
            counts.update({(label, status): rows for label, status, rows in tallied.rows()})
            if gather:
                unfamiliar = (decided["status"] == "unfamiliar").to_numpy()
                gather(batch.table, unfamiliar, Origin(batch.file, unit, batch.lines))
    return counts


def _groups(members: pl.DataFrame, start: int, rows: int) -> pl.Series:
    inside = members.filter(pl.col("row").is_between(start, start + rows, closed="left"))
    return members["group"].clear(rows).scatter(inside["row"] - start, inside["group"])
