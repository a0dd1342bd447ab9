"""The findings that an analyst has looked at and accepts: a text file with one cause a line."""

import os
from collections.abc import Iterable
from pathlib import Path

from backcheck.errors import InputError
from backcheck.evidence.suspects import as_listed

Accepted = str | os.PathLike[str] | Iterable[str]


def read_accepted(accepted: Accepted | None) -> tuple[str, ...]:
    """The causes in a list or a file. Blank lines and lines that start with # are skipped."""
    if isinstance(accepted, str | os.PathLike):
        accepted = [line for line in _lines(Path(accepted)) if not line.lstrip().startswith("#")]
    causes = map(as_listed, () if accepted is None else accepted)
    return tuple(dict.fromkeys(filter(None, causes)))


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except FileNotFoundError:
        raise InputError(f"{path}, the list of accepted findings, does not exist") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}, the list of accepted findings, must be saved as UTF-8") from None
