"""What a scan remembers of its entries. It grows with the findings, and not with their cells."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from backcheck.evidence.suspects import findings, worst_first
from backcheck.report.review import turns_by_value
from backcheck.report.scan import MOST_FINDINGS, ROWS_PER_FINDING
from backcheck.table.sources.sampling import detached

ODDEST_ROWS = 1000  # more than the page or the terminal shows
OPENED_FINDINGS, OPENED_ROWS = 60, 100  # more would not fit among the page's rows
CLEARED_CELLS = 2000  # that were marked fine, which the page needs if that verdict is taken back


class Digest(NamedTuple):
    entries: pl.DataFrame  # worst first, and then some that were accepted
    written: pl.DataFrame  # each entry's row, as the table has it
    findings: pl.DataFrame  # by full cause
    accepted: pl.DataFrame  # cause, count
    flagged: int
    errors: int

    @classmethod
    def of(cls, entries: pl.DataFrame, written: pl.DataFrame) -> "Digest":
        shown = ~entries["accepted"] | entries["notable"]
        flagged = int((entries["leads"] & entries["flagged"]).sum())
        found, accepted, errors = _counted(entries)
        entries = entries.with_columns(leads=pl.col("leads") & ~pl.col("accepted"))
        return cls(
            *_trimmed(entries.filter(shown), written.filter(shown)),
            found,
            accepted,
            flagged,
            errors,
        )

    @classmethod
    def merged(cls, parts: Sequence["Digest"]) -> "Digest":
        *tables, flagged, errors = zip(*parts, strict=True)
        entries, written, found, accepted = (pl.concat(t, how="diagonal_relaxed") for t in tables)
        counts = findings(found), accepted.group_by("cause").sum()
        return cls(*_trimmed(entries, written), *counts, sum(flagged), sum(errors))

    def with_table(self, entries: pl.DataFrame) -> "Digest":
        """With the entries that are about the table as a whole."""
        found, accepted, errors = _counted(entries.with_columns(score=pl.lit(None, pl.Float64)))
        none = self.entries.clear(), self.written.clear()
        return Digest.merged([self, Digest(*none, found, accepted, 0, errors)])


def _counted(entries: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    entries = entries.with_columns(count=pl.lit(1, pl.Int64))
    listed, left_out = entries.filter("listed"), entries.filter("notable", "accepted")
    errors = int((listed["severity"] == "error").sum())
    return detached(findings(listed)), left_out.select("cause", "count"), errors


def _trimmed(entries: pl.DataFrame, written: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The worst cells, the oddest rows, and a few cells of each of the worst families."""
    place, listed = pl.int_range(pl.len()), pl.col("listed")
    entries = worst_first(entries.with_row_index("at"))
    entries, cleared = entries.filter(~pl.col("accepted")), entries.filter("accepted")
    cleared = cleared.sort(pl.col("fix").is_null(), place.over("family"), maintain_order=True)
    entries = entries.with_columns(nth=pl.col("family").is_first_distinct().cum_sum())
    entries = entries.with_columns(turn=turns_by_value(entries))
    finding = pl.col("nth").first().over("family")
    is_example = place.over("family", "severity") < ROWS_PER_FINDING
    illustrates = (finding <= MOST_FINDINGS) & is_example
    illustrates |= (finding <= OPENED_FINDINGS) & (pl.col("turn") < OPENED_ROWS)
    is_oddest = pl.struct("rank", "row").rank("dense") <= ODDEST_ROWS
    is_next = ~listed & pl.col("leads")
    kept = entries.filter((place < ODDEST_ROWS) | is_oddest | illustrates | is_next)
    kept = pl.concat([kept.drop("nth", "turn"), cleared.head(CLEARED_CELLS)])
    return detached(kept.drop("at")), detached(written[kept["at"].to_numpy(), :])
