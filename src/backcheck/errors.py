"""The one error and the one warning that backcheck raises on purpose."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A table, model file or option cannot be used. The message is one line that says why."""


class BackcheckWarning(UserWarning):
    """The work went on, but the result needs a caveat."""


def warn(message: str) -> None:
    warnings.warn(message, BackcheckWarning, stacklevel=3)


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
