import datetime as dt
import warnings
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from backcheck.table.formats import base
from backcheck.table.formats.options import ReadOptions
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import open_table


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read():
    """Read a table as a scan would, or by a given schema, and gather all that was said."""

    def read(table, schema=None, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            source = open_table(table, ReadOptions(**options), schema)
            batches = list(source.batches(7))
            schema = schema or Schema.infer(source.whole(), notation=source.notation)
            cells = schema.encode(pl.concat(batch.table for batch in batches))
        return SimpleNamespace(
            schema=schema,
            frame=pl.concat(batch.written for batch in batches),
            lines=[line for batch in batches for line in batch.lines],
            values={f.name: cells.values[:, place] for place, f in enumerate(cells.features)},
            cells=cells,
            said="\n".join(str(warning.message) for warning in caught),
        )

    return read


@pytest.fixture
def assert_same():
    def assert_same(one, other):
        np.testing.assert_array_equal(one.values, other.values)
        np.testing.assert_array_equal(one.states, other.states)

    return assert_same


@pytest.fixture
def small_blocks(monkeypatch):
    """Make small files span many blocks and pieces."""
    monkeypatch.setattr(base, "BLOCK_BYTES", 64)
    monkeypatch.setattr(base, "BLOCK_CELLS", 32)
    monkeypatch.setattr(base, "BLOCKS_PER_PIECE", 3)


@pytest.fixture(scope="session")
def sales():
    random = np.random.default_rng(0)
    minutes = random.integers(0, 200 * 24 * 60, 60)
    return pl.DataFrame(
        {
            "when": [dt.datetime(2026, 1, 1) + dt.timedelta(minutes=int(m)) for m in minutes],
            "city": random.choice(["Zürich", "Köln", "Nîmes"], 60),
            "zip": random.choice(["02134", "10001", "90210"], 60),
            "amount": random.uniform(-500, 9000, 60).round(2),
            "rate": random.choice([1.313, 2.125, 4.855], 60),
            "units": random.integers(900, 3000, 60),
            "paid": random.random(60) < 0.7,
            "tip": [None if draw < 0.2 else 1.5 for draw in random.random(60)],
        }
    )
