"""The table of suspect cells. All that judges adds to it, and all that shows or mends reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from backcheck.parts import Ints
from backcheck.table.text import printable

Severity = Literal["error", "odd"]

SURE = 20.0  # log odds that nothing else in the table could outweigh
WHOLE_ROW = "whole"  # the kind of a row that is odd with no one cell to blame
RULE = "rule"  # the kind of a breach of a rule that the user stated
VERDICT = "verdict"  # and of a cell that only verdicts speak against

_FIELDS = pl.Schema(
    dict.fromkeys(["column", "reason", "expected", "kind", "cause", "where"], pl.String())
    | dict.fromkeys(["peers", "matches"], pl.Int64())
    | dict.fromkeys(["number", "low", "high"], pl.Float64())
    | dict.fromkeys(["severity", "proposal", "usual", "trace"], pl.String())
)


@dataclass
class Suspects:
    """Cells of one column that are suspect for one and the same reason."""

    rows: Ints | Sequence[int] | None  # None for the whole table
    column: str | None  # None for whole rows
    cause: str  # names a finding, so it must not hold counts or ranges, which move between files
    reason: str  # a sentence that a filter on the table can confirm
    severity: Severity = "error"  # from a check, the most that weighing may make of it
    expected: str | None = None
    proposal: str | None = None  # text to put in their place, which is never a mere estimate
    kind: str = ""  # filled in from the check's tag

    # The reason as data, for the page to draw: `matches` of `peers` rows do what `usual` says,
    # or lie from `low` to `high`, or with neither are as odd as these cells.
    peers: int | None = None
    matches: int | None = None
    usual: str | None = None
    where: str | None = None
    number: float | None = None  # the cell's value, if it is one
    low: float | None = None
    high: float | None = None
    trace: str | None = None  # the series about the cell, as in "4 5 *90 6"

    # From a check: how sure it is, and what that adds to the row's score.
    log_odds: float = SURE  # that the owner would change these cells, were the table mostly clean
    weight: float = 1.0  # set by weighing, as a share of the surprise of a surely wrong cell
    relies_on: Sequence[str] = ()  # other columns; if one of them is wrong, that explains this
    role: str | None = None  # the one feature of a date that is at fault, unless all are


def described(found: Sequence[Suspects]) -> pl.DataFrame:
    """One line for each of `found`. It needs none of polars' threads, which a fork loses."""
    return pl.DataFrame({name: [getattr(one, name) for one in found] for name in _FIELDS}, _FIELDS)


def cell_table(found: Sequence[Suspects]) -> pl.DataFrame:
    """One line for each cell, with its `row`, in the order given."""
    rows = [np.asarray([-1] if one.rows is None else one.rows, np.int64) for one in found]
    owners = np.repeat(np.arange(len(found)), np.array([len(some) for some in rows], np.int64))
    row = pl.Series("row", np.concatenate([np.empty(0, np.int64), *rows])).replace(-1, None)
    return described(found)[owners].insert_column(0, row)


def blamed_column() -> pl.Expr:
    """A row that is odd as a whole is told by its oddest column, but that cell is not to blame."""
    return pl.when(pl.col("kind") != WHOLE_ROW).then("column").alias("column")


def public_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """The columns of `ScanResult.cells`."""
    value = pl.when(blamed_column().is_not_null()).then("value").alias("value")
    words = ["severity", "kind", "cause", "reason", "expected", "fix", "suggestion"]
    return cells.select("row", blamed_column(), value, *words, "fingerprint")


def as_listed(text: str) -> str:
    """A cause or a cell as the terminal shows it, which is how it gets pasted into a file."""
    return printable(text).replace("\xa0", " ").strip()


def is_plain() -> pl.Expr:
    """A cell that is merely rare or blank, whatever the rest of its row holds."""
    return pl.col("kind").is_in(["rare", "blank"]) & pl.col("where").is_null()


def worst_first(cells: pl.DataFrame) -> pl.DataFrame:
    """Errors, the odd, and last the merely rare or blank; each by the `score` of their row."""
    return cells.sort(
        "severity",
        is_plain(),
        "score",
        "row",
        descending=[False, False, True, False],
        maintain_order=True,
    )


def findings(cells: pl.DataFrame) -> pl.DataFrame:
    """Each cause's worst cell, with the sum of their `count`. So findings merge into findings."""
    counted = worst_first(cells).with_columns(pl.col("count").sum().over("cause"))
    return counted.unique("cause", keep="first", maintain_order=True)
