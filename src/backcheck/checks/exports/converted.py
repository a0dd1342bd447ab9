"""Text that a spreadsheet took for a date or a number, or could not write."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import ODD_AT_MOST, Suspects
from backcheck.knowledge.dictionary import zipf
from backcheck.knowledge.headers import names_postal_code
from backcheck.parts import Part, require
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_MONTH = f"({'|'.join(_MONTHS)})"
_SHORT_DATE = re.compile(rf"^(?:(\d\d?)-{_MONTH}|{_MONTH}-(\d\d))$")
_FULL_DATE = re.compile(r"^(?:\d\d?/\d\d?/(?:19|20)\d\d|(?:19|20)\d\d-\d\d-\d\d)$")
_DATE_LIKE = re.compile(rf"(?i)\b{_MONTH}|\b(?:19|20)\d\d\b|\d/\d\d?/\d")
_CODE = re.compile(r"(?=.*\d)[\w-]{3,}")
_PAIR = re.compile(r"(\d\d?) ?[-/] ?(\d\d?)")  # a range, a score or a fraction
_SCIENTIFIC = re.compile(r"^\d[.,]\d+E\+\d\d+$")
_DIGITS = re.compile(r"^[1-9][0-9]*$")
_LOST_LETTER = re.compile(r"[^\W\d_]\?+[a-z]")
_ADDRESS_OR_CODE = re.compile(r"[/=&\\]|www")
_ANY = re.compile("|".join(one.pattern for one in (_SHORT_DATE, _SCIENTIFIC, _LOST_LETTER)))

_PROBED_TEXTS = 2000
_COMMON_WORD = 4.0  # on the Zipf scale
_MOST_DATED = 0.1  # of the other texts; with more, the column is one of rough dates
_PAIRS = 0.6  # of them
_LEAST_CODES, _LEAST_WIDTH, _MOST_LOST = 20, 4, 2
_POSTAL_WIDTH, _AT_WIDTH = 5, 0.7


class Usual(NamedTuple):
    is_undated: bool  # its texts are no dates
    has_pairs: bool
    are_ranges: bool  # its pairs ascend, so their order is known
    is_of_codes: bool


class Width(NamedTuple):
    """Of a column of digits."""

    digits: int
    padded: int  # cells that start with a zero
    fitting: int
    filled: int


class Converted(Part, tag="converted", frozen=True):
    """A spreadsheet or an export changed a text: to a date, to a number, or to question marks.

        gene is 2-Sep, a date that a spreadsheet made of the text; import the column as text

    It knows dates among codes or ranges, long codes as `4.00638E+12`, lost zeros, and `S?o Paulo`.
    """

    columns: dict[str, Usual]
    widths: dict[str, Width]

    def __post_init__(self) -> None:
        for one in self.widths.values():
            require(0 < one.fitting <= one.filled < 2**62 and one.digits < 100, "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        counts = {column: column_texts(table, column).counts for column in columns_of(table)}
        widths = {c: width for c, own in counts.items() if (width := _width(c, own))}
        return cls({c: _usual(list(own)) for c, own in counts.items()}, widths) if counts else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, usual in self.columns.items():
            own = column_texts(table, column)
            places = own.matching(_ANY) + (own.matching(_FULL_DATE) if usual.has_pairs else [])
            yield from own.reported(places, partial(_changed, column, usual))
            # A column of numbers has no zeros to lose.
            if (width := self.widths.get(column)) and (table.is_text(column) or not width.padded):
                yield from own.reported(own.matching(_DIGITS), partial(_shortened, column, width))


def _usual(texts: list[str]) -> Usual:
    some = texts[:: len(texts) // _PROBED_TEXTS + 1]
    some = [text for text in some if not _ANY.search(text) and not _FULL_DATE.match(text)]
    dated, pairs = (sum(map(bool, map(f, some))) for f in (_DATE_LIKE.search, _PAIR.fullmatch))
    codes = sum(bool(_CODE.fullmatch(text)) for text in some)
    ends = [list(map(int, found.groups())) for found in map(_PAIR.fullmatch, some) if found]
    is_undated = len(some) > 1 and dated <= _MOST_DATED * len(some)
    return Usual(
        is_undated,
        is_undated and pairs >= _PAIRS * len(some),
        all(a < b for a, b in ends),
        2 * codes > len(some),
    )


def _width(column: str, counts: dict[str, int]) -> Width | None:
    """Where zeros fill the codes to one width, or should."""
    if len(counts) < _LEAST_CODES or not (first := next(iter(counts))).isdecimal():
        return None
    filled, is_postal = sum(counts.values()), names_postal_code(column)
    padded = {text: n for text, n in counts.items() if text[0] == "0" and text.isdecimal()}
    digits = len(next(iter(padded))) if padded else _POSTAL_WIDTH if is_postal else len(first)
    fitting = sum(n for text, n in counts.items() if len(text) == digits and text.isdecimal())
    is_filled = (len(padded) > 1 or is_postal) and fitting >= _AT_WIDTH * filled
    own = Width(digits, sum(padded.values()), fitting, filled)
    return own if is_filled and digits >= _LEAST_WIDTH else None


def _changed(column: str, usual: Usual, text: str) -> Suspects | None:
    meant = None
    if _SCIENTIFIC.match(text):
        if not usual.is_of_codes:
            return None
        fault, is_clear = "was turned into a number", True
        how = "a number that a spreadsheet made of a code, whose last digits are lost"
    elif _LOST_LETTER.search(text):
        if _ADDRESS_OR_CODE.search(text) or text.endswith("?"):
            return None
        fault, is_clear = "has ? for a letter", not _is_question(text)
        how = "which has ? for a character that the export's encoding lacked"
    elif usual.is_undated:
        fault, is_clear = (
            "was turned into a date",
            usual.has_pairs or (usual.is_of_codes and text[0].isdigit()),
        )
        how = "a date that a spreadsheet made of the text; import the column as text"
        if usual.has_pairs and usual.are_ranges and (found := _SHORT_DATE.match(text)):
            ends = int(found[1] or found[4]), _MONTHS.index(found[2] or found[3]) + 1
            meant = f"{min(ends)}-{max(ends)}"
    else:
        return None
    reason = f"{column} is {words.text(text)}, {how}"
    return Suspects(
        None,
        column,
        f"{column} {fault}",
        reason,
        expected=meant,
        proposal=meant,
        is_of_form=True,
        is_notable=True,
        names_cause=True,
        ceiling=1.0 if is_clear else ODD_AT_MOST,
    ).clear_if(is_clear)


def _is_question(text: str) -> bool:
    """Whether its mark only lacks the space after it."""
    found = re.search(r"([^\W\d_]{3,})\?([a-z]{3,})", text)
    return found is not None and min(map(zipf, found.groups())) >= _COMMON_WORD


def _shortened(column: str, width: Width, text: str) -> Suspects | None:
    if not 0 < width.digits - len(text) <= _MOST_LOST:
        return None
    return Suspects(
        None,
        column,
        cause=f"{column} has lost its leading zeros",
        reason=f"{column} is {text}, which looks like a code that was read as a number; "
        f"{width.fitting:,} of {width.filled:,} values have {width.digits} digits",
        measures={
            "agreeing": agreeing(width.fitting, width.filled, 4),
            "has_padded_peers": bool(width.padded),
            "is_postal": names_postal_code(column),
        },
        sort="zeros",
        expected=text.zfill(width.digits),
        proposal=text.zfill(width.digits),
        peers=width.filled,
        matches=width.fitting,
        usual=f"have {width.digits} digits",
        is_of_form=True,
        names_cause=True,
    )
