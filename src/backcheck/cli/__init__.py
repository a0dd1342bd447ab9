"""Options, progress and messages."""

import gc

_ALLOCATIONS_PER_COLLECTION = 200_000  # so that the imports see only a few collections


def main() -> None:
    # Importing the libraries makes many objects and no garbage. Left alone, the collector
    # would walk them again and again, and once more on the way out.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    from backcheck.cli.app import app

    try:
        app(prog_name="backcheck")
    finally:
        gc.freeze()
