"""Compiling kernels, and doing without the compiler where a table is small.

Importing numba and loading its cache takes longer than scanning a small table, and compiling takes
far longer. So each kernel of a default scan has a NumPy version in `uncompiled/`.

No kernel uses `fastmath`. With it, one that was just compiled can round otherwise than the same
one from the cache.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, cast

import numpy as np

from backcheck.parts import lazy

Function = TypeVar("Function", bound=Callable[..., Any])

compile_watchers: list[Callable[[], None]] = []  # each is called as one of ours starts to compile
_without_compiler = ContextVar("without_compiler", default=False)


class Kernel:
    def __init__(self, source: Callable[..., Any], has_uncompiled: bool) -> None:
        self.source, self.has_uncompiled = source, has_uncompiled

    def __call__(self, *arguments: Any) -> Any:
        if self.has_uncompiled and _without_compiler.get():
            with np.errstate(all="ignore"):  # as in a kernel
                return self.uncompiled(*arguments)
        return self.compiled(*arguments)

    @lazy
    def uncompiled(self) -> Any:
        package, _, module = self.source.__module__.rpartition(".")
        return getattr(import_module(f"{package}.uncompiled.{module}"), self.source.__name__)

    @lazy
    def compiled(self) -> Any:
        jit, options = _numba().njit, {"nogil": True, "error_model": "numpy"}
        try:
            compiled = jit(self.source, cache=True, **options)
        except RuntimeError:  # no cache folder is writable, as in many containers
            compiled = jit(self.source, **options)
        return vars(self).setdefault("compiled", compiled)  # so that two threads compile it once

    @property
    def _numba_type_(self) -> Any:
        """How numba sees it from inside another kernel."""
        return _numba().typeof(self.compiled)


def kernel(source: Function) -> Function:
    return cast(Function, Kernel(source, has_uncompiled=False))


def kernel_or_numpy(source: Function) -> Function:
    """A kernel that has a version of the same file and name in `uncompiled/`."""
    return cast(Function, Kernel(source, has_uncompiled=True))


def source_of(function: Function) -> Any:
    """A kernel as plain Python, for a NumPy version that can do no better."""
    return cast(Kernel, function).source


def plain(array: np.ndarray) -> np.ndarray:
    """Row after row and writable, as a kernel is compiled anew for any other kind of array."""
    return array if array.flags.carray else array.copy()


@contextmanager
def without_compiler(wanted: bool = True) -> Iterator[None]:
    token = _without_compiler.set(wanted)
    try:
        yield
    finally:
        _without_compiler.reset(token)


def is_without_compiler() -> bool:
    return _without_compiler.get()


@cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, started: Any) -> None:
            if not started.data["dispatcher"].py_func.__module__.startswith("numba."):
                for watcher in compile_watchers:
                    watcher()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
    return numba
