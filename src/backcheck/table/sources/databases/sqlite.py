"""SQLite, through Python's own driver."""

import secrets
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.table.parse.values import texts_of
from backcheck.table.sources.databases.base import KeyPart, Table
from backcheck.table.sources.databases.cursors import of_rows

_TABLES = r"""
select name, type = 'view' or exists (
    select 1 from main.sqlite_master v  -- whose index is kept in tables that are named after it
    where v.sql like 'create virtual table%' and substr(t.name, 1, length(v.name)) = v.name
    and substr(t.name, length(v.name) + 1) in (
        '_data', '_idx', '_content', '_docsize', '_config', '_segments', '_segdir', '_stat',
        '_node', '_parent', '_rowid'
    )
) from main.sqlite_master t
where type in ('table', 'view') and name not like 'sqlite\_%' escape '\'
"""
_KEY_PARTS = """
select 'main', t.name, k.id, k."from", 'main', k."table", k."to"
from main.sqlite_master t, pragma_foreign_key_list(t.name, 'main') k
where t.type = 'table' order by t.name, k.id, k.seq
"""
_TRUTHS = {"0": "false", "1": "true"}


class Sqlite:
    dialect = "sqlite"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def tables(self) -> list[Table]:
        return [Table("main", name, True, is_derived) for name, is_derived in self._run(_TABLES)]

    def primary_key(self, table: Table) -> list[str]:
        query = "select name from pragma_table_info(?, 'main') where pk order by pk"
        return [name for (name,) in self._run(query, table.name)]

    def key_parts(self) -> list[KeyPart]:
        return list(self._run(_KEY_PARTS))

    def frames(self, query: str) -> Generator[pl.DataFrame]:
        declared = self._declared_types(query)
        with self._query_only(True), closing(self._run(query)) as cursor:
            for frame in of_rows(cursor, [column[0] for column in cursor.description]):
                pairs = zip(frame, declared, strict=True)
                yield frame.with_columns(_booleans(c) for c, kind in pairs if "BOOL" in kind)

    def interrupt(self) -> None:
        self._connection.interrupt()

    def _declared_types(self, query: str) -> list[str]:
        """The driver does not tell them, but a view does. It lives in memory, not in the file."""
        view = f"backcheck_{secrets.token_hex(4)}"
        with self._query_only(False):
            self._run(f"create temporary view {view} as {query}")
            try:
                found = self._run("select upper(type) from pragma_table_info(?, 'temp')", view)
                return [kind for (kind,) in found]
            finally:
                self._run(f"drop view temp.{view}")

    @contextmanager
    def _query_only(self, wanted: bool) -> Iterator[None]:
        """Even a SELECT can write, through a function or through pragma_optimize."""
        ((before,),) = self._run("pragma query_only")
        self._run(f"pragma query_only = {wanted:d}")
        try:
            yield
        finally:
            self._run(f"pragma query_only = {before:d}")

    def _run(self, query: str, *values: Any) -> sqlite3.Cursor:
        cursor = self._connection.cursor()
        cursor.row_factory = None
        return cursor.execute(query, values)


@contextmanager
def opened(path: Path) -> Iterator[Sqlite]:
    address = f"{path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as connection:
        # Read-only holds for this file alone. ATTACH and VACUUM INTO would open another.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.text_factory = lambda text: text.decode(errors="backslashreplace")
        yield Sqlite(connection)


def _booleans(cells: pl.Series) -> pl.Series:
    """SQLite keeps them as 0 and 1, and lets any other value in beside them."""
    texts = texts_of(cells).replace(_TRUTHS)
    return texts == "true" if texts.drop_nulls().is_in([*_TRUTHS.values()]).all() else texts
