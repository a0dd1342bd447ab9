"""Text that a program damaged on its way."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from html.entities import html5
from typing import Self

from backcheck.checks import words
from backcheck.checks.suspects import Suspects
from backcheck.checks.texts import columns_of, with_rows
from backcheck.parts import Part
from backcheck.table.schema.encoded import EncodedTable

_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>")
# What the bytes after the first of a UTF-8 character look like in Windows-1252 or Latin-1.
_TRAILING = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
_MISREAD = re.compile(
    f"[\xc2-\xc5]{_TRAILING}|[\xe2\xef]{_TRAILING}{{2}}|(?:[\xc6-\xf0]{_TRAILING}{{1,3}}){{2,}}"
)
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_ANY = re.compile("|".join([_ENTITY.pattern, _MISREAD.pattern, _UNSEEN.pattern, "\ufffd"]))


class DamagedText(Part, tag="damaged", frozen=True):
    """Text holds an HTML entity, was decoded in the wrong way, or has an invisible character.

        title is Fast &amp; Furious, which holds an HTML entity

    The fix is the text as it was meant, where that can still be told. Entities in a cell that holds
    HTML tags are left alone.
    """

    columns: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        return cls(tuple(columns)) if (columns := columns_of(table)) else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column in self.columns:
            texts = table.distinct(column).texts
            joined = " ".join(texts)
            is_plain = joined.isascii() and joined.isprintable() and "&" not in joined
            if not is_plain and _ANY.search(joined):
                verdicts = [_verdict(column, text) if _ANY.search(text) else None for text in texts]
                yield from with_rows(table, column, verdicts)


def _verdict(column: str, text: str) -> Suspects | None:
    unescaped = text if _MARKUP.search(text) else _unescaped(text)
    decoded = _MISREAD.sub(_redecoded, unescaped)
    mended = _UNSEEN.sub("", decoded)
    faults = {
        "has lost a character": "\ufffd" in text,
        "holds an HTML entity": unescaped != text,
        "was decoded in the wrong way": decoded != unescaped,
        "holds an invisible character": mended != decoded,
    }
    if not (fault := next(filter(faults.__getitem__, faults), None)):
        return None
    fix = None if "\ufffd" in mended else mended
    reason = f"{column} is {words.text(text)}, which {fault}"
    return Suspects(None, column, f"{column} {fault}", reason, expected=fix, fix=fix)


def _unescaped(text: str) -> str:
    """Again and again, since each program on the way may have escaped it once more."""
    while (plainer := _ENTITY.sub(_character, text)) != text:
        text = plainer
    return text


def _character(entity: re.Match[str]) -> str:
    is_known = entity[0][1] == "#" or entity[0][1:] in html5
    return html.unescape(entity[0]) if is_known else entity[0]


def _redecoded(found: re.Match[str]) -> str:
    with suppress(UnicodeError):
        letters = (
            letter.encode("latin-1" if letter <= "\xff" else "cp1252") for letter in found[0]
        )
        return b"".join(letters).decode()
    return found[0]
