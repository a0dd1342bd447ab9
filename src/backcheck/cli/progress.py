"""What is shown while a job runs: a bar on a terminal, and a word when kernels are compiled."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from backcheck.cli.messages import notice
from backcheck.kernels.runtime import compile_watchers


@contextmanager
def working() -> Iterator[None]:
    """Show how far the workflows called inside have come. Print results after it ends."""
    compiling = cache(lambda: notice("compiling for this machine; later runs start faster"))
    with ExitStack() as stack:
        compile_watchers.append(compiling)
        stack.callback(compile_watchers.remove, compiling)
        if sys.stderr.isatty():
            from backcheck.cli import bar  # its library takes a twentieth of a small check

            stack.enter_context(bar.shown())
        yield
