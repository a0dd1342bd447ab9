"""Which engine a table runs on. Dask is imported only once it is needed."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from backcheck.engines import progress
from backcheck.engines.base import Engine, is_dask, library_of
from backcheck.engines.local import LocalEngine
from backcheck.table.formats.options import ReadOptions
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import open_table


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
    """A Dask client if a scheduler is named, and otherwise `None`."""
    if scheduler is None:
        return nullcontext()
    from backcheck.engines.dask.connecting import client_of

    return client_of(scheduler)


def open_engine(
    table: Any, options: ReadOptions, client: Any = None, schema: Schema | None = None
) -> Engine:
    progress.begin("Opening")
    if client is None and not is_dask(table):
        return LocalEngine(open_table(table, options, schema), library_of(table))
    from backcheck.engines.dask.engine import DaskEngine

    return DaskEngine(table, options, client, schema)
