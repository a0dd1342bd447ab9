"""A column of each type that Arrow defines, drawn with its extremes among the cells.

Each comes with what its cells mean, worked out without backcheck or polars, and with a function
that gives the meaning of a cell in an output file.
"""

import datetime as dt
import json
import re
import uuid
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 86_400 * 10**9


class Drawn(NamedTuple):
    array: pa.Array
    meant: list
    meaning: Callable


def counts(random, rows, low, high):
    """Of every magnitude."""
    drawn = [random.randint(low, high) >> random.choice([0, 0, 8, 20, 40]) for _ in range(rows - 3)]
    return [low, high, *drawn, None]


def mapped(function, values):
    return [None if value is None else function(value) for value in values]


def number(cell):
    return Fraction(Decimal(cell)) if isinstance(cell, str) else Fraction(cell)


def instant(cell):
    """Nanoseconds since 1970."""
    day, clock, offset = re.fullmatch(
        r"([+-]?\d+-\d\d-\d\d)(?:[ T]([\d:.]+)([+-][\d:]+)?)?", str(cell)
    ).groups()
    shift = time_of_day((offset[1:] + ":00")[:8]) * int(offset[0] + "1") if offset else 0
    return int(np.datetime64(day).astype(int)) * DAY + time_of_day(clock or "0:0:0") - shift


def time_of_day(cell):
    hours, minutes, seconds = str(cell).split(":")
    return int((int(hours) * 3600 + int(minutes) * 60 + Fraction(seconds)) * 10**9)


def duration(cell):
    if cell == "P0D":
        return 0
    return int(number(re.sub("[PTS]", "", cell) if isinstance(cell, str) else cell) * 10**9)


def data(cell):
    if isinstance(cell, bytes):
        return cell
    return bytes.fromhex(cell[2:]) if cell.startswith("\\x") else cell.encode()


def nested(cell):
    return json.loads(cell) if isinstance(cell, str) else cell


def integers(kind):
    def draw(random, rows):
        limits = np.iinfo(kind)
        values = counts(random, rows, int(limits.min), int(limits.max))
        return Drawn(pa.array(values, pa.from_numpy_dtype(kind)), values, number)

    return draw


def floats(kind):
    def draw(random, rows):
        limits = np.finfo(kind)
        drawn = [random.uniform(-9, 9) * 10 ** random.randint(-3, 3) for _ in range(rows - 5)]
        values = np.array([np.inf, -np.inf, limits.max, limits.tiny, *drawn, 0], kind)
        array = pa.array(values, mask=np.arange(rows) == rows - 1)
        return Drawn(array, [*values[:-1], None], lambda cell: kind(float(cell)))

    return draw


def decimals(kind):
    def draw(random, rows):
        most = 10**kind.precision - 1
        values = mapped(lambda n: Decimal(f"{n}e{-kind.scale}"), counts(random, rows, -most, most))
        return Drawn(pa.array(values, kind), mapped(Fraction, values), number)

    return draw


def temporal(kind, nanos, low, high, meaning, step=1):
    def draw(random, rows):
        values = mapped(lambda count: count * step, counts(random, rows, low, high))
        array = pa.array(values, pa.int32() if kind.bit_width == 32 else pa.int64()).view(kind)
        return Drawn(array, mapped(lambda count: count * nanos, values), meaning)

    return draw


def chosen(kind, values, meaning=str, meant=None):
    def draw(random, rows):
        places = [*range(len(values)), *random.choices(range(len(values)), k=rows)][: rows - 1]
        array = pa.array([*(values[at] for at in places), None], kind)
        return Drawn(array, [*((meant or values)[at] for at in places), None], meaning)

    return draw


def changed(draw, change):
    def redraw(random, rows):
        drawn = draw(random, rows)
        return drawn._replace(array=change(drawn.array))

    return redraw


def extension(kind, draw):
    return changed(draw, lambda array: pa.ExtensionArray.from_storage(kind, array))


def union(dense):
    def draw(random, rows):
        members = [pa.array(range(rows)), pa.array([f"w{at}" for at in range(rows)])]
        which = [random.randrange(2) for _ in range(rows)]
        codes, places = pa.array(which, pa.int8()), pa.array(range(rows), pa.int32())
        array = (
            pa.UnionArray.from_dense(codes, places, members)
            if dense
            else pa.UnionArray.from_sparse(codes, members)
        )
        return Drawn(array, list(map(str, array.to_pylist())), str)

    return draw


def boolean(cell):
    return {"true": True, "false": False}.get(cell, cell)


def set_aside(cell):
    return nested(cell)["text"]


class Geometry(pa.ExtensionType):
    """Parquet's writer gives this name its logical type GEOMETRY."""

    def __init__(self):
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return b"{}"

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls()


def farthest(unit):
    return (2**63 - 1) // (1000 if unit == "s" else 1)  # seconds are held as milliseconds


