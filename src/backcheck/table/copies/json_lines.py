"""Editing values in JSON Lines. A value keeps its type, and the rest of its line its bytes."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import polars as pl

from backcheck.table.copies.edits import Edit, Left, RowEdit, Unfit, not_as_read
from backcheck.table.copies.lines import Lines
from backcheck.table.copies.values import is_same, number_in
from backcheck.table.names import distinct_names
from backcheck.table.parse.values import text_of

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s{:,]*")
_COLON = re.compile(r"\s*:\s*")
_BOOLEANS = {"true": True, "false": False}


class _Member(NamedTuple):
    value: Any
    start: int
    stop: int


@dataclass(frozen=True)
class ValueEditor:
    dtypes: Mapping[str, pl.DataType]

    def __call__(self, lines: Lines, rows: Sequence[RowEdit]) -> Left:
        left: Left = {}
        names = list(self.dtypes)
        for row in rows:
            lines.pass_to(row.line)
            written = lines.take()
            members, is_whole = _members(lines.decoded(written))
            values = {name: member.value for name, member in members.items()}
            read = [*((edit.place, edit.old) for edit in row.cells), *enumerate(row.dropped or ())]
            if is_whole and not all(is_same(values.get(names[at]), old) for at, old in read):
                raise not_as_read("line", row.line)
            if not is_whole and (not written or written.endswith(b"\n")):
                raise not_as_read("line", row.line)
            if row.dropped is not None and is_whole:
                continue
            if row.dropped is not None:
                left[row.line, None] = "its line is cut short"
            for edit in row.cells:
                try:
                    written = self._edited(lines, written, names[edit.place], edit)
                except Unfit as why:
                    left[row.line, edit.place] = str(why)
            lines.write(written)
        return left

    def _edited(self, lines: Lines, written: bytes, name: str, edit: Edit) -> bytes:
        members, is_whole = _members(text := lines.decoded(written))
        if not is_whole:
            raise Unfit("its line is cut short")
        comma, colon = (", ", ": ") if '": ' in text else (",", ":")
        end = max((member.stop for member in members.values()), default=text.index("{") + 1)
        old, start, stop = members.get(name, (None, end, end))
        new = _value(edit.new, old, self.dtypes[name])
        if isinstance(old, _Nested) and _exactly(text[start:stop]) != _exactly(old):
            raise Unfit("its other values would not all be written back as they are")

        def with_new(escapes: bool) -> bytes:
            piece = json.dumps(new, ensure_ascii=escapes, separators=(comma, colon))
            if name not in members:
                piece = (
                    comma * bool(members) + json.dumps(name, ensure_ascii=escapes) + colon + piece
                )
            return lines.spliced(written, (start, stop, piece))

        with suppress(Unfit):  # escapes need no more of an encoding than ASCII
            return with_new(escapes=text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text)))
        return with_new(escapes=True)


def _members(text: str) -> tuple[dict[str, _Member], bool]:
    """By the reader's names, and whether the object is closed. Of a repeated key, the last."""
    members, at = {}, 0
    try:
        while text[at := _after(_BETWEEN, text, at)] != "}":
            key, at = _DECODER.raw_decode(text, at)
            value, at = _DECODER.raw_decode(text, start := _after(_COLON, text, at))
            members[key] = _Member(value, start, at)
    except (ValueError, IndexError, TypeError):
        return {}, False
    return dict(zip(distinct_names(members), map(_as_read, members.values()), strict=True)), True


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _as_read(member: _Member) -> _Member:
    value = member.value
    if isinstance(value, list | dict):
        return member._replace(value=_Nested(json.dumps(value, ensure_ascii=False)))
    return member


class _Nested(str):
    """A list or an object, as the JSON text that the reader holds it in."""


def _value(text: str | None, old: Any, dtype: pl.DataType) -> Any:
    """Of the type of the old value or, for a null, of its column."""
    if isinstance(old, str) and text_of(old) != old:
        raise Unfit("it holds half of a surrogate pair, which would be lost")
    if old is None or old != old:
        old = False if dtype == pl.Boolean else 0 if dtype.is_numeric() else ""
    new: Any = text
    if text is None:
        return None
    if isinstance(old, _Nested):
        new = _nested(text, old)
    elif isinstance(old, bool):
        new = _BOOLEANS.get(text)
    elif not isinstance(old, str):
        new = number_in(text)
        if isinstance(old, float) and new is not None and float(new) == new:
            new = float(new)
    if new is None:
        raise Unfit("the new text is no value of the JSON type that the cell has")
    return new


def _nested(text: str, old: str) -> Any:
    """A list for a list and an object for an object, if it will be read back as this text."""
    with suppress(ValueError, RecursionError):
        new = json.loads(text)
        if text[0] == old[0] and json.dumps(new, ensure_ascii=False) == text:
            return new
    return None


def _exactly(text: str) -> Any:
    """With every digit of each number, and every repeated key."""
    return json.loads(text, parse_float=Decimal, parse_constant=str, object_pairs_hook=list)
