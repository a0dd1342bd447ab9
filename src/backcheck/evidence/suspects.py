"""What a check reports of some cells, and the table of suspect cells that reports become."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from backcheck.evidence.weights import CLEAR, trained
from backcheck.parts import Ints
from backcheck.table.text import printable

WHOLE_TABLE = -1  # in place of a row
ODD_AT_MOST = 0.75  # a ceiling for what has an innocent reading that nothing can rule out
WHOLE_ROW = "whole"  # the kind of a row that is odd with no one cell to blame
RULE = "rule"  # the kind of a breach of a rule that the user stated
VERDICT = "verdict"  # and of a cell that only verdicts speak against
VARIANT = "is a variant"  # after a column's name, the family of all its groups of spellings
_SPELLINGS = ["spelling", "variant"]  # the kinds that name such groups

_FIELDS = pl.Schema(
    dict.fromkeys(["column", "expected", "kind", "where"], pl.String())
    | dict.fromkeys(["peers", "matches"], pl.Int64())
    | dict.fromkeys(["number", "low", "high", "probability"], pl.Float64())
    | dict.fromkeys(["proposal", "usual", "trace"], pl.String())
    | {"is_choice": pl.Boolean()}
)


@dataclass
class Suspects:
    """Cells of one column that are suspect for one and the same reason."""

    rows: Ints | Sequence[int] | None  # None for the whole table
    column: str | None  # None for whole rows
    cause: str  # names a finding, so it must not hold counts or ranges, which move between files
    # A sentence that a filter on the table can confirm. As a function, it is worded only if shown.
    reason: str | Callable[[], str]
    # Larger is more against the cell. Each is a fact, named is_ or has_, or about a log of a ratio.
    measures: Mapping[str, float] = field(default_factory=dict)
    sort: str = ""  # where a check sees faults of several sorts, each has weights of its own
    expected: str | None = None
    proposal: str | None = None  # text to put in their place, which is never a mere estimate
    is_choice: bool = False  # another text would serve as well, so it is never put in unasked
    instance: str | None = None  # ends the cause, so that accepting this one hides no other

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

    relies_on: Sequence[str] = ()  # other columns; if one of them is wrong, that explains this
    alike: int = 0  # fitted rows with the same fault, where a check counts them
    is_of_form: bool = False  # untidiness, which says nothing of the table's other values
    is_of_wording: bool = False  # it holds only where cells should be worded alike
    is_notable: bool = False  # an analyst would want to know, even if it is likely to be true
    covers_row: bool = False  # it explains whatever else is found of the row's cells
    ceiling: float = 1.0  # of its probability
    names_cause: bool = False  # it says what befell the cell, where others only see it to be odd
    role: str | None = None  # the one feature of a date that is at fault, unless all are

    former: str | None = None  # its family in earlier releases, which the cell's text ended

    # No check sets these.
    kind: str = ""  # the check's tag
    compares_rows: bool = False  # it rests on the other rows, so no score can show it
    probability: float | None = None  # that the owner would change these cells
    is_stated: bool = False  # its probability holds by definition, as a rule's does

    @property
    def weighed_as(self) -> str:
        return f"{self.kind}, {self.sort}".removesuffix(", ")

    @property
    def full_cause(self) -> str:
        return self.cause + (f": {self.instance}" if self.instance else "")

    @property
    def family(self) -> str:
        """Its cause without the ending that tells it from others which ask the same question."""
        is_group = self.kind in _SPELLINGS and not self.instance
        return f"{self.column} {VARIANT}" if is_group else self.cause

    def of_rows(self, rows: Ints | Sequence[int] | None) -> "Suspects":
        """A copy, in a tenth of the time that `replace` takes."""
        other = object.__new__(Suspects)
        vars(other).update(vars(self), rows=rows)
        return other

    def clear_if(self, is_clear: bool) -> "Suspects":
        return replace(self, sort=CLEAR, measures={}) if is_clear else self


def described(found: Sequence[Suspects]) -> pl.DataFrame:
    """One line for each of `found`. It needs none of polars' threads, which a fork loses."""
    columns = {name: [getattr(one, name) for one in found] for name in _FIELDS}
    words = {
        "reason": [one.reason() if callable(one.reason) else one.reason for one in found],
        "cause": [one.full_cause for one in found],
        "family": [one.family for one in found],
    }
    return pl.DataFrame(columns | words, {**_FIELDS, **dict.fromkeys(words, pl.String())})


def cell_table(found: Sequence[Suspects]) -> pl.DataFrame:
    """One line for each cell, with its `row`, in the order given."""
    rows = [np.asarray([WHOLE_TABLE] if one.rows is None else one.rows, np.int64) for one in found]
    owners = np.repeat(np.arange(len(found)), np.array([len(some) for some in rows], np.int64))
    row = pl.Series("row", np.concatenate([np.empty(0, np.int64), *rows]))
    return described(found)[owners].insert_column(0, row.replace(WHOLE_TABLE, None))


def blamed_column() -> pl.Expr:
    """A row that is odd as a whole is told by its oddest column, but that cell is not to blame."""
    return pl.when(pl.col("kind") != WHOLE_ROW).then("column").alias("column")


def public_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """The columns of `ScanResult.cells`."""
    value = pl.when(blamed_column().is_not_null()).then("value").alias("value")
    words = ["severity", "kind", "cause", "reason", "expected", "fix", "suggestion"]
    return cells.select("row", blamed_column(), value, *words, "probability", "fingerprint")


def as_listed(text: str) -> str:
    """A cause or a cell as the terminal shows it, which is how it gets pasted into a file."""
    return printable(text).replace("\xa0", " ").strip()


def listed_each(texts: pl.Series) -> pl.Series:
    distinct = texts.unique()
    return texts.replace(distinct, pl.Series(list(map(as_listed, distinct)), dtype=pl.String))


def is_plain() -> pl.Expr:
    """A cell that is merely rare or blank, whatever the rest of its row holds."""
    return pl.col("kind").is_in(["rare", "blank"]) & pl.col("where").is_null()


def is_spelling() -> pl.Expr:
    """A cell whose cause names its group of spellings, which its `expected` leads."""
    return pl.col("kind").is_in(_SPELLINGS) & (pl.col("cause") != pl.col("family"))


def worst_first(cells: pl.DataFrame) -> pl.DataFrame:
    """Errors, what a check doubts by its probability, the odd, and last the merely rare or blank.

    Within each, by the `score` of their row.
    """
    is_doubted = (pl.col("severity") == "odd") & (pl.col("probability") >= trained().odd_from)
    return cells.sort(
        "severity",
        pl.when(is_doubted).then("probability").otherwise(0.0),
        is_plain(),
        "score",
        "row",
        descending=[False, True, False, True, False],
        maintain_order=True,
    )


def findings(cells: pl.DataFrame, by: Literal["cause", "topic"] = "cause") -> pl.DataFrame:
    """Each cause's worst cell, with the sum of their `count`. So findings merge into findings."""
    counted = worst_first(cells).with_columns(pl.col("count").sum().over(by))
    return counted.unique(by, keep="first", maintain_order=True)
