"""From what was found of a table to its suspect cells, with their values and places."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.rows.repeated_row import REPEATED
from backcheck.evidence.decision import severity, with_severity
from backcheck.evidence.suspects import RULE, Suspects, cell_table
from backcheck.links.orphans import REPEATED_KEY
from backcheck.table import fingerprints
from backcheck.table.formats.delimited import Delimited
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.columns import Column, ignored_names
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.sampling import detached
from backcheck.table.sources.source import Source
from backcheck.verdicts.rows import Rows
from backcheck.workflows.settling import in_notation, without_shifts_of_damage

_KEPT = [
    "row",
    "column",
    "kind",
    "cause",
    "reason",
    "expected",
    "probability",
    "proposal",
    "is_choice",
]


class Doubted(NamedTuple):
    """A table's suspect cells, and the rows that hold them."""

    cells: pl.DataFrame
    rows: pl.Series  # ascending
    written: pl.DataFrame


def entries_of(found: Sequence[Suspects]) -> pl.DataFrame:
    """A line for each cell. It `is_stated` where nothing that was learned plays a part."""
    are_stated = [one.is_stated and (one.probability == 1 or one.kind == RULE) for one in found]
    counts = [1 if one.rows is None else len(one.rows) for one in found]
    stated = pl.Series("is_stated", np.repeat(np.array(are_stated, np.bool_), counts))
    return cell_table(found).select(_KEPT).with_columns(stated)


def without(entries: pl.DataFrame, skips: Collection[tuple[str | None, str]]) -> pl.DataFrame:
    """Each of `skips` is a column, or None for any, and a kind."""
    for column, kind in skips:
        is_there = pl.lit(True) if column is None else pl.col("column").eq_missing(column)
        entries = entries.filter(~(is_there & (pl.col("kind") == kind)))
    return entries


def settled(entries: pl.DataFrame) -> pl.DataFrame:
    """Each cell once, under the strongest of what is said of it."""
    cell = [
        "row",
        "column",
        pl.when(pl.col("column").is_null() | pl.col("row").is_null()).then("cause"),
    ]
    # A rule knows that a cell is wrong, and a check may know what it should be.
    offered = pl.when("is_stated").then(pl.col("proposal").drop_nulls().first().over(cell))
    ranked = without_shifts_of_damage(entries).sort(
        severity() == "error",
        "is_stated",
        pl.col("probability").fill_null(0),
        descending=True,
        maintain_order=True,
    )
    ranked = ranked.with_columns(proposal=pl.coalesce("proposal", offered))
    # A row that was pasted twice repeats its key too, which is no second mistake.
    is_copy, is_key = pl.col("cause") == REPEATED, pl.col("kind") == REPEATED_KEY
    is_error = severity() == "error"
    is_told = is_key & (is_copy & is_error).any().over("row")
    ranked = ranked.filter(~is_told, ~(is_copy & ~is_error & (is_key & is_error).any().over("row")))
    return ranked.filter(pl.struct(cell).is_first_distinct())


def doubted_in(
    batches: Iterable[Batch], entries: pl.DataFrame, source: Source, columns: Sequence[Column]
) -> Doubted:
    rows = entries["row"].drop_nulls().unique().sort()
    parts, places, wanted = [], [], rows.to_numpy()
    for first, batch in with_first_rows(batches):
        at = wanted[slice(*wanted.searchsorted([first, first + len(batch)]))] - first
        parts.append(detached(batch.columns.take(at)))
        places.append(
            pl.DataFrame({"row": at + first, "line": batch.lines[at].cast(pl.Int64)}).with_columns(
                part=pl.lit(batch.file)
            )
        )
    written, ignored = pl.concat(parts), ignored_names(columns)
    shown = written[:, [name not in ignored for name in written.columns]]
    is_hidden = pl.col("column").is_in(list(ignored)).fill_null(False)
    entries = entries.filter(~is_hidden | (pl.col("kind") == RULE))
    of_rows = entries.drop_nulls("row").join(pl.concat(places), "row", maintain_order="left")
    at = rows.search_sorted(of_rows["row"])
    key = [
        pl.lit(texts_of(written.get_column(name).alias(""))[at])
        for name in source.key
        if name not in ignored
    ]
    of_rows = of_rows.with_columns(
        pl.when(~is_hidden).then(Rows(rows, written, of_rows).values(of_rows)).alias("value"),
        fingerprints.of_cells(shown, at, of_rows["column"])
        if shown.width
        else pl.lit(None, pl.String).alias("fingerprint"),
        id=pl.concat_str(key, separator=", ") if key else pl.lit(None, pl.String),
    )
    cells = pl.concat(
        [entries.filter(pl.col("row").is_null()), _placed(of_rows, source)], how="diagonal"
    )
    cells = with_severity(in_notation(cells, columns))
    return Doubted(cells.sort("row", "place", maintain_order=True), rows, written)


def _placed(cells: pl.DataFrame, source: Source) -> pl.DataFrame:
    """With the line on which the cell itself starts, and the character there, counted from 1."""
    known = {name: at for at, name in enumerate(source.names)}
    fields = [known.get(name, 0) for name in cells["column"]]
    lines, characters = cells["line"].to_list(), [None] * len(cells)
    reader = source.reader
    if isinstance(reader, Delimited) and len(source.files) == 1 and lines:
        lines, characters = map(
            list, zip(*reader.positions(list(zip(lines, fields, strict=True))), strict=True)
        )
    named = {"line": lines, "character": characters, "place": fields}
    return cells.with_columns(pl.Series(name, own, pl.Int64) for name, own in named.items())
