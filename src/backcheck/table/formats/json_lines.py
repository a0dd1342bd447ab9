"""JSON Lines. A first pass finds every key and its type, since one may first appear at the end."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats import base
from backcheck.table.formats.base import Block, Piece, common_type
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import check_width
from backcheck.table.names import distinct_names
from backcheck.table.objects import series_of


@dataclass(frozen=True)
class Objects:
    """The objects between two offsets of a UTF-8 file."""

    path: Path
    start: int
    stop: int
    first_line: int

    def blocks(self) -> Iterator[Block]:
        return (block for block, _ in self.blocks_and_rests())

    def blocks_and_rests(self) -> Iterator[tuple[Block, "Objects"]]:
        line = self.first_line
        with open_utf8(self.path, self.start) as file:
            while (left := self.stop - file.tell()) > 0:
                lines = decoded_lines(read_lines(file, min(base.BLOCK_BYTES, left)), line)
                found = {
                    at: _parse(text, at) for at, text in enumerate(lines, line) if text.strip()
                }
                line += len(lines)
                block = Block(_frame(found), np.array(list(found)), file.tell() / self.stop)
                if block.cells.width:
                    yield block, replace(self, start=file.tell(), first_line=line)
                elif not lines:
                    return


class JsonLines:
    unit = "line"

    def __init__(self, text: PlainText) -> None:
        self._text = text
        self.notices = text.notices
        self.dtypes: dict[str, pl.DataType] = {}
        self._rests = [Objects(text.path, 0, text.path.stat().st_size, 1)]
        for block, rest in self._rests[0].blocks_and_rests():
            for name, dtype in block.cells.schema.items():
                self.dtypes[name] = common_type(self.dtypes.get(name, dtype), dtype)
            check_width(len(self.dtypes), "it")
            self._rests.append(rest)
        if not self.dtypes:
            raise InputError("it is empty")

    def blocks(self) -> Iterator[Block]:
        return self._rests[0].blocks()

    def pieces(self) -> list[Piece]:
        heads = self._rests[: -1 : base.BLOCKS_PER_PIECE]
        stops = [head.start for head in heads[1:]] + [heads[0].stop]
        return [replace(head, stop=stop) for head, stop in zip(heads, stops, strict=True)]


def _parse(text: str, line: int) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise InputError(f"line {line} is not a JSON object; JSON Lines has one on each line")
    return found


def _frame(objects: dict[int, dict[str, Any]]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in objects.values() for name in row)
    check_width(len(names), "it")
    pairs = zip(distinct_names(names), names, strict=True)
    return pl.DataFrame(
        {name: _column(name, [row.get(key) for row in objects.values()]) for name, key in pairs}
    )


def _column(name: str, values: list[Any]) -> pl.Series:
    """A list or an object is kept as its JSON text, so that no two shapes can clash."""
    if not {list, dict}.isdisjoint(map(type, values)):
        values = [
            json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
            for value in values
        ]
    return series_of(name, values)