WORDS = ["Zürich", "007", " a,b\t", 'say "x"\n', "=1+1", "😀", "1e5", "_x0041_"]
BYTES = [b"\xff\x00", b"ab", b"\\x", "é".encode()]
POINT = bytes.fromhex("0101000000" + "00" * 16)
KEY = uuid.UUID(int=2**127 + 5)
ZONES = [None, "UTC", "Europe/Amsterdam", "-03:00", "+05:30"]
NOON = dt.datetime(2026, 1, 1, 12, tzinfo=dt.UTC)

TYPES = {
    "null": lambda random, rows: Drawn(pa.nulls(rows), [None] * rows, str),
    "bool": chosen(pa.bool_(), [True, False], boolean),
    **{
        f"{u}int{bits}": integers(np.dtype(f"{u}int{bits}"))
        for u in ("", "u")
        for bits in (8, 16, 32, 64)
    },
    **{kind.__name__: floats(kind) for kind in (np.float16, np.float32, np.float64)},
    **{
        str(kind): decimals(kind)
        for kind in [
            pa.decimal32(9, 2),
            pa.decimal64(18, 0),
            pa.decimal128(38, 10),
            pa.decimal128(10, -2),
            pa.decimal256(20, 2),
            pa.decimal256(76, 30),
        ]
    },
    "date32": temporal(pa.date32(), DAY, -(2**31), 2**31 - 1, instant),
    "date64": temporal(pa.date64(), 10**6, -(2**31), 2**31 - 1, instant, step=86_400_000),
    **{
        f"time[{unit}]": temporal(
            (pa.time32 if nanos > 1000 else pa.time64)(unit),
            nanos,
            0,
            DAY // nanos - 1,
            time_of_day,
        )
        for unit, nanos in NANOS.items()
    },
    **{
        f"duration[{unit}]": temporal(
            pa.duration(unit), nanos, -farthest(unit), farthest(unit), duration
        )
        for unit, nanos in NANOS.items()
    },
    **{
        f"timestamp[{unit}, {zone}]": temporal(
            pa.timestamp(unit, zone), nanos, -farthest(unit), farthest(unit), instant
        )
        for unit, nanos in NANOS.items()
        for zone in ZONES
    },
    "interval": chosen(
        pa.month_day_nano_interval(), [(1, 2, 3)], set_aside, ["1 mons 2 days 0.000000003 secs"]
    ),
    **{
        str(kind): chosen(kind, WORDS)
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    **{
        str(kind): chosen(kind, BYTES, data)
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))
    },
    "unmarked text": chosen(pa.binary(), [word.encode() for word in WORDS], data),
    "dictionary": changed(chosen(pa.string(), WORDS), pc.dictionary_encode),
    "dictionary of moments": changed(
        temporal(pa.timestamp("us", "+05:45"), 1000, 0, 2**52, instant), pc.dictionary_encode
    ),
    "run ends": changed(integers(np.dtype("int64")), pc.run_end_encode),
    **{
        kind.__name__: chosen(kind(pa.int64()), [[2**62 + 1, None], []], nested)
        for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    },
    "fixed list": chosen(
        pa.list_(pa.float64(), 2), [[0.1, np.inf]], lambda c: list(map(float, nested(c)))
    ),
    "list of bytes": chosen(pa.list_(pa.binary()), [BYTES], lambda c: list(map(data, nested(c)))),
    "list of moments": chosen(
        pa.list_(pa.timestamp("ms")),
        [[2**62]],
        lambda c: list(map(instant, nested(c))),
        [[2**62 * 10**6]],
    ),
    "list with offsets": chosen(
        pa.list_(pa.timestamp("ms", "+05:30")),
        [[NOON]],
        set_aside,
        ['["2026-01-01 17:30:00+05:30"]'],
    ),
    "struct": chosen(pa.struct({"a": pa.int8(), "b": pa.string()}), [{"a": 1, "b": "é"}], nested),
    "empty struct": chosen(pa.struct([]), [{}], nested),
    "map": chosen(pa.map_(pa.string(), pa.int8()), [{"k": 1}], lambda cell: dict(nested(cell))),
    "sparse union": union(dense=False),
    "dense union": union(dense=True),
    "uuid": extension(pa.uuid(), chosen(pa.binary(16), [KEY.bytes], str, [str(KEY)])),
    "json": extension(pa.json_(), chosen(pa.string(), ['{"a": 1}', "[]"])),
    "bool8": extension(pa.bool8(), chosen(pa.int8(), [0, 1], boolean)),
    "opaque": extension(pa.opaque(pa.string(), "numeric", "maker"), chosen(pa.string(), ["1.50"])),
    "tensor": extension(
        pa.fixed_shape_tensor(pa.int8(), [2, 1]), chosen(pa.list_(pa.int8(), 2), [[1, 2]], nested)
    ),
    "geometry": extension(Geometry(), chosen(pa.binary(), [POINT], data)),
}
