"""Compiling kernels and running them on all cores.

numba's `parallel=True` kills a forked child and can abort when two threads call it. Kernels here
are serial and release the GIL, and threads that live for one call share the rows out.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_RANGES_PER_THREAD = 4  # so that a slow range does not leave the other threads idle


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        jit: Any = numba.njit
        try:
            return jit(function, nogil=True, error_model="numpy", cache=True, **options)
        except RuntimeError:  # no cache folder is writable, as in many containers
            return jit(function, nogil=True, error_model="numpy", **options)

    return compile_lazily


kernel = _compiler()
# Lets sums be reordered so that they vectorise. NaN and infinity keep their meaning.
summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})


def thread_count() -> int:
    """The usable cores, or `NUMBA_NUM_THREADS` where that is set."""
    return max(
        1, int(os.environ.get("NUMBA_NUM_THREADS") or vars(numba.config)["NUMBA_NUM_THREADS"])
    )


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def over_rows(work: Callable[..., None], rows: int, *arguments: Any, grain: int = 256) -> None:
    """Call `work(start, stop, *arguments)` on ranges of at least `grain` rows that cover `rows`."""
    ranges = min(rows // grain, thread_count() * _RANGES_PER_THREAD)
    if ranges < 2:
        work(0, rows, *arguments)
        return
    edges = [rows * index // ranges for index in range(ranges + 1)]
    in_threads(lambda index: work(edges[index], edges[index + 1], *arguments), range(ranges))
