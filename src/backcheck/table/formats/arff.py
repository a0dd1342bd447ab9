"""Weka's ARFF: declared attributes above the rows, one to a line."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats import base
from backcheck.table.formats.arff_syntax import Attribute, attribute_of, in_iso, values_in, words_of
from backcheck.table.formats.base import Block, Piece
from backcheck.table.formats.damage import Damage, fitted
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import check_width
from backcheck.table.names import unique_names

_WEIGHTED = "the row has a weight, which was left out"


@dataclass(frozen=True)
class _Rows:
    """Those between two offsets of a UTF-8 file."""

    path: Path
    attributes: tuple[Attribute, ...]
    start: int
    stop: int
    first_line: int

    def blocks(self) -> Iterator[Block]:
        step = base.BLOCK_CELLS // len(self.attributes) + 1  # a short sparse line is many cells
        for data, line, end in self._stretches(base.BLOCK_BYTES):
            lines = enumerate(decoded_lines(data, line), line)
            while some := list(islice(lines, step)):
                yield self._parse(some, end / self.stop)

    def split(self) -> Iterator["_Rows"]:
        for data, line, end in self._stretches(base.BLOCKS_PER_PIECE * base.BLOCK_BYTES):
            yield replace(self, start=end - len(data), stop=end, first_line=line)

    def _stretches(self, size: int) -> Iterator[tuple[bytes, int, int]]:
        """Whole lines, with the number of the first and the offset past the last."""
        line = self.first_line
        with open_utf8(self.path, self.start) as file:
            while (left := self.stop - file.tell()) > 0 and (
                data := read_lines(file, min(size, left))
            ):
                yield data, line, file.tell()
                line += data.count(b"\n")

    def _parse(self, lines: list[tuple[int, str]], done: float) -> Block:
        rows: dict[int, list[str]] = {}
        faults: dict[str, list[int]] = {}
        damage, width = [], len(self.attributes)
        for line, text in lines:
            try:
                values, is_weighted = values_in(text, self.attributes)
            except ValueError:
                raise InputError(f"line {line} is not a sparse row of its attributes") from None
            if any(values):
                rows[line], misfit = fitted(values, width, ",")
                if misfit:
                    damage.append(
                        Damage(line, misfit, self.attributes[-1].name, len(values), width)
                    )
                if is_weighted:
                    faults.setdefault(_WEIGHTED, []).append(line)
        columns = {
            attribute.name: _column([row[place] for row in rows.values()], attribute.date_layout)
            for place, attribute in enumerate(self.attributes)
        }
        return Block(pl.DataFrame(columns), np.array(list(rows), np.int64), done, faults, damage)


class Arff:
    unit = "line"

    def __init__(self, text: PlainText) -> None:
        self._text, self.notices = text, text.notices
        with open_utf8(text.path) as file:
            declared, line = _read_header(file)
            start = file.tell()
        names = unique_names(attribute.name for attribute in declared)
        attributes = [one._replace(name=name) for one, name in zip(declared, names, strict=True)]
        self._all = _Rows(text.path, tuple(attributes), start, text.path.stat().st_size, line)
        self.dtypes: dict[str, pl.DataType] = {
            one.name: pl.Categorical() if one.is_nominal else pl.String() for one in attributes
        }

    def blocks(self) -> Iterator[Block]:
        return self._all.blocks()

    def pieces(self) -> list[Piece]:
        return list(self._all.split())


def _read_header(file: IO[bytes]) -> tuple[list[Attribute], int]:
    """The attributes, and the line after @data. A relational one is a single cell of text."""
    attributes: list[Attribute] = []
    line = depth = 0
    while data := read_lines(file, 1):
        keyword, *words = words_of(decoded_lines(data, line := line + 1)[0]) or [""]
        if keyword.lower() == "@data" and attributes:
            return attributes, line + 1
        if keyword.lower() == "@attribute":
            attributes += [attribute_of(words)] * (depth == 0)
            depth += [word.lower() for word in words[1:2]] == ["relational"]
            check_width(len(attributes), "it")
        depth -= depth > 0 and keyword.lower() == "@end"
    raise InputError("it has no @data line, so it is not an ARFF file")


def _column(texts: list[str], date_layout: str | None) -> pl.Series:
    if date_layout:
        dates = {text: in_iso(text, date_layout) for text in set(texts)}
        texts = [dates[text] for text in texts]
    return pl.Series(texts, dtype=pl.String).replace("", None)
