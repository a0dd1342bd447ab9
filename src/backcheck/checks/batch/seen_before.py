"""Rows that the reference already holds."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require, require_array
from backcheck.regularities.readings import lasting_hashes
from backcheck.regularities.repeats import Hashed, place_of, whole
from backcheck.table.schema.encoded import EncodedTable

_MOST_REPEATED = 0.02  # of the reference's rows; with more, equal rows are no surprise
_MOST_KEPT = 1_000_000  # 8 MB of a model file
_SENT_AGAIN = 0.05  # of a batch; fewer may be where two extracts overlap


class SeenBefore(Part, tag="seen_before", frozen=True):
    """Rows of the batch equal rows of the reference in every cell, as when a file is sent twice.

        1,480 of 1,480 rows are already in the reference, the first at line 2

    It takes a reference whose own rows hardly ever repeat. Under one row in twenty is only odd.
    """

    hashes: np.ndarray  # ascending
    twins: float  # the share of the reference's rows that equal another
    kept: float  # and the share that the hashes are of

    def __post_init__(self) -> None:
        require_array(self.hashes, np.uint64, None)
        require(
            len(self.hashes) and 0 <= self.twins <= 1 and 0 < self.kept <= 1,
            "a share is out of range",
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        hashes, counts = np.unique(_hashes(table), return_counts=True)
        repeated = float(counts[counts > 1].sum() / len(table))
        kept = min(float(counts[:_MOST_KEPT].sum() / table.fitted_rows), 1.0)
        return (
            cls(hashes[:_MOST_KEPT].copy(), repeated, kept) if repeated <= _MOST_REPEATED else None
        )

    def summarise(self, table: EncodedTable, places: Places) -> list[Hashed]:
        hashes = _hashes(table)
        is_seen = self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
        return [Hashed(places, {"": is_seen})]

    def merge(self, summaries: Sequence[list[Hashed]]) -> list[Hashed]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Hashed]) -> Iterator[Suspects]:
        is_seen = whole(summary, "")
        seen, rows = int(is_seen.sum()), len(is_seen)
        by_chance = rows * (self.twins + 1 / len(self.hashes))
        if seen > by_chance + 4 * by_chance**0.5 + 1:
            yield Suspects(
                None,
                None,
                "rows are already in the reference",
                f"{'at least ' * (self.kept < 1)}{seen:,} of {rows:,} rows are already in "
                f"the reference, the first at {place_of(summary, int(is_seen.argmax()))}",
                {"is_past_overlap": seen >= _SENT_AGAIN * rows * self.kept},
            )


def _hashes(table: EncodedTable) -> np.ndarray:
    return lasting_hashes(table, sorted(c.name for c in table.columns if c.kind != "ignored"))
