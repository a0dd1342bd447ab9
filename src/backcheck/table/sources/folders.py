"""Which of a folder's files are a table's parts, and the columns that their folders name."""

import glob
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import unquote

import polars as pl

from backcheck.errors import InputError
from backcheck.table.text import listed

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb")
_TABLES = {".csv", ".tsv", ".parquet", ".arff", ".jsonl", ".ndjson", *WORKBOOKS}
_TABLES_FOR_WANT_OF_OTHERS = {".txt", ".data", ".dat", ".tab", ".json", ".pq", ".parq"}
# Parts of a table all the same, which it would be wrong to go on without.
_UNREADABLE = {".orc", ".avro", ".feather", ".arrow", ".zst", ".lz4", ".snappy", ".deflate"}
_PACKED = re.compile(r"(\.(gz|bz2|xz|zip))$")
# As Spark, Hive and Trino name them.
_PART = re.compile(r"(part-|[0-9]{6}_[0-9]|[0-9]{8}_[0-9]{6}_)[^.]*(\.c[0-9]{3})?")
_NUMBERED_PART = re.compile(r"part[-.][0-9]|[0-9]{6}_[0-9]$|[0-9]{8}_[0-9]{6}_[0-9]{5}_")
_NOTES = re.compile(r"readme|licen[cs]e|notice|changelog", re.I)
_BLANK = "__HIVE_DEFAULT_PARTITION__"


def suffix_of(path: PurePath) -> str:
    """The suffix that tells the format: .csv for orders.CSV.gz."""
    return PurePath(_unpacked_name(path)).suffix


def names_table(path: PurePath) -> bool:
    """Whether its suffix is one that only tables have."""
    return suffix_of(path) in _TABLES


def folder_of_part(path: PurePath) -> PurePath | None:
    """The folder that is the table, if this is a part as Spark or Hive writes one.

    >>> [folder_of_part(PurePath(name)) for name in ["a/y=1/b.csv", "a/part-00000.csv", "a/b.csv"]]
    [PurePosixPath('a'), PurePosixPath('a'), None]
    """
    for at, folder in enumerate(path.parts[:-1]):
        if "=" in folder[1:]:
            return PurePath(*path.parts[:at])
    return path.parent if _NUMBERED_PART.match(path.name) else None


def root_of(place: str) -> str:
    """The folders of a pattern that come before its first wildcard."""
    return "/".join(takewhile(lambda part: not glob.has_magic(part), place.split("/")))


def tables_among(names: Sequence[str], root: str) -> list[str]:
    """Of all the files below a folder, those that hold its table."""
    paths = {name: PurePath(name) for name in _not_hidden(names, root)}
    others = {name: path for name, path in paths.items() if not _NOTES.fullmatch(path.stem)}
    choices = (
        [
            n
            for n, p in paths.items()
            if suffix_of(p) in _TABLES or _PART.fullmatch(_unpacked_name(p))
        ],
        [name for name, path in others.items() if suffix_of(path) in _TABLES_FOR_WANT_OF_OTHERS],
        [name for name, path in others.items() if not suffix_of(path)],
    )
    return sorted(next(filter(None, choices), []), key=natural_order)


def matches_among(named: Sequence[str], inside: Sequence[str], root: str) -> list[str]:
    """The files that a pattern meets, or else the tables inside the folders that it does.

    Markers such as _SUCCESS are left out, unless it meets nothing else.
    """
    chosen = _not_hidden(named, root) or tables_among(inside, root) or named
    return sorted(chosen, key=natural_order)


def passed_over(names: Sequence[str], chosen: Sequence[str], root: str) -> list[str]:
    """A notice of the files that may hold rows and are not read. Markers and notes hold none."""
    others = sorted(set(names).difference(chosen), key=natural_order)
    shown = set(_not_hidden(others, root))
    paths = {"/".join(_below(name, root)): (PurePath(name), name in shown) for name in others}
    if parts := [
        n for n, (p, is_shown) in paths.items() if is_shown and suffix_of(p) in _UNREADABLE
    ]:
        raise InputError(
            f"{listed(parts, 3)} cannot be read; convert them, or name the others by a pattern"
        )
    named = [
        name
        for name, (path, is_shown) in paths.items()
        if (not _NOTES.fullmatch(path.stem) if is_shown else _is_a_hidden_table(path))
    ]
    return [f"{listed(named)} {'were' if named[1:] else 'was'} not read"] if named else []


def _is_a_hidden_table(path: PurePath) -> bool:
    """And not the lock that Excel leaves beside one, or the fork that macOS does."""
    return suffix_of(path) in _TABLES and not path.name.startswith(("~$", "._", ".~"))


def folder_columns(names: Sequence[str], root: str, expected: Sequence[str]) -> list[pl.Series]:
    """A cell for each file, from folders such as island=Dream.

    Those in `root` itself are the same for every row, so they count only if a model expects them.
    """
    found = [
        {key: value for key, value in _pairs(PurePath(name).parts).items() if key in expected}
        | _pairs(_below(name, root))
        for name in names
    ]
    keys = dict.fromkeys(key for pairs in found for key in pairs)
    return [_typed(pl.Series(key, [pairs.get(key) for pairs in found], pl.String)) for key in keys]


def _pairs(parts: Sequence[str]) -> dict[str, str | None]:
    split = (part.partition("=") for part in parts[:-1])
    return {
        unquote(k): None if v in (_BLANK, "") else unquote(v) for k, is_, v in split if k and is_
    }


def _typed(texts: pl.Series) -> pl.Series:
    numbers = texts.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(texts) else texts


def _below(name: str, root: str) -> tuple[str, ...]:
    return PurePath(name).parts[len(PurePath(root).parts) :]


def _not_hidden(names: Sequence[str], root: str) -> list[str]:
    def is_hidden(part: str) -> bool:
        return part[0] in ".~" or (part[0] == "_" and "=" not in part) or part.endswith("$folder$")

    return [name for name in names if not any(map(is_hidden, _below(name, root)))]


def _unpacked_name(path: PurePath) -> str:
    return _PACKED.sub("", path.name.lower())


def natural_order(name: str) -> list[str | int]:
    """part-2 before part-10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
