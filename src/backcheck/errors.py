"""The one error and the one warning that backcheck raises on purpose."""

import warnings


class InputError(ValueError):
    """A table, model file or option cannot be used. The message is one line that says why."""


class BackcheckWarning(UserWarning):
    """The work went on, but the result needs a caveat."""


def warn(message: str) -> None:
    warnings.warn(message, BackcheckWarning, stacklevel=3)
