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
from backcheck.parts import lazy
from backcheck.table.sources.stamps import Stamp
from backcheck.workflows.check.cells import Doubted
from backcheck.workflows.check.one_table import Checked

_NAME, _SUFFIX = "backcheck", ".checked"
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
    path: Path  # one for each file, so that what it held before is not kept
    stamp: Stamp  # from before the file was read
    settings: str
    checked: Checked | None = None
    placed: tuple[pl.DataFrame, Doubted] | None = None  # its entries, and their cells
    is_saved: bool = False

    def load(self) -> None:
        stored = self.path.read_bytes()
        if stored[:_DIGEST] != self._seal(body := stored[_DIGEST:]):
            raise ValueError("it is damaged, or of something else")
        self.checked, self.placed = _Records(io.BytesIO(body)).load()
        self.is_saved = True
        with suppress(OSError):
            self.path.touch()

    def save(self) -> None:
        seal = self._seal(body := pickle.dumps((self.checked, self.placed), 5))
        self.stamp.check()
        handle, written = tempfile.mkstemp(_SUFFIX, dir=self.path.parent)  # for its owner alone
        with os.fdopen(handle, "wb") as file:
            file.write(seal + body)
        Path(written).replace(self.path)

    def _seal(self, body: bytes) -> bytes:
        return hashlib.sha256(self._key + body).digest()

    @lazy
    def _key(self) -> bytes:
        with self.stamp.path.open("rb") as file:
            contents = hashlib.file_digest(file, "sha256").digest()
        return _program() + contents + ascii(self.settings).encode()


class Cache:
    """With no folder it keeps nothing. A fault of its own only ever costs time."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._entries: dict[str, _Entry] = {}

    @classmethod
    def of_user(cls) -> "Cache":
        given = os.environ.get("BACKCHECK_CACHE_DIR")
        with suppress(RuntimeError):  # there is no home folder
            return cls(Path(given).expanduser() if given else platformdirs.user_cache_path(_NAME))
        return cls(None)

    def checked(self, name: str, file: Path, settings: str | None) -> Checked | None:
        """`settings` are all that the result rests on, besides the file and this program.

        With None it cannot be kept. An entry that does not hold is removed either way.
        """
        if not self._folder:
            return None
        real = os.fsencode(os.path.realpath(file))
        path = self._folder / (hashlib.sha256(real).hexdigest()[:32] + _SUFFIX)
        with suppress(Exception):
            if settings is not None:
                entry = self._entries[name] = _Entry(path, Stamp.of(file), settings)
                entry.load()
                return entry.checked
        with suppress(OSError):
            path.unlink()
        return None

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
        if not self._folder:
            return
        with suppress(OSError):
            for path in self._folder.glob(f"*{_SUFFIX}"):
                if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    path.unlink()
        for entry in self._entries.values():
            if entry.checked and not entry.is_saved and entry.checked.profile.size <= _MOST_BYTES:
                with suppress(OSError, InputError):
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    entry.save()


class _Records(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _RECORDS.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no record of ours")
        return super().find_class(module, name)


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
