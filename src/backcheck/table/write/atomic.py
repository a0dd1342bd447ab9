"""Putting a file, or a folder of files, in place only once it is whole."""

import os
import re
import secrets
import shutil
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.sources.addresses import address_of
from backcheck.table.sources.stores import uploading
from backcheck.table.text import printable
from backcheck.table.write import access

_PART = re.compile(r"part-[0-9]{5,}\..+")


def is_stream(path: str | os.PathLike[str]) -> bool:
    return str(path) == "-" or Path(path).is_char_device() or Path(path).is_fifo()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` if all goes well."""
    if address := address_of(path):
        with uploading(address) as draft:
            yield draft
        return
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    temporary = _hidden_beside(target)
    if target.is_dir():
        raise InputError(f"cannot write {printable(str(path))}: it is a folder")
    try:
        with explaining(path):
            temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield temporary
            flush(temporary)
            if target.exists():
                access.inherit(temporary, target)
            temporary.replace(target)
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


@contextmanager
def replacing_folder(path: Path, shares: int) -> Iterator[list[Path]]:
    """The paths to write. They take their format from the folder's name, as in rows.parquet."""
    check_replaceable(path)
    suffix = "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :])
    with closing(Draft(path)) as draft:
        draft.path.mkdir()
        parts = [draft.path / f"part-{share:05}{suffix}" for share in range(shares)]
        yield parts
        for leftover in set(draft.path.iterdir()) - set(parts):  # of a worker that was killed
            _remove(leftover)
        try:
            draft.place()
        except BaseException:
            draft.take_back()
            raise


class Draft:
    """A file or a folder to be. It waits, under its own name, in a hidden folder beside its place.

    It is never more readable than what it replaces, or than any of the `private` files.
    """

    def __init__(self, path: Path, private: Sequence[Path] = ()) -> None:
        self._target, self._private = Path(os.path.realpath(path)), private
        staging = _hidden_beside(self._target)
        self.path, self._earlier = staging / path.name, staging / secrets.token_hex(8)
        self._is_started = False
        # Also run on exit, in case a signal cuts the first clearing short.
        self._clear = weakref.finalize(self, _clear, staging)
        models = [*private, *access.with_contents(self._target)]
        staging.mkdir(0o777 & ~access.shut_out(models, access.group_within(staging.parent)))

    def place(self) -> None:
        if self._target.is_dir():  # files may have come into it since the work began
            check_replaceable(self._target)
        target, replaced = self._target, access.with_contents(self._target)
        if target.exists() and target.is_dir() == self.path.is_dir():
            access.inherit(self.path, target)
            replaced.remove(target)
        for new in access.with_contents(self.path):
            access.restrict(new, [*self._private, *replaced])
        self._is_started = True
        if target.is_file() and self.path.is_file():
            with suppress(OSError):  # where there are links, the name is never without a file
                os.link(target, self._earlier)
        if target.exists() and not self._earlier.exists():
            target.rename(self._earlier)
        self.path.replace(target)

    def take_back(self) -> None:
        """Undo `place`, however far it came."""
        if self._is_started and not self.path.exists():
            self._target.rename(self.path)
        if self._earlier.exists() and not self._target.exists():
            self._earlier.rename(self._target)

    def close(self) -> None:
        _clear(self._earlier.parent)
        self._clear.detach()


def check_replaceable(path: Path) -> None:
    """By a folder of parts."""
    if is_stream(path):
        raise InputError("on a cluster the output is a folder of files, and cannot be a stream")
    if path.is_dir() and not all(_PART.fullmatch(file.name) for file in path.iterdir()):
        raise InputError(
            f"cannot write {printable(str(path))}: it is a folder that holds other files"
        )


def flush(file: Path) -> None:
    with file.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def explaining(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or str(error).splitlines()[0]
        raise InputError(f"cannot write {printable(str(path))}: {cause}") from error


def _hidden_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def _clear(staging: Path) -> None:
    stopped = Path(f"{staging}.stopped")
    with suppress(OSError):  # so that workers that are still running can add nothing to it
        staging.rename(stopped)
    for folder in (stopped, staging):
        shutil.rmtree(folder, ignore_errors=True)
