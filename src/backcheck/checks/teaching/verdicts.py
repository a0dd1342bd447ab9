"""A file of verdicts, as the page writes it and as a spreadsheet saves it again."""

import re
from typing import Any, NamedTuple

from backcheck.errors import InputError
from backcheck.table.frames import is_path
from backcheck.table.names import closest
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.source import open_table
from backcheck.table.text import printable, quoted

COLUMNS = ["cause", "row", "column", "was", "verdict", "value"]

_MOST_VERDICTS = 1_000_000
# What no spreadsheet would run or rewrite. The page puts an apostrophe before any other text.
_PLAIN = re.compile(r"'*(?!(true|false)$)[a-z][^0-9]*", re.I | re.A)


class Verdict(NamedTuple):
    place: str  # in the file
    cause: str | None
    row: int | None
    column: str | None  # with a row, None is for the whole row
    was: str
    is_wrong: bool
    value: str | None

    def fits(self, cell: str | None) -> bool:
        """Whether the cell still reads `was`, which the page may have cut short."""
        text, was = printable((cell or "").strip()), printable(self.was.strip())
        if was.endswith("…") and len(was) > 1 and text.startswith(was[:-1].rstrip()):
            return True
        number = parse_number(was) if re.fullmatch(r"[-+0-9.eE]{1,15}", was) else None
        return was in (text, text.removeprefix("'")) or (
            number is not None
            and not text.strip("-+0123456789.eE")
            and number == parse_number(text)
        )


def read_verdicts(given: Any) -> list[Verdict]:
    """From a table in any format. Of two verdicts on one thing, the later stands."""
    source = open_table(given)
    name, found = printable(source.name) if is_path(given) else "the verdicts", {}
    names = {column.lower(): column for column in source.names}
    if "verdict" not in names or not {"cause", "row"} & names.keys():
        raise InputError(f"{name} needs the columns {','.join(COLUMNS)}")
    for batch in (one for part in source.partitions() for one in part.batches(_MOST_VERDICTS)):
        cells = {own: texts_of(batch.written[names[own]]) for own in COLUMNS if own in names}
        for line, *texts in zip(batch.lines, *cells.values(), strict=True):
            place = f"{name}, {source.unit} {line}"
            try:
                verdict = _verdict(
                    place, dict.fromkeys(COLUMNS) | dict(zip(cells, texts, strict=True))
                )
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if verdict:
                found[verdict.cause, verdict.row, verdict.column] = verdict
        if len(found) > _MOST_VERDICTS:
            raise InputError(
                f"{name} has more than {_MOST_VERDICTS:,} verdicts, which is the limit"
            )
    return list(found.values())


def _verdict(place: str, cells: dict[str, Any]) -> Verdict | None:
    """None for a line that nobody has judged yet."""
    cause, row, column, was, said, value = (_unprotected(cells[name]) for name in COLUMNS)
    said, row, cause = (said or "").strip().lower(), (row or "").strip(), (cause or "").strip()
    if not said and value is None:
        return None
    if said not in ("fine", "wrong"):
        close = closest(said, ["fine", "wrong"])
        hint = f"did you mean {quoted(close)}?" if close else "write fine or wrong"
        raise InputError(f"{quoted(said)} is not a verdict; {hint}")
    if row and not re.fullmatch(r"[0-9]{1,15}(\.0)?", row):
        raise InputError(f"the row is {quoted(row)}, and must be a position from 0")
    if not row and not cause:
        raise InputError("name a cause, or a cell by its row and column")
    is_wrong = said == "wrong"
    if not row:
        return Verdict(
            place,
            printable(cause).replace("\xa0", " "),
            None,
            None,
            "",
            is_wrong,
            value if is_wrong else None,
        )
    column, value = (column, value) if (column or "").strip() else (None, None)
    return Verdict(
        place, None, int(float(row)), column, was or "", is_wrong, value if is_wrong else None
    )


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
