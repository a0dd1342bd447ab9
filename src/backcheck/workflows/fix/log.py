"""The file that lists a fix's changes, and where it goes if nobody says."""

import re
from pathlib import Path

import polars as pl

from backcheck.errors import InputError, warn
from backcheck.table.frames import PathLike
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.folders import suffix_of
from backcheck.table.write.atomic import is_stream
from backcheck.table.write.tables import TableWriter
from backcheck.workflows.fix.changes import LOG

_LOOKS_ESCAPED = r"^('+(\s*[=+\-@]|[\t\r]))"
_NO_TABLES = (".html", ".toml", ".bck", ".md", ".log")  # that may well share a table's name


def write_log(log: pl.DataFrame, path: PathLike, verbatim: bool) -> None:
    """Text that looks as if it had our apostrophe gets one too, so that all can be taken off."""
    if not verbatim and (is_stream(path) or suffix_of(Path(path)) in (".csv", ".tsv", ".txt")):
        log = log.with_columns(pl.col("column", "old", "new").str.replace(_LOOKS_ESCAPED, "'${1}"))
    with TableWriter(path, verbatim) as writer:
        writer.write(log)


def default_log(out: Path) -> Path | None:
    """Beside the copy. It replaces nothing but the log of an earlier copy of that name."""
    if is_stream(out) or not out.name:
        return None
    log, longer = _beside(out), out.with_name(f"{out.name}.log.csv")
    if _exists(longer) and _is_a_log(longer):
        return longer
    if not _exists(log):
        return log
    if _is_a_log(log):
        if (owner := _owner(log, out)) == out:
            return log
        if not _exists(log := longer):
            warn(f"{shown(_beside(out))} may be the log of {shown(owner)}, and is kept")
            return log
    raise InputError(
        f"cannot write the log to {shown(log)}: another file has that name; give --log"
    )


def _beside(out: Path) -> Path:
    """
    >>> _beside(Path("data/orders.v2.csv.gz")).as_posix()
    'data/orders.v2.log.csv'
    """
    return out.with_name(re.sub(r"\.\w+(\.(gz|bz2|xz))?$", "", out.name, flags=re.I) + ".log.csv")


def _exists(path: Path) -> bool:
    if address := address_of(path):
        return stores.exists(address)
    return path.exists() or path.is_symlink()


def _is_a_log(path: Path) -> bool:
    if not address_of(path) and (path.is_symlink() or not path.is_file()):
        return False
    with stores.fetched(path) as file, file.open("rb") as log:
        if log.readline(100) != ",".join(LOG).encode() + b"\n":
            return False
        log.seek(0)
        try:
            return not pl.read_csv(log, schema=LOG)["row"].has_nulls()
        except pl.exceptions.PolarsError:
            return False


def _owner(log: Path, out: Path) -> Path:
    """Of copies that differ only in their suffixes, the one that was written with the log."""
    if address_of(out):
        return out
    stem = log.name.removesuffix("log.csv")
    copies = [one for one in log.parent.iterdir() if one.name.startswith(stem) and one.exists()]
    copies = [one for one in copies if _beside(one) == log and suffix_of(one) not in _NO_TABLES]
    written = log.stat().st_mtime_ns
    return min(copies, key=lambda one: abs(one.stat().st_mtime_ns - written), default=out)
