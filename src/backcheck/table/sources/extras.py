"""The libraries that only some sources need."""

from importlib import import_module
from types import ModuleType

from backcheck.errors import InputError

_EXTRAS = {
    "azure": ("Azure storage", ["adlfs"]),
    "delta": ("A Delta table", ["deltalake"]),
    "duckdb": ("DuckDB", ["pyarrow", "duckdb"]),
    "gcs": ("Google Cloud Storage", ["gcsfs"]),
    "iceberg": ("An Iceberg table", ["pyarrow", "pyiceberg"]),
    "postgres": ("PostgreSQL", ["pyarrow", "adbc_driver_postgresql"]),
    "s3": ("S3", ["s3fs"]),
}


def need(extra: str, reader: str = "") -> ModuleType:
    """An extra's own library, or else the command that installs it."""
    what, modules = _EXTRAS[extra]
    try:
        return [import_module(name) for name in modules][-1]
    except ModuleNotFoundError:
        packages = " ".join(name.replace("_", "-") for name in reversed(modules))
        raise InputError(
            f"{reader or what} needs the extra {extra}: pip install {packages}"
        ) from None
