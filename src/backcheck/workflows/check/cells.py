"""From what was found of a table to its suspect cells, with their values and places."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.rows.repeated_row import REPEATED
from backcheck.engines.base import BATCHES_AT_ONCE
from backcheck.evidence.decision import severity, with_severity
from backcheck.evidence.suspects import RULE, Suspects, cell_table
from backcheck.kernels.threads import in_order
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
    rows, ignored = entries["row"].drop_nulls().unique().sort(), ignored_names(columns)
    entries = entries.filter(~_is_among(ignored) | (pl.col("kind") == RULE))
    of_rows = entries.drop_nulls("row").sort("row", maintain_order=True)
    key = [name for name in source.key if name not in ignored]
    work = partial(_described, entries=of_rows, rows=rows, key=key, ignored=ignored)
    parts = list(in_order(work, with_first_rows(batches), BATCHES_AT_ONCE))
    placed = _placed(pl.concat(cells for cells, _ in parts), source)
    cells = pl.concat([entries.filter(pl.col("row").is_null()), placed], how="diagonal")
    cells = with_severity(in_notation(cells, columns))
    written = pl.concat(own for _, own in parts)
    return Doubted(cells.sort("row", "place", maintain_order=True), rows, written)


def _described(
    placed: tuple[int, Batch],
    entries: pl.DataFrame,
    rows: pl.Series,
    key: Sequence[str],
    ignored: Collection[str],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A batch's entries with their lines, values and names, and its rows among the doubted."""
    first, batch = placed
    ends = pl.Series([first, first + len(batch)])
    rows = rows[slice(*rows.search_sorted(ends))]
    entries = entries[slice(*entries["row"].search_sorted(ends))]
    written = detached(batch.columns.take(rows.to_numpy() - first))
    shown = written[:, [name not in ignored for name in written.columns]]
    at, nothing = rows.search_sorted(entries["row"]), pl.lit(None, pl.String)
    ids = [pl.lit(texts_of(written.get_column(name).alias(""))[at]) for name in key]
    described = entries.with_columns(
        line=batch.lines[entries["row"] - first].cast(pl.Int64),
        part=pl.lit(batch.file),
        value=pl.when(~_is_among(ignored)).then(Rows(rows, written, entries).values(entries)),
        fingerprint=fingerprints.of_cells(shown, at, entries["column"]) if shown.width else nothing,
        id=pl.concat_str(ids, separator=", ") if ids else nothing,
    )
    return described, written


def _is_among(columns: Collection[str]) -> pl.Expr:
    return pl.col("column").is_in(list(columns)).fill_null(False)


def _placed(cells: pl.DataFrame, source: Source) -> pl.DataFrame:
    """With the line on which the cell itself starts, and the character there, counted from 1."""
    known = {name: at for at, name in enumerate(source.names)}
    fields = pl.Series([known.get(name, 0) for name in cells["column"]], dtype=pl.Int64)
    placed = cells.with_columns(character=pl.lit(None, pl.Int64), place=fields)
    if not isinstance(reader := source.reader, Delimited) or source.files[1:] or not len(cells):
        return placed
    found = np.fromiter(reader.positions(zip(cells["line"], fields, strict=True)), (np.int64, 2))
    return placed.with_columns(line=found[:, 0], character=found[:, 1])
