"""A file of rules or settings, whose faults are reported with their lines."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backcheck.errors import InputError
from backcheck.table.names import closest
from backcheck.table.text import listed, printable, quoted

_LARGEST = 2**20  # bytes; a draft for a table of a thousand columns is a fifth of that


@dataclass(frozen=True)
class TomlFile:
    name: str
    text: str

    @staticmethod
    def read(path: str | os.PathLike[str], what: str) -> "TomlFile":
        name = printable(os.fspath(path))
        try:
            with Path(path).expanduser().open("rb") as file:
                data = file.read(_LARGEST + 1)
            if len(data) > _LARGEST:
                raise InputError(f"{name} is over the limit for {what}, {_LARGEST:,} bytes")
            return TomlFile(name, data.decode("utf-8-sig").replace("\r\n", "\n"))
        except FileNotFoundError:
            raise InputError(f"{name}, the file of {what}, does not exist") from None
        except UnicodeDecodeError:
            raise InputError(f"{name}, the file of {what}, must be saved as UTF-8") from None

    def parsed(self, advice: str = "") -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{self.name} is not TOML: {printable(str(error))}{advice}") from None

    @contextmanager
    def at(self, *keys: str) -> Iterator[None]:
        """Give an error the line on which this entry starts."""
        try:
            yield
        except InputError as error:
            place = f"{self.name}, line {self._line_of(keys)}"
            raise InputError(f"{place}: {self.subject(keys)}{error}") from None

    def subject(self, keys: Sequence[str]) -> str:
        """Words that name the entry, before what is wrong with it."""
        return ""

    def _line_of(self, keys: Sequence[str]) -> int:
        """tomllib keeps no places, so this looks for the longest start of the file without it."""
        lines = self.text.split("\n")
        low, high = 0, len(lines)
        while high - low > 1:
            middle = (low + high) // 2
            for count in (*range(middle, high), *range(middle - 1, low, -1)):
                with suppress(tomllib.TOMLDecodeError):  # cut in the middle of a value
                    found: Any = tomllib.loads("\n".join(lines[:count]))
                    break
            else:
                break
            for key in keys:
                found = found.get(key) if isinstance(found, dict) else None
            low, high = (count, high) if found is None else (low, count)
        return low + 1


def check_among(word: str, known: Sequence[str], what: str) -> None:
    if word not in known:
        close = closest(word, known)
        hint = f"did you mean {quoted(close)}?" if close else f"choose from {listed(list(known))}"
        raise InputError(f"there is no {what} {quoted(word)}; {hint}")
