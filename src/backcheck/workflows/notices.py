"""Warnings as text, so that they can travel from a worker or go into a report."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from backcheck.errors import BackcheckWarning


@contextmanager
def overheard() -> Iterator[list[str]]:
    """Hold back our warnings. The list is filled on leaving, and the caller passes it on."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", BackcheckWarning)
        yield notices
    for one in caught:
        if one.category is BackcheckWarning:
            notices.append(str(one.message))
        else:
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
