"""What was found of each file, kept between runs for as long as nothing that it rests on changes.

An entry quotes its table, so it lies in the user's own folder, where no commit can reach it.
"""

import hashlib
import io
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
import polars as pl

from backcheck.errors import InputError
from backcheck.table.sources.stamps import Stamp
from backcheck.workflows.check.cells import Doubted
from backcheck.workflows.check.one_table import Checked

_SUFFIX = ".checked"
_DIGEST = 32  # bytes
_MOST_BYTES = 64 * 2**20  # of a profile; a key of four million rows
_UNUSED_SECONDS = 30 * 86_400
# An entry can call nothing else, whoever wrote it.
_RECORDS = {
    "backcheck.evidence.protocols": {"Places"},
    "backcheck.links.naming": {"Name"},
    "backcheck.links.profile": {"Profile", "Stretch", "Values"},
    "backcheck.table.schema.columns": {"Column"},
    "backcheck.workflows.check.cells": {"Doubted"},
    "backcheck.workflows.check.one_table": {"Checked"},
    "builtins": {"range"},
    "numpy": {"dtype", "ndarray"},
    "numpy._core.multiarray": {"_reconstruct", "scalar"},
    "numpy._core.numeric": {"_frombuffer"},
    "polars.dataframe.frame": {"DataFrame"},
    "polars.series.series": {"Series"},
}


@dataclass
class _Entry:
    stamp: Stamp  # from before the file was read
    settings: str
    key: bytes = b""
    checked: Checked | None = None
    placed: tuple[pl.DataFrame, Doubted] | None = None  # its entries, and their cells
    is_saved: bool = False


class Cache:
    """With no folder it keeps nothing. A fault of its own only ever costs time."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._entries: dict[str, _Entry] = {}

    @classmethod
    def of_user(cls) -> "Cache":
        given = os.environ.get("BACKCHECK_CACHE_DIR")
        return cls(Path(given).expanduser() if given else platformdirs.user_cache_path("backcheck"))

    def checked(self, name: str, file: Path, settings: str) -> Checked | None:
        """`settings` are all that the result rests on, besides the file and this program."""
        if not self._folder:
            return None
        with suppress(Exception):
            entry = self._entries[name] = _Entry(Stamp.of(file), settings)
            stored = (path := self._path(name)).read_bytes()
            entry.key, body = _key(entry), stored[_DIGEST:]
            if stored[:_DIGEST] == hashlib.sha256(entry.key + body).digest():
                entry.checked, entry.placed = _Records(io.BytesIO(body)).load()
                entry.is_saved = True
                path.touch()
        return self._entries[name].checked if name in self._entries else None

    def keep(self, name: str, checked: Checked) -> None:
        if entry := self._entries.get(name):
            entry.checked = checked._replace(kept=None)

    def doubted(self, name: str, entries: pl.DataFrame, find: Callable[[], Doubted]) -> Doubted:
        """Other tables add to the `entries`, so they may change though the file does not."""
        entry = self._entries.get(name)
        if entry and entry.placed and entry.placed[0].equals(entries):
            return entry.placed[1]
        found = find()
        # Its rows are whole, and what is ignored is written nowhere.
        if entry and entry.checked and all(c.kind != "ignored" for c in entry.checked.columns):
            entry.placed, entry.is_saved = (entries, found), False
        return found

    def save(self) -> None:
        unsaved = [name for name, one in self._entries.items() if one.checked and not one.is_saved]
        if not self._folder or not unsaved:
            return
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            for path in self._folder.glob(f"*{_SUFFIX}"):
                if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    path.unlink()
        for name in unsaved:
            with suppress(OSError, InputError):
                self._write(self._entries[name], self._path(name))

    def _write(self, entry: _Entry, path: Path) -> None:
        if entry.checked and entry.checked.profile.size > _MOST_BYTES:
            path.unlink()
            return
        body, key = pickle.dumps((entry.checked, entry.placed), 5), entry.key or _key(entry)
        entry.stamp.check()
        handle, written = tempfile.mkstemp(_SUFFIX, dir=path.parent)  # for its owner alone
        with os.fdopen(handle, "wb") as file:
            file.write(hashlib.sha256(key + body).digest() + body)
        Path(written).replace(path)

    def _path(self, name: str) -> Path:
        """One for each file, so that what it held before is not kept."""
        assert self._folder
        real = os.fsencode(self._entries[name].stamp.path.resolve())
        return self._folder / (hashlib.sha256(real).hexdigest()[:32] + _SUFFIX)


class _Records(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _RECORDS.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no record of ours")
        return super().find_class(module, name)


def _key(entry: _Entry) -> bytes:
    with entry.stamp.path.open("rb") as file:
        contents = hashlib.file_digest(file, "sha256").digest()
    return _program() + contents + ascii(entry.settings).encode()


@cache
def _program() -> bytes:
    """Our code and weights, the versions of all else, and how polars hashes on this machine."""
    digest, home = hashlib.sha256(), Path(__file__).parents[2]
    for folder, below, names in os.walk(home):
        below[:] = sorted(set(below) - {"__pycache__"})
        for name in sorted(names):
            digest.update(Path(folder, name).read_bytes())
    installed = sorted(
        one.name for folder in filter(None, sys.path) for one in Path(folder).glob("*.dist-info")
    )
    hashes = pl.Series(["a", "a text that is too long to lie in its view"]).hash().to_list()
    digest.update(ascii((sys.version, installed, hashes)).encode())
    return digest.digest()
