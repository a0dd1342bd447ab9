"""Editing fields of delimited text. The reader's own parser says what a record holds."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, cast

from backcheck.table.copies.edits import Edit, Left, RowEdit, Unfit, not_as_read
from backcheck.table.copies.lines import Lines, Splice
from backcheck.table.formats.damage import fitted
from backcheck.table.formats.records import Dialect, Records
from backcheck.table.formats.spans import in_quotes, spans_of
from backcheck.table.write.sinks import is_formula

_BROKEN = "its row's quotes are broken, and the change would move other cells"


@dataclass(frozen=True)
class FieldEditor:
    dialect: Dialect
    width: int
    verbatim: bool  # whether text may become a formula

    def __call__(self, lines: Lines, rows: Sequence[RowEdit]) -> Left:
        left: Left = {}
        for row in rows:
            lines.pass_to(row.line)
            written, fields = self._take_record(lines)
            cells = self._cells(fields)
            read = [*((edit.place, edit.old) for edit in row.cells), *enumerate(row.dropped or ())]
            if not written or any(cells[at] != self._trimmed(old, at) for at, old in read):
                raise not_as_read("line", row.line)
            if row.dropped is not None:
                continue
            for edit in row.cells:
                try:
                    written, fields = self._edited(lines, written, fields, edit)
                except Unfit as why:
                    left[row.line, edit.place] = str(why)
            lines.write(written)
        return left

    def _take_record(self, lines: Lines) -> tuple[bytes, list[str]]:
        taken: list[bytes] = []

        def more() -> str:
            if line := lines.take():
                taken.append(line)
            return _as_read(lines.decoded(line), lines.any_end)

        fields, count = self._parse(more)
        lines.give_back(taken[count:])  # those that a stray quote led the parser on to
        return b"".join(taken[:count]), fields

    def _parse(self, more: Callable[[], str]) -> tuple[list[str], int]:
        """The fields of the next record, and the count of its lines."""
        records = Records([more()], 0, self.dialect, cast(IO[bytes], _Feed(more)))
        return next(iter(records)).fields, records.next_line

    def _cells(self, fields: list[str]) -> list[str]:
        *others, last = fitted(fields, self.width, self.dialect.separator)[0]
        return [*others, last.rstrip("\r")]

    def _trimmed(self, text: str | None, place: int) -> str:
        """Where lines end with two returns, the reader may keep one in the last cell."""
        return (text or "").rstrip("\r" * (place == self.width - 1))

    def _edited(
        self, lines: Lines, written: bytes, fields: list[str], edit: Edit
    ) -> tuple[bytes, list[str]]:
        old, new = edit.old or "", edit.new or ""
        if not self.verbatim and is_formula(new) and not (is_formula(old) and old[0] == new[0]):
            raise Unfit("a spreadsheet would run the new text (the verbatim option allows that)")
        expected = self._cells(fields)
        expected[edit.place] = self._trimmed(new, edit.place)
        for splice in self._ways(lines.decoded(written), fields, edit, lines.any_end):
            result = lines.spliced(written, splice)
            own = re.findall(r".*\n|.+", _as_read(lines.decoded(result), lines.any_end))
            found, count = self._parse(partial(next, iter(own), ""))
            if count == len(own) and self._cells(found) == expected:
                return result, found
        raise Unfit(_BROKEN)

    def _ways(self, text: str, fields: list[str], edit: Edit, any_end: bool) -> Iterator[Splice]:
        """To write the new text, the least disturbing first."""
        spans, separator = spans_of(text, fields, self.dialect, any_end), self.dialect.separator
        if not spans:
            raise Unfit(_BROKEN)
        if edit.place >= len(spans):  # the row is short
            start = stop = spans[-1][1]
            lead = '""'.join(separator * (edit.place + 1 - len(spans)))
            lead = lead if separator == " " else lead.replace('"', "")
        else:
            start, stop, lead = *spans[edit.place], ""
        is_long = edit.place == self.width - 1 and any(f.strip() for f in fields[self.width :])
        stop = spans[-1][1] if is_long else stop
        if (edit.old or "").endswith("\r") and text.startswith(edit.old or "", start):
            stop = start + len(edit.old or "")
        was, new = text[start:stop], edit.new or ""
        if any_end and "\r" in was:
            new = new.replace("\n", "\r\n" if "\r\n" in was else "\r")
        is_bare = was == (edit.old or "") or not was.startswith('"')
        if is_bare and not self._needs_quotes(new, was):
            yield start, stop, lead + new
        if '\\"' in was[:-1] and was != in_quotes(edit.old or ""):
            yield start, stop, '"' + re.sub(r'(["\\])', r"\\\1", new) + '"'
        yield start, stop, lead + in_quotes(new)

    def _needs_quotes(self, new: str, was: str) -> bool:
        """A mark that the field already had without quotes does not call for them."""
        marks = self.dialect.separator + '"' * self.dialect.quotes
        is_stray = new.startswith('"') and not was.startswith('"')
        is_gone = not new and (self.width == 1 or self.dialect.separator == " ")
        return is_stray or is_gone or any(m in new and m not in was for m in marks + "\r\n")


class _Feed:
    """Lines, as the file that the parser goes on with."""

    def __init__(self, more: Callable[[], str]) -> None:
        self._more = more

    def read(self, _: int) -> bytes:
        return self._more().encode()

    def readline(self, _: int) -> bytes:
        return b""


def _as_read(text: str, any_end: bool) -> str:
    return re.sub(r"\r\n?", "\n", text) if any_end else text
