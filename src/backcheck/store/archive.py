"""The container: a zip of one JSON manifest and numeric `.npy` arrays."""

import io
import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.lib import format as npy

from backcheck.errors import InputError
from backcheck.parts import require
from backcheck.store.migrations import FORMAT
from backcheck.table.write.atomic import replacing

MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 4 * 2**30  # far above any fitted model, and stops a zip bomb
MAX_MANIFEST_BYTES = 256 * 2**20  # levels take nearly all of it: some millions of them
_NUMERIC_KINDS = "biuf"


class _Header(msgspec.Struct):
    format: int


def array_name(index: int) -> str:
    return f"arrays/{index}.npy"


def write(path: Path, manifest: dict[str, Any], arrays: Sequence[np.ndarray]) -> None:
    text = msgspec.json.encode({"format": FORMAT, **manifest})
    _check_size(path, len(text), len(text) + sum(array.nbytes + 128 for array in arrays))
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        _add(archive, MANIFEST, text)
        for index, array in enumerate(arrays):
            _add(archive, array_name(index), _packed(array))


def read(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The manifest, and the arrays by name."""
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    with path.open("rb") as file, blamed_on(path):
        if not zipfile.is_zipfile(file):
            file.seek(0)
            cut_off = b"PK\x03\x04".startswith(file.read(4))
            raise InputError(f"{path} is {'cut off' if cut_off else 'not a backcheck model file'}")
        with zipfile.ZipFile(file) as archive:
            return _contents(path, archive)


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a file's contents are taken in, the file is damaged."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        fault = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{path} is damaged: {fault}") from error


def _contents(path: Path, archive: zipfile.ZipFile) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if MANIFEST not in archive.namelist():
        raise InputError(f"{path} is not a backcheck model file: it has no {MANIFEST}")
    entries = archive.infolist()
    _check_size(path, archive.getinfo(MANIFEST).file_size, sum(one.file_size for one in entries))
    text = _entry(archive, archive.getinfo(MANIFEST))
    number = msgspec.json.decode(text, type=_Header).format
    if number > FORMAT:
        raise InputError(
            f"{path} has format {number}, and this backcheck reads up to {FORMAT}; upgrade it"
        )
    require(number >= 1, f"there is no format {number}")
    arrays = [entry for entry in entries if entry.filename.endswith(".npy")]
    return msgspec.json.decode(text), {e.filename: _unpacked(_entry(archive, e)) for e in arrays}


def _check_size(path: Path, manifest_bytes: int, unpacked_bytes: int) -> None:
    for what, size, limit in [
        ("a manifest", manifest_bytes, MAX_MANIFEST_BYTES),
        ("an unpacked size", unpacked_bytes, MAX_UNPACKED_BYTES),
    ]:
        if size > limit:
            raise InputError(f"{path} has {what} of {size:,} bytes, over the limit of {limit:,}")


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


def _entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # Only these methods, and only a read of a given length, stop at the size that was declared.
    require(
        entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown compression"
    )
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _packed(array: np.ndarray) -> bytes:
    require(array.dtype.kind in _NUMERIC_KINDS, f"a model file cannot hold {array.dtype} arrays")
    buffer = io.BytesIO()
    npy.write_array(buffer, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def _unpacked(data: bytes) -> np.ndarray:
    """Unlike `np.load`, this compares the header with the data before it allocates."""
    buffer = io.BytesIO(data)
    require(npy.read_magic(buffer) == (1, 0), "an array has an unknown layout")
    shape, column_major, dtype = npy.read_array_header_1_0(buffer)
    require(dtype.kind in _NUMERIC_KINDS and not column_major, "an array has the wrong type")
    flat = np.frombuffer(data, dtype, offset=buffer.tell())
    require(flat.size == math.prod(shape), "an array has the wrong length")
    return flat.reshape(shape).astype(dtype.newbyteorder("="))
