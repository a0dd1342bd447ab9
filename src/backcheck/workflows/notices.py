"""Warnings as text, so that they can travel from a worker or go into a report."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from backcheck.errors import BackcheckWarning


@contextmanager
def overheard(held_back: bool = False) -> Iterator[list[str]]:
    """A list that holds our warnings on leaving. Unless `held_back`, they are then raised too."""
    notices: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", BackcheckWarning)
            yield notices
    finally:
        for one in caught:
            is_ours = one.category is BackcheckWarning
            notices += [str(one.message)] * is_ours
            if not (is_ours and held_back):
                warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
