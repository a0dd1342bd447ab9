import sqlite3
from contextlib import closing
from types import SimpleNamespace

import duckdb
import pytest


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.server)])
def database(request, tmp_path):
    """An empty database: its `kind`, its `place`, and `run`, which gives a statement's rows."""
    kind = request.param
    if kind == "postgres":
        server = request.getfixturevalue("postgres")

    def run(*statements):
        if kind == "postgres":
            cursor = [server.connection.execute(statement) for statement in statements][-1]
            return cursor.description and cursor.fetchall()
        own = (
            sqlite3.connect(path, isolation_level=None)
            if kind == "sqlite"
            else duckdb.connect(path)
        )
        with closing(own):
            return [own.execute(statement).fetchall() for statement in statements][-1]

    path = tmp_path / "my shop #1 100%.db"
    return SimpleNamespace(kind=kind, place=server.url if kind == "postgres" else path, run=run)
