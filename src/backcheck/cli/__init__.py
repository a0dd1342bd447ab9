"""Options, progress and messages."""

import gc
import os
import sys

from backcheck.cli.signals import unwind_on_signals
from backcheck.engines.memory import use_one_heap

_ALLOCATIONS_PER_COLLECTION = 200_000  # so that the imports see only a few collections
_TURN_SECONDS = 0.0005  # a tenth of Python's own


def main() -> None:
    # Importing the libraries makes many objects and no garbage. Left alone, the collector
    # would walk them again and again, and once more on the way out.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # A thread that comes out of a kernel waits this long for one that is running Python.
    sys.setswitchinterval(_TURN_SECONDS)
    use_one_heap()
    if sys.stderr is None:  # it was closed, and a library would write to standard output instead
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    unwind_on_signals()
    from backcheck.cli.app import app

    try:
        app(prog_name="backcheck", windows_expand_args=False)
    finally:
        gc.freeze()
