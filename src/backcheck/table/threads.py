"""Whether polars can be used here. Its threads do not survive a fork, and it waits for ever."""

import os
import threading
from functools import cache
from pathlib import Path

import polars as pl

from backcheck.errors import InputError

_PATIENCE = 2.0  # seconds, for a job that takes a millisecond
_FIRST_PROCESS = os.getpid()
_FORKED_FLAG = 0x40  # Linux's PF_FORKNOEXEC
_asked: set[int] = set()  # forked processes that have had to find out


def has_threads() -> bool:
    """For work that can also be done cell by cell, and so need not wait to find out."""
    return (os.getpid() == _FIRST_PROCESS or os.getpid() in _asked) and _answers()


def require_threads() -> None:
    _asked.add(os.getpid())
    if not _answers():
        raise InputError(
            "this process was forked after its parent had used polars, whose threads do not "
            "survive that; do this in the parent, or start workers with "
            'multiprocessing.get_context("spawn")'
        )


def _answers() -> bool:
    probe = _probe(os.getpid())
    return probe is None or not probe.is_alive()


@cache
def _probe(process: int) -> threading.Thread | None:
    """Only a trial tells whether a parent used polars. A process that was not forked needs none."""
    if process == _FIRST_PROCESS and not _was_forked():
        return None
    probe = threading.Thread(target=_small_job, daemon=True)
    probe.start()
    probe.join(_PATIENCE)
    return probe


def _was_forked() -> bool:
    """Before we were imported. Elsewhere than on Linux, Python does not fork its workers."""
    status = Path("/proc/self/stat")
    if not status.exists():
        return False
    return bool(int(status.read_bytes().rpartition(b")")[2].split()[6]) & _FORKED_FLAG)


def _small_job() -> None:
    pl.DataFrame({"a": [1, 2], "b": [1, 2]}).hash_rows()
    pl.Series([1, None]).fill_null(0)
