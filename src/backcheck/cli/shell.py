"""What every command shares: notices, progress, one-line errors and exit statuses."""

import inspect
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from threading import Thread
from typing import Any

import click

from backcheck.cli.messages import complain, notice
from backcheck.cli.options import READING
from backcheck.errors import BackcheckWarning, InputError, is_panic

FOUND = 1  # only where the user asked to fail on findings or drift
BAD_INPUT = 2
OUR_FAULT = 3
INTERRUPTED = 130  # as if by SIGINT
CLOSED_PIPE = 141  # as if by SIGPIPE


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command. A parameter named `reading` becomes the options on how to read a table."""
    signature = inspect.signature(function)
    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    shared = READING if "reading" in signature.parameters else []

    @wraps(function)
    def run(**options: Any) -> None:
        if shared:
            options["reading"] = {option.name: options.pop(option.name) for option in shared}
        discreet = _discretion(options)
        _load_encodings()
        with _exit_statuses(discreet), _notices(discreet):
            function(**options)
            sys.stdout.flush()

    parameters = [*own, *shared]
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    return run


@cache
def _load_encodings() -> None:
    """The library unpacks its models at its first call, which a second core can do meanwhile."""
    import chardet

    Thread(target=chardet.detect, args=[b"a,b"]).start()


def _discretion(options: dict[str, Any]) -> Callable[[str], str]:
    """Any message may repeat an argument, so each is scrubbed if an argument holds a secret."""
    from backcheck.table.sources.secrets import holds_secret, scrubbed

    secret = list(filter(holds_secret, _texts(options)))
    return partial(scrubbed, given=secret) if secret else str


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts(item)]
    return [str(value)]


@contextmanager
def _exit_statuses(discreet: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except (click.exceptions.Exit, click.BadParameter):
        raise
    except BrokenPipeError:
        _drop_unwritten_output()
        raise click.exceptions.Exit(CLOSED_PIPE) from None
    except (InputError, OSError, MemoryError) as error:
        complain(discreet(_in_one_line(error)))
        _drop_unwritten_output()
        raise click.exceptions.Exit(BAD_INPUT) from None
    except BaseException as error:
        if not isinstance(error, Exception) and not is_panic(error):
            raise
        sys.stderr.write(discreet(traceback.format_exc()))
        complain("this is a fault in backcheck, not in your table")
        raise click.exceptions.Exit(OUR_FAULT) from None


def _in_one_line(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def _drop_unwritten_output() -> None:
    """Python flushes standard output on exit, and would report the same fault again there."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _notices(discreet: Callable[[str], str]) -> Iterator[None]:
    """Print each of our warnings once, as a notice. Libraries' warnings need Python's `-W`."""
    said: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            notice(discreet(str(message)))

    with warnings.catch_warnings():
        if not sys.warnoptions:
            warnings.simplefilter("ignore")
        warnings.simplefilter("always", BackcheckWarning)
        warnings.showwarning = show
        yield
