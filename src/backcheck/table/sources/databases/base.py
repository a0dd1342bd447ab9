"""What every database offers, and choosing the rows to read from it."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from typing import NamedTuple, Protocol

import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.addresses import said_by
from backcheck.table.sources.databases.snapshot import Snapshot
from backcheck.table.text import listed, quoted

ONE_STATEMENT = "the query must be one statement"
_PREAMBLE = re.compile(r"^([A-Z_]+: )?(\[libpq\] )?((Failed to|Execution error) [^:]*: )?")
_TABLES_NAMED = 30  # a few lines


class Table(NamedTuple):
    schema: str
    name: str
    is_visible: bool  # whether its name alone means this table
    is_derived: bool  # a view, or a partition of another table
    is_permitted: bool = True

    @property
    def label(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"


class ForeignKey(NamedTuple):
    table: Table
    columns: Sequence[str]
    target: Table
    target_columns: Sequence[str]


# A column of a foreign key: schema and table, a name for the key, column; and the same of what
# it refers to, with no column if that is the primary key.
KeyPart = tuple[str, str, object, str, str, str, str | None]


class Contents(NamedTuple):
    tables: dict[Table, Snapshot | InputError]
    foreign_keys: list[ForeignKey]


class Database(Protocol):
    dialect: str  # as sqlglot names it

    def tables(self) -> list[Table]: ...

    def primary_key(self, table: Table) -> list[str]: ...

    def key_parts(self) -> list[KeyPart]:
        """Of every foreign key, each in the order of its columns."""

    def frames(self, query: str) -> Generator[pl.DataFrame]:
        """It runs as a subquery or a view, which nothing but a SELECT can be."""

    def interrupt(self) -> None:
        """Stop the statement that another thread is running."""


def read(database: Database, options: ReadOptions) -> Snapshot:
    """One statement gives every row, so they are all from one moment."""
    if options.query is not None:
        query = one_statement(options.query, database.dialect)
        return _snapshot(database, query, "the query")
    return _read_table(database, _chosen(database.tables(), options.from_table))


def read_all(database: Database, is_wanted: Callable[[Table], bool]) -> Contents:
    """The stored tables. One that cannot be read stands as its error."""
    every, tables = database.tables(), dict[Table, Snapshot | InputError]()
    for table in sorted(every, key=lambda table: (not table.is_visible, table.label)):
        if not table.is_derived and is_wanted(table):
            try:
                with in_one_line():
                    if not table.is_permitted:
                        raise InputError("this user may not read it")
                    tables[table] = _read_table(database, table)
            except InputError as error:
                tables[table] = error
    return Contents(tables, list(_foreign_keys(database, every)))


@contextmanager
def in_one_line() -> Iterator[None]:
    """Drivers share no class of error, and their later lines repeat our SQL."""
    try:
        yield
    except (InputError, MemoryError, pl.exceptions.PolarsError):
        raise
    except Exception as error:
        said = re.sub(r"\b(ERROR|FATAL):  ", "", _PREAMBLE.sub("", said_by(error)))
        raise InputError(said) from None


def _foreign_keys(database: Database, tables: Sequence[Table]) -> Iterator[ForeignKey]:
    # SQLite and DuckDB keep a target's name as it was typed, in any case.
    named = {(one.schema, spelt(one.name)): one for spelt in (str.casefold, str) for one in tables}
    for (schema, name, _), own in groupby(database.key_parts(), lambda part: part[:3]):
        _, _, _, columns, schemas, targets, theirs = zip(*own, strict=True)
        target = named.get((schemas[0], targets[0]), named.get((schemas[0], targets[0].casefold())))
        if target and (schema, name) in named:
            key = database.primary_key(target) if None in theirs else theirs
            if len(key) == len(columns):
                yield ForeignKey(named[schema, name], columns, target, key)


def _read_table(database: Database, table: Table) -> Snapshot:
    key = database.primary_key(table)
    # Verdicts name rows by their place, which must be the same in the next run.
    order = f" order by {', '.join(map(identifier, key))}" if key else ""
    return _snapshot(database, f"select * from {table.sql}{order}", table.label, key)


def _snapshot(database: Database, query: str, label: str, key: Sequence[str] = ()) -> Snapshot:
    with closing(database.frames(query)) as frames:  # so that a failure too restores a connection
        return Snapshot(frames, label, key)


def identifier(name: str) -> str:
    """
    >>> print(identifier('my "best" orders'))
    "my ""best"" orders"
    """
    return '"' + name.replace('"', '""') + '"'


def one_statement(query: str, dialect: str) -> str:
    """The query without a last semicolon or comment, ready to stand in brackets."""
    import sqlglot  # slow to import

    try:
        # To sqlglot {# opens a template's comment, which no database takes it for.
        tokens = sqlglot.tokenize(query.replace("{#", "{ "), read=dialect)
    except sqlglot.errors.TokenError as error:
        raise InputError(f"the query cannot be read: {said_by(error.__cause__ or error)}") from None
    kinds = sqlglot.TokenType
    while tokens and tokens[-1].token_type == kinds.SEMICOLON:
        tokens.pop()
    openings = kinds.SELECT, kinds.WITH, kinds.VALUES, kinds.TABLE, kinds.FROM, kinds.L_PAREN
    if not tokens or tokens[0].token_type not in (*openings, kinds.PIVOT, kinds.UNPIVOT):
        raise InputError("the query must be a SELECT, since backcheck only reads")
    if any(token.token_type == kinds.SEMICOLON for token in tokens):
        raise InputError(ONE_STATEMENT)
    return query[: tokens[-1].end + 1]


def _chosen(tables: Sequence[Table], wanted: str | None) -> Table:
    tables = sorted(tables, key=lambda table: (not table.is_visible, table.label))
    labels = listed([table.label for table in tables], _TABLES_NAMED) or "none"
    if wanted is None:
        stored = [table for table in tables if not table.is_derived] or tables
        if len(stored) == 1:
            return stored[0]
        if not stored:
            raise InputError("it has no tables")
        raise InputError(f"choose a table with --table (from_table in Python); it has {labels}")
    for spelt in (str, str.casefold):
        for name_of in (lambda t: t.label, lambda t: f"{t.schema}.{t.name}"):
            found = [table for table in tables if spelt(name_of(table)) == spelt(wanted)]
            if len(found) == 1:
                return found[0]
    raise InputError(f"it has no table {quoted(wanted)}; it has {labels}")
