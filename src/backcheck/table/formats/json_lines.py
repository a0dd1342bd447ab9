"""JSON Lines. A first pass finds every key and its type, since one may first appear at the end."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats import base
from backcheck.table.formats.base import ALL_DIGITS, Block, Piece, common_type
from backcheck.table.formats.damage import Damage, Fault
from backcheck.table.formats.json_numbers import decoders_for, with_every_digit
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import check_width
from backcheck.table.names import distinct_names
from backcheck.table.objects import series_of

_PLAIN = {str, int, float, bool, type(None)}
_MOST_TRIES = 20  # each parses the line again
_WHOLE_FLOATS = 2**53  # past this, floats skip whole numbers


@dataclass(frozen=True)
class Objects:
    """The objects between two offsets of a UTF-8 file."""

    path: Path
    start: int
    stop: int
    first_line: int

    def blocks(self) -> Iterator[Block]:
        return (block for block, _ in self.blocks_and_remainders())

    def blocks_and_remainders(self) -> Iterator[tuple[Block, "Objects"]]:
        line = self.first_line
        with open_utf8(self.path, self.start) as file:
            while (left := self.stop - file.tell()) > 0:
                lines = decoded_lines(read_lines(file, min(base.BLOCK_BYTES, left)), line)
                block = _block(lines, line, file.tell() / self.stop)
                line += len(lines)
                if block.damage and not block.cells.width:  # not even one member is whole
                    raise InputError(f"line {block.damage[0].line} is cut short")
                if block.cells.width:
                    yield block, replace(self, start=file.tell(), first_line=line)
                elif not lines:
                    return


class JsonLines:
    unit = "line"
    digits = ALL_DIGITS

    def __init__(self, text: PlainText) -> None:
        self._text = text
        self.notices, self.encoding = text.notices, text.encoding
        self.dtypes: dict[str, pl.DataType] = {}
        self._remainders = [Objects(text.path, 0, text.path.stat().st_size, 1)]
        long: set[str] = set()
        for block, rest in self._remainders[0].blocks_and_remainders():
            long.update(cells.name for cells in block.cells if _is_past_floats(cells))
            for name, dtype in block.cells.schema.items():
                dtype = common_type(self.dtypes.get(name, dtype), dtype)
                self.dtypes[name] = pl.String() if name in long and dtype.is_float() else dtype
            check_width(len(self.dtypes), "it")
            self._remainders.append(rest)
        if not self.dtypes:
            raise InputError("it is empty")

    def blocks(self) -> Iterator[Block]:
        return self._remainders[0].blocks()

    def pieces(self) -> list[Piece]:
        heads = self._remainders[: -1 : base.BLOCKS_PER_PIECE]
        stops = [head.start for head in heads[1:]] + [heads[0].stop]
        return [replace(head, stop=stop) for head, stop in zip(heads, stops, strict=True)]


def _is_past_floats(cells: pl.Series) -> bool:
    return cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= _WHOLE_FLOATS).any()


def _block(lines: list[str], first_line: int, done: float) -> Block:
    found, damage = {}, []
    for line, (text, decoder) in enumerate(
        zip(lines, decoders_for(lines), strict=True), first_line
    ):
        if (record := _parse(text, decoder)) is not None:
            found[line] = record
        elif not text.endswith("\n") and (record := _before_the_cut(text, decoder)) is not None:
            found[line] = record
            damage.append(Damage(line, Fault.CUT))
        elif text.strip():
            raise InputError(f"line {line} is not a JSON object; JSON Lines has one on each line")
    return Block(frame_of(found.values()), np.array(list(found)), done, damage=damage)


def _parse(text: str, decoder: json.JSONDecoder) -> dict[str, Any] | None:
    try:
        found = decoder.decode(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _before_the_cut(text: str, decoder: json.JSONDecoder) -> dict[str, Any] | None:
    """The whole members of an object that was never closed."""
    if not text.lstrip().startswith("{") or text.count("{") <= text.count("}"):
        return None
    commas = [found.start() for found in re.finditer(",", text)][-_MOST_TRIES:]
    return next(filter(None, (_parse(text[:at] + "}", decoder) for at in reversed(commas))), {})


def frame_of(records: Collection[dict[str, Any]]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in records for name in row)
    check_width(len(names), "it")
    pairs = zip(distinct_names(names), names, strict=True)
    return pl.DataFrame(
        {name: _column(name, [row.get(key) for row in records]) for name, key in pairs}
    )


def _column(name: str, values: list[Any]) -> pl.Series:
    """A list or an object is kept as its JSON text, so that no two shapes can clash."""
    types = set(map(type, values))
    if not types.isdisjoint({list, dict}):
        values = [
            json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
            for value in values
        ]
    return series_of(name, values if types <= _PLAIN else with_every_digit(values))
