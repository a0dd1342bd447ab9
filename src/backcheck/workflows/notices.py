"""Warnings as text, so that they can travel from a worker or go into a report."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from backcheck.errors import BackcheckWarning


@contextmanager
def overheard() -> Iterator[list[str]]:
    """Hold back our warnings, in a list that is filled on leaving.

    This changes state that all threads share, so wrap only a short step in it.
    """
    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", BackcheckWarning)
        yield notices
    notices += [str(one.message) for one in caught if one.category is BackcheckWarning]
