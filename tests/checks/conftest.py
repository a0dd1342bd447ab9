import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import backcheck as bc


@pytest.fixture(scope="session")
def ledger():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("ledger.py"))))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def errors_in():
    """Scans some columns, and gives the cells that are errors."""

    def scan(columns, **options):
        return bc.scan(pl.DataFrame(columns, strict=False), **options).cells.filter(
            severity="error"
        )

    return scan


@pytest.fixture(scope="session")
def trips():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("trips.py"))))
