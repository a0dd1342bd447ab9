"""The rows that are learned from, and their schema, in which every level is counted."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import replace

from backcheck.engines.base import Engine
from backcheck.errors import InputError
from backcheck.table.index import Index
from backcheck.table.names import check_known
from backcheck.table.schema.counts import Counts
from backcheck.table.schema.kinds import guess_kind
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import sample_size
from backcheck.table.text import listed
from backcheck.workflows.outputs import OUR_COLUMNS


class TrainingRows(NamedTuple):
    schema: Schema  # its `rows` are those of the whole table
    rows: pl.DataFrame
    apart: list[pl.Series]


def training_rows(
    engine: Engine, model: Any, most_rows: int, apart: Sequence[str] = ()
) -> TrainingRows:
    """`model` gives the seed and says how to read the columns. It never sees those `apart`."""
    source = engine.source
    check_known(apart, source.names)
    if set(apart) == set(source.names):
        raise InputError(f"the table has no column but {listed(list(apart))}")
    sample, total = engine.sample(sample_size(most_rows, len(source.names)), model.random_state)
    rows = sample[:, [name not in apart for name in sample.columns]]
    kinds = {name: kind for name, kind in (model.kinds or {}).items() if name not in apart}
    ignore = [name for name in model.ignore if name not in apart]
    serial = [name for name in _serial(source.key, rows, total) if name not in (*kinds, *ignore)]
    index = [name for name in _numbering(source.index, rows) if name not in (*kinds, *ignore)]
    kinds |= dict.fromkeys(serial, "identifier") | dict.fromkeys(index, "ignored")
    if earlier := [name for name in rows.columns if name in OUR_COLUMNS - {*ignore, *kinds}]:
        source.notify([f"{listed(earlier)} came from an earlier run, and are not judged"])
    schema = Schema.infer(
        rows,
        kinds=kinds,
        ignore=ignore + earlier,
        notation=source.notation,
        total=total,
        say=lambda notice: source.notify([notice]),
    )
    # A later table may still have the columns set apart, so even x0 and x1 must match by name.
    schema = replace(schema, named=schema.named or bool(apart))
    notes = dict.fromkeys(serial, "the primary key") | dict.fromkeys(index, "the index")
    noted = (replace(c, note=notes.get(c.name, c.note)) for c in schema.columns)
    schema = replace(schema, columns=tuple(noted))
    if total > len(rows) and any(feature.is_coded for feature in schema.features):
        counts = engine.each("Counting", _count, held := engine.hold(schema))
        (schema,) = engine.fetch([engine.once(Schema.with_counts, held, counts)])
    return TrainingRows(schema.scaled_to(total), rows, [sample[name] for name in apart])


def _serial(key: Sequence[str], rows: pl.DataFrame, total: int) -> list[str]:
    """A primary key that only names its row. A date says more, as do the parts of a long key."""
    if len(key) != 1 or key[0] not in rows.columns:
        return []
    return [name for name in key if guess_kind(rows[name], total)[0] in ("number", "category")]


def _numbering(index: Index | None, rows: pl.DataFrame) -> list[str]:
    """A saved index that is one column of whole numbers, which measure nothing."""
    names = index.columns if index and len(index.columns) == 1 else ()
    return [name for name in names if name in rows.columns and rows[name].dtype.is_integer()]


def _count(batches: Iterable[Batch], schema: Schema) -> Counts:
    return schema.count(batch.for_model for batch in batches)
