"""Drift by the yardstick of earlier batches, in place of a fixed tolerance."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.engines.choice import open_engine
from backcheck.errors import InputError
from backcheck.feeds.faults import Diagnosis, Fault
from backcheck.feeds.findings import caveat
from backcheck.feeds.yardstick import LEAST_BATCHES
from backcheck.store.summaries import holds_summaries, read_summaries
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import is_path
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.sampling import sample_size
from backcheck.workflows.feed.earlier import MEASURED_ROWS, earlier_batches, summaries_of


def faults_since(
    earlier: Any, table: Any, schema: Schema, ignored: Sequence[str], reading: ReadOptions
) -> tuple[dict[str, Fault], list[str]]:
    """By column, those that are errors; and a notice if the batches are few."""
    engine = open_engine(table, reading, None, schema)
    rows, total = engine.sample(sample_size(MEASURED_ROWS, len(engine.source.names)), 0)
    rows = schema.with_names(rows)
    columns = [one for one in schema.columns if one.kind != "ignored" and one.name not in ignored]
    if is_path(earlier) and holds_summaries(Path(earlier)):
        past = read_summaries(earlier).under_names(schema.names)
        past = past.without({one.name for one in past.columns} - {one.name for one in columns})
    else:
        of_files = replace(reading, from_table=None, query=None)
        sequel = earlier_batches(
            open_engine(earlier, of_files, None, schema), schema, rows, None, None
        )
        past = summaries_of(sequel, columns, lambda _: {})
    if len(past.batches) < LEAST_BATCHES:
        raise InputError(
            f"it takes {LEAST_BATCHES} earlier batches, and there are {len(past.batches)}; give a "
            "folder with a file for each, a table of earlier times, or a file of summaries"
        )
    diagnosis = Diagnosis(past, past.summary(past.read(rows), "", total), rows)
    faults = {one.column: one for one in diagnosis.faults() if one.column and one.excess >= 1}
    return faults, list(filter(None, [caveat(diagnosis)]))


def by_faults(
    columns: pl.DataFrame, owners: Sequence[str], faults: dict[str, Fault]
) -> tuple[pl.DataFrame, list[int | None]]:
    """The rows of `columns` under this verdict, and where each was. `owners` are their columns."""
    places: dict[str, int] = {}
    for at, name in enumerate(owners):
        places.setdefault(name, at)
    rows, was = [], list[int | None]()
    for name, fault in faults.items():
        own = columns.row(places[name], named=True) if name in places else {"kind": "text"}
        rows.append(
            own | {"column": name, "drifted": True, "limit": None, "change": fault.said.reason}
        )
        was.append(places.get(name))
    for at, own in enumerate(columns.to_dicts()):
        if at not in was:
            rows.append(own | {"drifted": False, "limit": None})
            was.append(at)
    return pl.DataFrame(rows, columns.schema), was
