"""The file of a feed's summaries: one MessagePack record in gzip, whose checksum shows damage."""

import gzip
import zlib
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from backcheck.errors import InputError
from backcheck.feeds import relations
from backcheck.feeds.cells import TIME_OF_DAY
from backcheck.feeds.statistics import Statistic
from backcheck.feeds.summaries import ROWS, About, Summaries
from backcheck.feeds.vocabulary import Vocabulary
from backcheck.parts import Floats, require
from backcheck.table.frames import PathLike
from backcheck.table.schema.columns import Column, Kind
from backcheck.table.sources.addresses import shown
from backcheck.table.sources.places import naming
from backcheck.table.sources.stores import fetched
from backcheck.table.write.atomic import replacing

FORMAT = 1
_MOST_BYTES = 512 * 2**20  # unpacked; a feed of a thousand columns takes a tenth of that
_LITTLE = np.dtype("<f8")
_OPENING = b"backcheck summaries\n"


class _Column(msgspec.Struct):
    name: str
    kind: Kind
    decimal: Literal[".", ","]
    day_first: bool
    is_time_of_day: bool
    clock_numbers: bool
    binary: bool
    bounds: bool


class _Version(msgspec.Struct):
    format: int


class _File(_Version):
    columns: list[_Column]
    time: str | None
    relations: list[Statistic]
    batches: list[About]
    statistics: list[Statistic]
    values: bytes  # by batch and statistic
    vocabularies: dict[str, tuple[bytes, bytes]]


def holds_summaries(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            return file.read(len(_OPENING)) == _OPENING
    except (OSError, EOFError, zlib.error):
        return False


def read_summaries(place: PathLike) -> Summaries:
    name = shown(place)
    with fetched(place) as path, naming(name), Path(path).open("rb") as packed:
        try:
            with gzip.open(packed) as file:
                data = file.read(_MOST_BYTES + 1)
            require(data.startswith(_OPENING) and len(data) <= _MOST_BYTES, "")
            data = data.removeprefix(_OPENING)
            if (number := msgspec.msgpack.decode(data, type=_Version).format) > FORMAT:
                raise InputError(f"it has format {number}, and this backcheck reads up to {FORMAT}")
            return _summaries(msgspec.msgpack.decode(data, type=_File))
        except InputError:
            raise
        except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, msgspec.DecodeError):
            raise InputError(
                "it is damaged, or is no file of summaries, and is left as it is; "
                "restore it, or remove it to start again"
            ) from None


def write_summaries(place: PathLike, summaries: Summaries) -> None:
    columns = [
        _Column(
            c.name,
            c.kind,
            c.decimal,
            c.day_first,
            c.note.startswith(TIME_OF_DAY),
            c.clock_numbers,
            c.binary,
            c.bounds,
        )
        for c in summaries.columns
    ]
    record = _File(
        FORMAT,
        columns,
        summaries.time,
        list(summaries.relations),
        list(summaries.batches),
        list(summaries.statistics),
        _packed(summaries.values),
        {
            name: (_packed(one.values), _packed(one.weights))
            for name, one in summaries.vocabularies.items()
        },
    )
    with replacing(place) as draft:
        draft.write_bytes(gzip.compress(_OPENING + msgspec.msgpack.encode(record), 1, mtime=0))


def _summaries(file: _File) -> Summaries:
    columns = [
        Column(
            c.name,
            c.kind,
            TIME_OF_DAY * c.is_time_of_day,
            decimal=c.decimal,
            day_first=c.day_first,
            clock_numbers=c.clock_numbers,
            binary=c.binary,
            bounds=c.bounds,
        )
        for c in file.columns
    ]
    known = {name: Vocabulary(*map(_unpacked, own)) for name, own in file.vocabularies.items()}
    values = _unpacked(file.values).reshape(len(file.batches), len(file.statistics))
    require(columns and file.batches and ROWS in file.statistics, "it is empty")
    require(all(len(one.values) == len(one.weights) for one in known.values()), "unequal arrays")
    require(all(one.name in relations.NAMES for one in file.relations), "an unknown relation")
    return Summaries(
        columns, file.time, file.relations, file.batches, file.statistics, values, known
    )


def _packed(array: Floats) -> bytes:
    return array.astype(_LITTLE).tobytes()


def _unpacked(data: bytes) -> Floats:
    return np.frombuffer(data, _LITTLE).astype(np.float64)
