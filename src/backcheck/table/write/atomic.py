"""Putting a file, or a folder of files, in place only once it is whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.sources.addresses import address_of
from backcheck.table.sources.stores import uploading
from backcheck.table.text import printable

_PART = re.compile(r"part-[0-9]{5,}\..+")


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
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    if target.is_dir():
        raise InputError(f"cannot write {printable(str(path))}: it is a folder")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or str(error).splitlines()[0]
        raise InputError(f"cannot write {printable(str(path))}: {cause}") from error
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


@contextmanager
def replacing_folder(path: Path, shares: int) -> Iterator[list[Path]]:
    """The paths to write. They take their format from the folder's name, as in rows.parquet."""
    target = Path(os.path.realpath(path))
    _check_replaceable(path, target)
    suffix = "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :])
    staging = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}")
    fresh, earlier = staging / "new", staging / "earlier"
    fresh.mkdir(parents=True)
    try:
        parts = [fresh / f"part-{share:05}{suffix}" for share in range(shares)]
        yield parts
        for leftover in set(fresh.iterdir()) - set(parts):  # of a worker that was killed
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        if target.exists():
            target.rename(earlier)
        fresh.rename(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        with suppress(OSError):  # so that workers that are still running can add nothing to it
            staging = staging.rename(f"{staging}.stopped")
        shutil.rmtree(staging, ignore_errors=True)


def _check_replaceable(path: Path, target: Path) -> None:
    if str(path) == "-" or path.is_char_device() or path.is_fifo():
        raise InputError("on a cluster the output is a folder of files, and cannot be a stream")
    if target.is_dir() and not all(_PART.fullmatch(file.name) for file in target.iterdir()):
        raise InputError(
            f"cannot write {printable(str(path))}: it is a folder that holds other files"
        )
