"""Sharing work among all cores.

numba's `parallel=True` kills a forked child and can abort when two threads call it. Kernels here
are serial and release the GIL, and threads that live for one call share the work out.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from backcheck.kernels.runtime import is_without_compiler

Item = TypeVar("Item")
Result = TypeVar("Result")

_RANGES_PER_THREAD = 4  # so that a slow range does not leave the other threads idle
_share = ContextVar("share", default=0)  # of the cores, in one of our own threads


def thread_count() -> int:
    """The usable cores, or `NUMBA_NUM_THREADS` where that is set."""
    if is_without_compiler():  # the NumPy versions hold the GIL
        return 1
    return _share.get() or max(1, int(os.environ.get("NUMBA_NUM_THREADS") or _cores()))


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    items = list(items)
    return list(in_order(work, items, at_once=len(items), ahead=len(items)))


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], at_once: int, ahead: int = 0
) -> Iterator[Result]:
    """As `map`. It holds no more items than it works on `at_once`, and `ahead` more."""
    cores, items = thread_count(), iter(items)
    firsts = deque(islice(items, 2))
    items = chain((firsts.popleft() for _ in range(len(firsts))), items)
    if len(firsts) < 2 or (threads := min(cores, at_once)) < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads, initializer=_share.set, initargs=(cores // threads,))
    begun: deque[Future[Result]] = deque()
    try:
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) >= threads + ahead:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def over_rows(work: Callable[..., None], rows: int, *arguments: Any, grain: int = 256) -> None:
    """Call `work(start, stop, *arguments)` on ranges of at least `grain` rows that cover `rows`."""
    if rows < 2 * grain:
        work(0, rows, *arguments)
        return
    ranges = min(rows // grain, thread_count() * _RANGES_PER_THREAD)
    edges = [rows * index // ranges for index in range(ranges + 1)]
    in_threads(lambda index: work(edges[index], edges[index + 1], *arguments), range(ranges))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
