"""How far a job has come, for whoever is watching. Without a watcher it costs nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Watcher(Protocol):
    def begin(self, stage: str, rows: int | None) -> None: ...

    def advance(self, rows: int, done: float | None) -> None: ...


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def begin(stage: str, rows: int | None = None) -> None:
    """Start the next stage, which has `rows` rows to get through where that is known."""
    if watcher := _watcher.get():
        watcher.begin(stage, rows)


def advance(rows: int, done: float | None = None) -> None:
    """`done` is the share of the stage that is behind us, where its rows were not known."""
    if watcher := _watcher.get():
        watcher.advance(rows, done)
