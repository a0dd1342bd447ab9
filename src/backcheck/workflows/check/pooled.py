"""Spellings judged over all the files of one header, since a small file has too few to go by."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from backcheck.checks.learned import Checks
from backcheck.checks.text.misspelt import Misspelt
from backcheck.checks.text.variant import Variant
from backcheck.evidence.decision import is_error
from backcheck.links.tables import Placed, Tables
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.sampling import FIT_ROWS

_MOST_LEVELS = 0.1  # of the rows; with more, the files hold different things
_SLIPS = 2  # rows of one file; more are that file's own way of writing


def find_among_siblings(tables: Tables) -> Iterator[Placed]:
    for name, siblings in tables.siblings.items():
        stack = _smallest(tables, siblings) if name == siblings[0] else []
        if columns := _categories(tables, stack) if stack[1:] else []:
            frame = pl.DataFrame(dict(zip(columns, tables.texts(stack, columns), strict=True)))
            schema = Schema.infer(
                frame, kinds=dict.fromkeys(columns, "category"), say=lambda _: None
            )
            table = schema.encode(frame)
            for one in filter(
                is_error, Checks.of_rows_alone(table, [Variant, Misspelt]).suspects(table)
            ):
                said = one.reason() if callable(one.reason) else one.reason
                one.reason = f"{said}, over the {len(stack):,} files of this header"
                placed = list(tables.placed(stack, one))
                if all(len(np.asarray(own.suspects.rows)) <= _SLIPS for own in placed):
                    yield from placed


def _smallest(tables: Tables, siblings: Sequence[str]) -> list[str]:
    """As many as would be learned from if they were one table."""
    names = sorted(siblings, key=lambda name: (tables.profiles[name].rows, name))
    rows = np.cumsum([tables.profiles[name].rows for name in names])
    return [name for name, own in zip(names, rows, strict=True) if 0 < own <= FIT_ROWS]


def _categories(tables: Tables, stack: Sequence[str]) -> list[str]:
    profiles = [tables.profiles[name] for name in stack]
    rows = sum(one.rows for one in profiles)
    return [
        name
        for name in profiles[0].columns
        if all(
            own.column.kind == "category" or not own.filled
            for own in (one.columns[name] for one in profiles)
        )
        and 0
        < len(np.unique(np.concatenate([one.columns[name].codes for one in profiles])))
        <= _MOST_LEVELS * rows
    ]
