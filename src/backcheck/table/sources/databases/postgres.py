"""PostgreSQL, through ADBC, or through a caller's connection from any driver."""

import os
import re
import zoneinfo
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import polars as pl

from backcheck.errors import InputError
from backcheck.table.sources.databases.base import KeyPart, Table
from backcheck.table.sources.databases.casts import Casts, aliased, aliases
from backcheck.table.sources.databases.cursors import column_names, of_cursor
from backcheck.table.sources.extras import need
from backcheck.table.sources.secrets import names_secret

CONNECT_SECONDS = 30  # time for a sleeping server to wake; libpq alone would wait for ever
_TABLES = """
select n.nspname::text, c.relname::text, pg_table_is_visible(c.oid),
       c.relkind in ('v', 'm') or c.relispartition as is_derived,
       has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select') as is_permitted
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and not pg_is_other_temp_schema(n.oid)
  and n.nspname not in ('pg_catalog', 'information_schema')
"""
_KEYS = """
select n.nspname::text, c.relname::text, a.attname::text
from pg_constraint k join pg_class c on c.oid = k.conrelid
  join pg_namespace n on n.oid = c.relnamespace
  join pg_attribute a on a.attrelid = c.oid and a.attnum = any(k.conkey)
where k.contype = 'p' order by array_position(k.conkey, a.attnum)
"""
_KEY_PARTS = """
select n.nspname::text as own_schema, c.relname::text as own_table, k.conname::text,
       a.attname::text as own_column, tn.nspname::text, tc.relname::text, ta.attname::text
from pg_constraint k cross join unnest(k.conkey, k.confkey) with ordinality as p(own, theirs, place)
  join pg_class c on c.oid = k.conrelid join pg_namespace n on n.oid = c.relnamespace
  join pg_class tc on tc.oid = k.confrelid join pg_namespace tn on tn.oid = tc.relnamespace
  join pg_attribute a on a.attrelid = c.oid and a.attnum = p.own
  join pg_attribute ta on ta.attrelid = tc.oid and ta.attnum = p.theirs
where k.contype = 'f' and k.conparentid = 0 order by k.oid, p.place
"""
_SESSION = [
    "set transaction isolation level repeatable read, read only",
    "set local client_encoding = 'UTF8'",
    "set local datestyle = 'ISO'",
    "set local synchronize_seqscans = off",  # or a large table may start at any row
]
_UNCLEAR = "the address is not clear; in a password, write / ? & [ ] as %2F %3F %26 %5B %5D"
_MISPLACED = "the address is not clear; a password goes before the @ and the host, or after a ?"
_HOSTS = re.compile(r"(?:(?:\[[^\]]*\]|[^:,;&=\s\[]*+)(?::\d*)?(?:,|$))+")


class Postgres:
    dialect = "postgres"

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def tables(self) -> list[Table]:
        return [Table(*row) for row in self._rows(_TABLES)]

    def primary_key(self, table: Table) -> list[str]:
        return [column for *of, column in self._rows(_KEYS) if of == [table.schema, table.name]]

    def key_parts(self) -> list[KeyPart]:
        return self._rows(_KEY_PARTS)

    def frames(self, query: str) -> Generator[pl.DataFrame]:
        casts, zone = self._casts(query), self._zone()
        with self._run(casts.around(query)) as cursor:
            for frame in of_cursor(cursor):
                yield casts.restored(frame, zone)

    def interrupt(self) -> None:
        self._connection.adbc_cancel()

    def _casts(self, query: str) -> Casts:
        empty = f"select * from ({query}) as given limit 0"
        with self._run(empty) as cursor:
            names = column_names([column[0] for column in cursor.description or ()])
            cursor.fetchall()
        # The `case` turns a domain into the type beneath it, and the join supplies a row.
        types = (
            f"pg_typeof(case when true then {c} end)::text as {c}" for c in aliases(len(names))
        )
        joined = f"(select 1) as one left join {aliased(empty, len(names))} on true"
        return Casts(names, self._rows(f"select {', '.join(types)} from {joined}")[0])

    def _zone(self) -> str:
        """The one in which psql shows times, since hours and weekdays are judged."""
        ((zone,),) = self._rows("select current_setting('timezone')")
        return zone if zone in zoneinfo.available_timezones() - {"localtime"} else "UTC"

    def _rows(self, query: str) -> list[tuple]:
        with self._run(query) as cursor:
            rows = cursor.fetchall()
        return [tuple(row.values() if isinstance(row, Mapping) else row) for row in rows]

    @contextmanager
    def _run(self, query: str) -> Iterator[Any]:
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(query)
            yield cursor


@contextmanager
def opened(address: str) -> Iterator[Postgres]:
    need("postgres")
    from adbc_driver_postgresql import dbapi

    address = _escaped(address)
    if "connect_timeout=" not in address and "PGCONNECT_TIMEOUT" not in os.environ:
        address += f"{'&' if '?' in address else '?'}connect_timeout={CONNECT_SECONDS}"
    try:
        connection = dbapi.connect(address)
    except dbapi.Error as error:
        # What libpq takes for an unknown setting, and names, may be the end of a password.
        if "URI query parameter" in str(error) and names_secret(address):
            raise InputError(f"a setting is unknown, or {_UNCLEAR}") from None
        raise
    with closing(connection):
        with connection.cursor() as cursor:
            for setting in _SESSION:
                cursor.execute(setting)
        yield Postgres(connection)


def _escaped(address: str) -> str:
    """libpq repeats the part of an address that it cannot read, which may be of a password.

    >>> _escaped("postgres://shop:p@ss 100%@db/sales?options=-c%20a=b")
    'postgresql://shop:p%40ss%20100%25@db/sales?options=-c%20a%3Db'
    """
    try:
        parts = urlsplit(address.replace("#", "%23"))
    except ValueError:
        raise InputError(_UNCLEAR) from None
    login, at, hosts = parts.netloc.rpartition("@")
    settings = [setting.split("=", 1) for setting in parts.query.split("&") if setting]
    is_cut = "@" in parts.path or (not parts.path and "@" in parts.query)
    if is_cut or "%00" in address or not all(_is_setting(*setting) for setting in settings):
        raise InputError(_UNCLEAR)
    if not _HOSTS.fullmatch(hosts) or names_secret(parts.path.lstrip("/")):
        raise InputError(_MISPLACED)
    login = ":".join(map(_quoted, login.split(":", 1)))
    query = "&".join(f"{name}={_quoted(value)}" for name, value in settings)
    return f"postgresql://{login}{at}{hosts}{parts.path}{'?' * bool(query)}{query}"


def _is_setting(name: str, value: str | None = None) -> bool:
    return value is not None and bool(re.fullmatch("[a-z_]+", name))


def _quoted(text: str) -> str:
    return quote(unquote(text, errors="surrogateescape"), safe="", errors="surrogateescape")
