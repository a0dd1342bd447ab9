"""What a job reads, so that nothing is written over it or among it."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, TypeVar

from backcheck.errors import InputError
from backcheck.report.page import Page
from backcheck.table.frames import PathLike, is_path
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.places import find_files, find_objects, local_path
from backcheck.table.sources.stores import check_address, is_object
from backcheck.table.write.atomic import is_stream

_AN_INPUT = "it is also an input; choose another name"
_AMONG = "it is inside {}, and would be read with the table next time; choose another place"


@dataclass(frozen=True)
class Inputs:
    """Its paths are absolute, and it holds no secret, so a result can keep it."""

    files: tuple[Path, ...] = ()
    folders: tuple[Path, ...] = ()
    patterns: tuple[tuple[Path, Path], ...] = ()  # the folder that each starts from, and the rest
    addresses: tuple[str, ...] = ()

    @classmethod
    def of(cls, *given: Any) -> "Inputs":
        """Frames and connections are passed over."""
        inputs = cls()
        for one in filter(is_path, given):
            with suppress(InputError):  # reading it will say what is wrong
                inputs += _of_address(one) if is_object(one) else _of_path(os.fsdecode(one))
        return inputs

    def __add__(self, other: "Inputs") -> "Inputs":
        return Inputs(*(own + vars(other)[name] for name, own in vars(self).items()))

    def protect(self, output: PathLike) -> None:
        """Refuse an output that would replace one of them, or be read as one later."""
        if address := address_of(output):
            cause = self._clash_in_a_store(address)
        else:
            cause = None if is_stream(output) else self._clash(Path(output))
        if cause:
            raise InputError(f"cannot write {shown(output)}: {cause}")

    def _clash(self, path: Path) -> str | None:
        target = Path(os.path.realpath(path))
        if target.exists() and any(_holds(target, file) for file in self.files if file.exists()):
            return _AN_INPUT
        for place in (target, Path(os.path.realpath(path.parent), path.name)):  # a link has two
            for folder in filter(Path.exists, self.folders):
                if any(above.exists() and above.samefile(folder) for above in place.parents):
                    return _AMONG.format(f"the folder {shown(folder)}")
            for root, rest in self.patterns:
                if root in place.parents and _meets(rest.parts, place.relative_to(root).parts):
                    return _AMONG.format(f"the pattern {shown(root / rest)}")
        return None

    def _clash_in_a_store(self, address: str) -> str | None:
        for given in self.addresses:
            with suppress(InputError):
                if address in find_objects(given)[0]:
                    return _AN_INPUT
            if _meets(given.rstrip("/").split("/"), address.split("/")):
                return _AMONG.format(shown(given))
        return None


class GuardedPage(Page):
    """A result whose page cannot be written over what it was made from. See `guarded`."""

    _inputs = Inputs()

    def to_html(self, path: PathLike) -> None:
        """Write a page that opens offline and can be mailed."""
        self._inputs.protect(path)
        super().to_html(path)


Result = TypeVar("Result", bound=GuardedPage)


def guarded(result: Result, *given: Any) -> Result:
    """The same result, which now knows the tables and other files that it was made from."""
    vars(result)["_inputs"] = Inputs.of(*given)
    return result


def _of_address(given: PathLike) -> Inputs:
    check_address(address := address_of(given) or "")
    return Inputs(addresses=(address,))


def _of_path(given: str) -> Inputs:
    if given == "-":
        stdin = Path("/dev/stdin")
        return Inputs((stdin.resolve(),) if stdin.is_file() else ())
    place, files = local_path(given), tuple(file.absolute() for file in find_files(given)[0])
    if place.is_dir():  # whose parts may lie in linked folders
        return Inputs(files, tuple(dict.fromkeys([place.absolute(), *(f.parent for f in files)])))
    if place.exists():
        return Inputs(files)
    parts = place.parts
    plain = next(at for at, part in enumerate(parts) if glob.has_magic(part))
    return Inputs(files, patterns=((Path(*parts[:plain]).resolve(), Path(*parts[plain:])),))


def _meets(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a pattern matches a path, or one of the folders above it.

    >>> [_meets(["**", "*.csv"], path.split("/")) for path in ["a/b.csv", "b.html", "b.csv/c"]]
    [True, False, True]
    """
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _meets(pattern[1:], parts) or _meets(pattern, parts[1:])
    return fnmatch(parts[0], pattern[0]) and _meets(pattern[1:], parts[1:])


def _holds(target: Path, file: Path) -> bool:
    return target.samefile(file) or target in file.resolve().parents
