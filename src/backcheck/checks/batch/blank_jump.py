"""A column that is blank far more often than in the reference."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints, Part, require
from backcheck.regularities.texts import column_texts
from backcheck.table.schema.encoded import EncodedTable, State

_LEAST_RISE, _STEEP_RISE = 0.05, 0.2  # in shares of the rows
_LEAST_ODDS_RATIO = 3.0  # so that a column which is often blank may wander
_SPREADS = 5.0  # chance alone gives this to one column in millions


class BlankJump(Part, tag="blank_jump", frozen=True):
    """A column is blank far more often than in the reference, as when an export or a join fails.

        payment is blank in 610 of 1,480 rows, and in 31 of the reference's 4,330

    A rise of a fifth of the rows is an error, and one of a twentieth is odd.
    """

    rows: int
    is_sample: bool
    blanks: dict[str, int]

    def __post_init__(self) -> None:
        counts = self.blanks.values()
        require(0 < self.rows < 2**62 and all(0 <= n <= self.rows for n in counts), "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self:
        columns = sorted(column.name for column in table.columns if column.kind != "ignored")
        blanks = {column: _blanks(table, column) for column in columns}
        return cls(len(table), len(table) < table.fitted_rows, blanks)

    def summarise(self, table: EncodedTable, places: Places) -> Ints:
        """The rows, and then each column's blanks."""
        return np.array([len(table), *(_blanks(table, column) for column in self.blanks)])

    def merge(self, summaries: Sequence[Ints]) -> Ints:
        return np.sum(summaries, axis=0)

    def conclude(self, summary: Ints) -> Iterator[Suspects]:
        rows, *counts = summary.tolist()
        for (column, before), now in zip(self.blanks.items(), counts, strict=True):
            rise, overall = now / rows - before / self.rows, (now + before) / (rows + self.rows)
            spread = math.sqrt(overall * (1 - overall) * (1 / rows + 1 / self.rows))
            has_multiplied = now * (self.rows - before) >= _LEAST_ODDS_RATIO * before * (rows - now)
            if has_multiplied and now > 2 and rise >= max(_LEAST_RISE, _SPREADS * spread):
                yield Suspects(
                    None,
                    column,
                    f"{column} is blank more often",
                    f"{column} is blank in {now:,} of {rows:,} rows, and in {before:,} of the "
                    f"reference's {self.rows:,}{' sampled' * self.is_sample}",
                    {"is_steep": rise >= _STEEP_RISE},
                )


def _blanks(table: EncodedTable, column: str) -> int:
    if own := table.features_of[column]:
        return int(np.count_nonzero(table.states[:, own[-1]] == int(State.BLANK)))
    if table.given(column) is None:  # a batch may do without its identifiers
        return 0
    return int(
        table.distinct(column)
        .counts[[not text for text in column_texts(table, column).texts]]
        .sum()
    )
