"""Which columns name a person or an account, and so are not quoted in files that get passed on."""

import re
from collections.abc import Sequence

from backcheck.table.names import suggests_code, suggests_serial
from backcheck.table.schema.columns import Column

_ADDRESS = re.compile(r"[^\s@]@[^\s@]")
_ONE_WORD = re.compile(r"[\w.:/#+-]+|[0-9 +().-]+")
_BAND = re.compile(r"[0-9]{1,3} ?- ?[0-9]{1,3}|[0-9]+0[01] ?- ?[0-9]+(?:00|99)")
_YEAR = re.compile(r"(?<![0-9])(?:19|20)[0-9][0-9](?![0-9])")
_SERIAL_DIGITS = 4  # fewer name a model or a grade, as A320 does
_LOGIN = re.compile(r"(?:^|[\W_])(?:user|user_?name|login|e?mail|ssn|iban|[gu]uid)$", re.I)


def is_private(column: Column, texts: Sequence[str]) -> bool:
    """Whether it holds identifiers or addresses, however often each is repeated."""
    name = column.name
    if column.kind in ("identifier", "text") or _LOGIN.search(name):
        return True
    if suggests_code(name) and not name.lower().endswith("code"):  # a status or a country has one
        return True
    is_numbered = suggests_serial(name) and not suggests_code(name)
    if is_numbered and any(re.match("[^.]*[0-9]{3}", text) for text in texts):
        return True
    return column.kind != "number" and any(_ADDRESS.search(t) or _is_serial(t) for t in texts)


def _is_serial(text: str) -> bool:
    """
    >>> [_is_serial(text) for text in ["C10442", "+44 20 7946 0000", "FY2026", "18-64"]]
    [True, True, False, False]
    """
    if not _ONE_WORD.fullmatch(text) or _BAND.fullmatch(text):
        return False
    is_year = _YEAR.search(text) and not re.search("[0-9]{3}", _YEAR.sub("", text))
    return sum(map(str.isdigit, text)) >= _SERIAL_DIGITS and not is_year
