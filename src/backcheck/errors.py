"""The one error and the one warning that backcheck raises on purpose."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A table, model file or option cannot be used. The message is one line that says why."""


class NoRows(InputError):
    """Nothing is wrong with the table, but there is nothing in it to judge."""


class BackcheckWarning(UserWarning):
    """The work went on, but the result needs a caveat."""


def warn(message: str) -> None:
    warnings.warn(message, BackcheckWarning, stacklevel=3)


def is_panic(error: BaseException) -> bool:
    """Each library in Rust has a class of its own for this, and none is an `Exception`."""
    return type(error).__name__ == "PanicException"


def first_line(error: BaseException | str) -> str:
    return str(error).strip().partition("\n")[0][:200]


@contextmanager
def containing_panics(what: str = "it cannot be read") -> Iterator[None]:
    """For where a table comes in. There, a library's panic is an error in the input."""
    try:
        yield
    except BaseException as error:
        if not is_panic(error):
            raise
        raise InputError(f"{what}: {first_line(error)}") from None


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
