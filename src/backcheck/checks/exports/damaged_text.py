"""Text that a program damaged on its way."""

import re
from collections.abc import Iterator
from typing import Self

from backcheck import words
from backcheck.evidence.repairs import (
    ENTITY,
    MARKUP,
    MISREAD,
    partly_redecoded,
    redecoded,
    unescaped,
)
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_ANY = re.compile("|".join([ENTITY.pattern, MISREAD.pattern, _UNSEEN.pattern, "\ufffd"]))


class DamagedText(Part, tag="damaged", frozen=True):
    """Text holds an HTML entity, was decoded in the wrong way, or has an invisible character.

        title is Fast &amp; Furious, which holds an HTML entity

    The fix is the text as it was meant. It is only a suggestion where part of the text was sound,
    or a control code stood inside it. Entities in a cell that holds markup are left alone.
    """

    columns: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        return cls(tuple(columns)) if (columns := columns_of(table)) else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column in self.columns:
            written = table.distinct(column)
            if places := written.matching(_ANY):
                reports = (_report(column, text) for text in written.at(places))
                yield from column_texts(table, column).with_rows(zip(places, reports, strict=True))


def _report(column: str, text: str) -> Suspects | None:
    plain = text if MARKUP.search(text) else unescaped(text)
    decoded = partly_redecoded(redecoded(plain))
    mended = _UNSEEN.sub("", decoded)
    faults = {
        "has lost a character": "\ufffd" in text,
        "holds an HTML entity": plain != text,
        "was decoded in the wrong way": decoded != plain,
        "holds an invisible character": mended != decoded,
    }
    if not (fault := next(filter(faults.__getitem__, faults), None)):
        return None
    meant = None if "\ufffd" in mended else mended
    reason = f"{column} is {words.text(text)}, which {fault}"
    return Suspects(
        None, column, f"{column} {fault}", reason, expected=meant, proposal=meant, is_of_form=True
    )
