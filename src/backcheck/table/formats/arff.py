"""Weka's ARFF: declared attributes above comma-separated rows."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats.base import Block, Piece
from backcheck.table.formats.delimited import Stretch
from backcheck.table.formats.records import Dialect
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import check_width
from backcheck.table.names import unique_names

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'((?:\\.|[^'])*)'|"([^"]*)"|([^\s{]+))\s*(.*)""", re.I)


class Arff:
    unit = "line"

    def __init__(self, text: PlainText) -> None:
        self._text = text
        names: list[str] = []
        nominal, line = [], 1
        with open_utf8(text.path) as file:
            while True:
                if not (data := read_lines(file, 1)):
                    raise InputError("it has no @data line, so it is not an ARFF file")
                entry = decoded_lines(data, line)[0].strip()
                line += 1
                if entry.lower().startswith("@data") and names:
                    break
                if found := _ATTRIBUTE.match(entry):
                    names.append(found[1] or found[2] or found[3])
                    nominal.append(found[4].startswith("{"))
                    check_width(len(names), "it")
            start, head = file.tell(), file.read(2**18)
        dialect = Dialect(",", '"' if head.count(b'"') > head.count(b"'") else "'", arff=True)
        names = unique_names(names)
        self._all = Stretch(text.path, dialect, tuple(names), start, text.path.stat().st_size, line)
        self.notices = text.notices
        self.dtypes: dict[str, pl.DataType] = {
            name: pl.Categorical() if is_nominal else pl.String()
            for name, is_nominal in zip(names, nominal, strict=True)
        }

    def blocks(self) -> Iterator[Block]:
        for block in self._all.blocks():
            yield replace(block, cells=block.cells.select(pl.all().str.strip_chars()))

    def pieces(self) -> list[Piece]:
        return list(self._all.split())
