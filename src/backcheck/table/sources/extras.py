"""The libraries that only some sources need, and what they say when they fail."""

from importlib import import_module
from types import ModuleType

from backcheck.errors import InputError, first_line
from backcheck.table.text import printable

_EXTRAS = {
    "azure": ("Azure storage", ["adlfs"]),
    "duckdb": ("DuckDB", ["pyarrow", "duckdb"]),
    "gcs": ("Google Cloud Storage", ["gcsfs"]),
    "postgres": ("PostgreSQL", ["pyarrow", "adbc_driver_postgresql"]),
    "s3": ("S3", ["s3fs"]),
}


def need(extra: str) -> ModuleType:
    """An extra's own library, or else the command that installs it."""
    what, modules = _EXTRAS[extra]
    try:
        return [import_module(name) for name in modules][-1]
    except ModuleNotFoundError:
        packages = " ".join(name.replace("_", "-") for name in reversed(modules))
        raise InputError(f"{what} needs the extra {extra}: pip install {packages}") from None


def complaint(error: BaseException) -> str:
    return printable(getattr(error, "strerror", None) or first_line(error) or type(error).__name__)
