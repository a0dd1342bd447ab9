"""What a scan remembers of its explained rows. It does not grow with the number flagged."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from backcheck.detect import findings
from backcheck.table.sampling import detached

ODDEST_ROWS = 1000
ILLUSTRATED_FINDINGS = 100
ROWS_PER_FINDING = 3


class Digest(NamedTuple):
    oddest: pl.DataFrame  # oddest first: place, verdict and reason
    cells: pl.DataFrame  # the same rows as they were written
    findings: pl.DataFrame
    accepted: pl.DataFrame  # cause, count

    @classmethod
    def of(cls, explained: pl.DataFrame, cells: pl.DataFrame) -> "Digest":
        left_out = explained["accepted"]
        counted = explained.filter(left_out & explained["past_cut"]).group_by("cause")
        rows = explained.filter(~left_out).drop("accepted", "past_cut")
        return cls(
            *_trimmed(rows, cells.filter(~left_out)),
            findings.group(rows.filter("flagged")),
            counted.agg(count=pl.len().cast(pl.Int64)),
        )

    @classmethod
    def merged(cls, parts: Sequence["Digest"]) -> "Digest":
        oddest, cells, found, accepted = (
            pl.concat(frames, how="vertical_relaxed") for frames in zip(*parts, strict=True)
        )
        found = (
            _oddest_first(found)
            .with_columns(pl.col("count").sum().over("cause"))
            .unique("cause", keep="first", maintain_order=True)
        )
        return cls(*_trimmed(oddest, cells), found, accepted.group_by("cause").sum())


def _trimmed(rows: pl.DataFrame, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The oddest rows of all, and a few of each of the worst findings."""
    place = pl.int_range(pl.len())
    rows = _oddest_first(rows.with_row_index("at"))
    rows = rows.with_columns(nth=pl.col("cause").is_first_distinct().cum_sum())
    finding = pl.col("nth").first().over("cause")
    illustrates = (finding <= ILLUSTRATED_FINDINGS) & (place.over("cause") < ROWS_PER_FINDING)
    kept = rows.filter((place < ODDEST_ROWS) | illustrates | ~pl.col("flagged"))
    return detached(kept.drop("at", "nth")), detached(cells[kept["at"].to_numpy(), :])


def _oddest_first(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("score", "row", descending=[True, False])
