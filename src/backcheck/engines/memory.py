"""NumPy's arrays lie in the C library's heap, and glibc keeps much of what they free."""

import ctypes
import sys

_M_ARENA_MAX = -8  # from malloc.h


def use_one_heap() -> None:
    """With one for each thread, a long table takes a fifth more. For a process that is ours."""
    _call("mallopt", _M_ARENA_MAX, 1)


def give_back() -> None:
    """polars has a heap of its own, and so could not use it."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
