"""The rows that an evaluation runs on, with their labels kept apart."""

from typing import Any, NamedTuple

import polars as pl

from backcheck.errors import InputError, warn
from backcheck.table.names import check_known
from backcheck.table.sampling import Sample
from backcheck.table.schema import Schema
from backcheck.table.text import listed
from backcheck.workflows.learning import read_schema, take_sample
from backcheck.workflows.passes import Passes


class Labelled(NamedTuple):
    rows: pl.DataFrame
    schema: Schema  # of `rows`
    apart: list[pl.Series]


def read_labelled(passes: Passes, model: Any, apart: list[str], most_rows: int) -> Labelled:
    """`model` gives the seed and says how to read the columns. It never sees those `apart`."""
    check_known(apart, passes.source.names)
    if set(apart) == set(passes.source.names):
        raise InputError(f"the table has no column but {listed(apart)}")
    frame, total = take_sample(passes, most_rows, model.random_state)
    if total > len(frame):
        warn(f"evaluating on a sample of {len(frame):,} of the {total:,} rows")
    rows = frame[:, [name not in apart for name in frame.columns]]
    kinds = {name: kind for name, kind in (model.kinds or {}).items() if name not in apart}
    ignore = [name for name in model.ignore if name not in apart]
    schema = read_schema(passes, Sample(rows, len(rows)), kinds, ignore, named=True)
    return Labelled(rows, schema, [frame[name] for name in apart])
