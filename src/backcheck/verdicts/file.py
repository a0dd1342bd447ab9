"""A file of verdicts, as the page writes it and as a spreadsheet saves it again."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from backcheck.errors import InputError
from backcheck.evidence.suspects import as_listed
from backcheck.table import fingerprints
from backcheck.table.frames import is_path
from backcheck.table.names import closest
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.source import open_table
from backcheck.table.text import printable, quoted

COLUMNS = ["cause", "row", "column", "was", "verdict", "value", "fingerprint"]

_MOST_VERDICTS = 1_000_000
_NAMED = 5  # lost verdicts that get a notice each; the others share one
# What no spreadsheet would run or rewrite. The page puts an apostrophe before any other text.
_PLAIN = re.compile(r"'*(?!(true|false)$)[a-z][^0-9]*", re.I | re.A)


class Verdict(NamedTuple):
    """On a cause, on those of its cells that hold `was`, on a row, or on a cell."""

    file: str
    place: str  # in the file, as in "line 3"
    cause: str | None
    row: int | None
    column: str | None
    was: str | None
    is_wrong: bool
    value: str | None
    fingerprint: str = ""

    @property
    def names_cell(self) -> bool:
        return self.column is not None or "-" in self.fingerprint

    @property
    def changes_cell(self) -> bool:
        return self.value is not None and self.value != (self.was or "")

    def fits(self, cell: str | None) -> bool:
        """Whether the cell still reads `was`, which the page may have cut short."""
        text, was = printable((cell or "").strip()), printable((self.was or "").strip())
        if was.endswith("…") and len(was) > 1 and text.startswith(was[:-1].rstrip()):
            return True
        number = parse_number(was) if re.fullmatch(r"[-+0-9.eE]{1,15}", was) else None
        return was in (text, text.removeprefix("'")) or (
            number is not None
            and not text.strip("-+0123456789.eE")
            and number == parse_number(text)
        )


class Lost(NamedTuple):
    """A verdict that finds nothing to apply to."""

    verdict: Verdict
    why: str


def notices_of(lost: Sequence[Lost]) -> list[str]:
    notices = [f"{one.file}, {one.place}, does not apply: {why}" for one, why in lost[:_NAMED]]
    if rest := [one.place for one, _ in lost[_NAMED:]]:
        places = ", ".join(rest[: 4 * _NAMED]) + ", ..." * (len(rest) > 4 * _NAMED)
        notices.append(f"of the other verdicts, {len(rest):,} cannot be applied either: {places}")
    return notices


def read_verdicts(given: Any) -> list[Verdict]:
    """From a table in any format. Of two verdicts on one thing, the later stands."""
    source = open_table(given)
    name, found = (
        printable(source.name) if is_path(given) else "the verdicts",
        dict[tuple[Any, ...], Verdict](),
    )
    names = {column.lower(): column for column in source.names}
    if "verdict" not in names or not {"cause", "row", "fingerprint"} & names.keys():
        raise InputError(f"{name} needs the columns {','.join(COLUMNS)}")
    for batch in (one for part in source.partitions() for one in part.batches(_MOST_VERDICTS)):
        cells = {own: texts_of(batch.written[names[own]]) for own in COLUMNS if own in names}
        for line, *texts in zip(batch.lines, *cells.values(), strict=True):
            place = f"{source.unit} {line}"
            try:
                one = _verdict(name, place, dict(zip(cells, texts, strict=True)))
            except InputError as error:
                raise InputError(f"{name}, {place}: {error}") from None
            if one:
                named = (
                    (one.cause, one.was) if one.cause else (one.fingerprint, one.row, one.column)
                )
                found.pop(named, None)
                found[named] = one
        if len(found) > _MOST_VERDICTS:
            raise InputError(
                f"{name} has more than {_MOST_VERDICTS:,} verdicts, which is the limit"
            )
    return list(found.values())


def _verdict(file: str, place: str, cells: dict[str, Any]) -> Verdict | None:
    """None for a line that nobody has judged yet."""
    cause, row, column, was, said, value, mark = (_unprotected(cells.get(n)) for n in COLUMNS)
    said, row, mark = ((text or "").strip().lower() for text in (said, row, mark))
    if not said and value is None:
        return None
    if said not in ("fine", "wrong"):
        close = closest(said, ["fine", "wrong"])
        hint = f"did you mean {quoted(close)}?" if close else "write fine or wrong"
        raise InputError(f"{quoted(said)} is not a verdict; {hint}")
    if row and not re.fullmatch(r"[0-9]{1,15}(\.0)?", row):
        raise InputError(f"the row is {quoted(row)}, and must be a position from 0")
    if mark and not fingerprints.PATTERN.fullmatch(mark):
        raise InputError(f"{quoted(mark)} is not a fingerprint; copy it whole from the cells")
    is_wrong, cause = said == "wrong", as_listed(cause or "")
    value = value if is_wrong else None
    if not row and not mark:
        if not cause:
            raise InputError("name a cause, or a cell by its fingerprint or by its row and column")
        return Verdict(file, place, cause, None, None, was, is_wrong, value)
    position, column = int(float(row)) if row else None, column if (column or "").strip() else None
    one = Verdict(file, place, None, position, column, was or "", is_wrong, value, mark)
    return one if one.names_cell else one._replace(value=None)


def _unprotected(text: str | None) -> str | None:
    """An apostrophe alone is empty text, where an empty cell says nothing.

    A space that belongs to the text comes after an apostrophe, so any other is layout.

    >>> [_unprotected(text) for text in ["'007", "'=A1", "'s-Gravenhage", "'", ""]]
    ['007', '=A1', "'s-Gravenhage", '', None]
    """
    text = (text or "").lstrip(" ")
    if text and text[0] == "'" and not _PLAIN.fullmatch(text):
        return text[1:]
    return text or None
