"""A cluster's output: a folder with a file for each share, put in place when all are whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.text import printable

_PART = re.compile(r"part-[0-9]{5,}\..+")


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
        shutil.rmtree(staging, ignore_errors=True)


def _check_replaceable(path: Path, target: Path) -> None:
    if str(path) == "-" or path.is_char_device() or path.is_fifo():
        raise InputError("on a cluster the output is a folder of files, and cannot be a stream")
    if target.is_dir() and not all(_PART.fullmatch(file.name) for file in target.iterdir()):
        raise InputError(
            f"cannot write {printable(str(path))}: it is a folder that holds other files"
        )
