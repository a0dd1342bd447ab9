"""DuckDB, through its own library."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats.streams import Spool
from backcheck.table.sources.databases.base import ONE_STATEMENT, KeyPart, Table
from backcheck.table.sources.databases.casts import Casts
from backcheck.table.sources.databases.cursors import of_relation
from backcheck.table.sources.extras import need

_TABLES = """
select table_schema, table_name, table_schema = current_schema(), table_type = 'VIEW'
from information_schema.tables where table_catalog = current_database()
"""
_KEYS = """
select schema_name, table_name, constraint_column_names from duckdb_constraints()
where constraint_type = 'PRIMARY KEY' and database_name = current_database()
"""
_KEY_PARTS = """
select schema_name, table_name, constraint_index, unnest(constraint_column_names),
       schema_name, referenced_table, unnest(referenced_column_names)
from duckdb_constraints()
where constraint_type = 'FOREIGN KEY' and database_name = current_database()
"""


class DuckDB:
    dialect = "duckdb"

    def __init__(self, connection: Any) -> None:
        need("duckdb")
        self._connection = connection

    def tables(self) -> list[Table]:
        return [Table(*row) for row in self._connection.sql(_TABLES).fetchall()]

    def primary_key(self, table: Table) -> list[str]:
        keys = {(schema, name): key for schema, name, key in self._connection.sql(_KEYS).fetchall()}
        return keys.get((table.schema, table.name), [])

    def key_parts(self) -> list[KeyPart]:
        return self._connection.sql(_KEY_PARTS).fetchall()

    def frames(self, query: str) -> Generator[pl.DataFrame]:
        _check_one_statement(query)
        described = self._connection.sql(f"select * from ({query})")
        casts = Casts(described.columns, [kind.id for kind in described.types])
        yield from map(casts.restored, of_relation(self._connection.sql(casts.around(query))))

    def interrupt(self) -> None:
        self._connection.interrupt()


@contextmanager
def opened(path: Path) -> Iterator[DuckDB]:
    spill = Spool()  # or a large sort would write beside the user's file
    settings = {"temp_directory": str(spill.path), "autoinstall_known_extensions": False}
    with need("duckdb").connect(str(path), read_only=True, config=settings) as connection:
        connection.execute("set enable_progress_bar = false")
        # Or a SELECT could turn on logging or profiling, to a file of its choice.
        connection.execute("set lock_configuration = true")
        yield DuckDB(connection)


def _check_one_statement(query: str) -> None:
    """By DuckDB's own reading, since it runs all that it is given and COPY is not read-only."""
    text = query.encode()
    if any(text[start : start + 1] == b";" for start, _ in need("duckdb").tokenize(query)):
        raise InputError(ONE_STATEMENT)
