import os
import warnings

import polars as pl
import pytest

from backcheck.engines.choice import open_engine
from backcheck.table.copies.original import Original
from backcheck.table.formats.options import ReadOptions
from backcheck.workflows.fix.changes import Plan


def pytest_generate_tests(metafunc):
    """FIX_SEEDS=1000 draws far more examples."""
    if "seeds" in metafunc.fixturenames:
        metafunc.parametrize("seeds", [range(int(os.environ.get("FIX_SEEDS", 12)))], ids=["drawn"])


def as_changes(changes):
    schema = {"row": pl.Int64, "column": pl.String, "new": pl.String}
    return pl.DataFrame(changes, schema, orient="row").with_columns(why=pl.lit("drawn"))


@pytest.fixture
def copied():
    """Copies a file with (row, column, new) changes and no scan. With no column, the row goes.

    It gives the log's rows, columns, olds and news, and why each other change was left.
    """

    def copy(path, out, changes, verbatim=False, **reading):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            engine = open_engine(path, ReadOptions(**reading))
            original = Original.of(engine.source, out)
            plan = Plan.of(engine, as_changes(changes), original.has_types)
            with out.open("wb") as file:
                plan = plan.without(original.copy(plan.edits(), file, out, verbatim))
        left = {
            (row, column): why for row, column, why in plan.left["row", "column", "left"].rows()
        }
        return plan.made["row", "column", "old", "new"].rows(), left

    return copy


@pytest.fixture
def undone():
    """Rows of texts with a log undone, as the manual describes it."""

    def undo(rows, log):
        rows = [dict(row) for row in rows]
        for row, column, _, _ in log:
            if column is None:
                rows.insert(row, {})
        for row, column, old, new in log:
            if column is not None:
                assert rows[row].get(column) == new
                rows[row][column] = old
        return rows

    return undo
