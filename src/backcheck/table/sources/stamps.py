"""Noticing that a file is not the one that an earlier pass read."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from backcheck.errors import InputError

CHANGED = "it changed while it was being read; try again, or use a copy"


class Stamp(NamedTuple):
    path: Path
    size: int
    modified: int
    inode: int | None  # another machine may number the same file differently

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        facts = path.stat()
        return cls(path, facts.st_size, facts.st_mtime_ns, facts.st_ino)

    def check(self) -> None:
        with suppress(FileNotFoundError):
            now = Stamp.of(self.path)
            if self in (now, now._replace(inode=None)):
                return
        raise InputError(CHANGED)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """A change is also the better account of any error that it causes."""
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()
