"""Values that met the limit of a field or of a type."""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.dictionary import zipf
from backcheck.parts import Part, require
from backcheck.regularities.texts import WORD, column_texts, columns_of
from backcheck.table.names import header_words
from backcheck.table.schema.encoded import EncodedTable

_CEILINGS = {2**15 - 1: "16", 2**16 - 1: "16", 2**31 - 1: "32", 2**32 - 1: "32"}  # in bits
_CEILINGS |= {-(2**15): "16", -(2**31): "32"}
# It is as long as a telephone number, and so is found among codes too.
_LONG_CEILING = re.compile(f"^{2**31 - 1}$")
_LEAST_VALUES = 8
_LEAST_WIDTH, _LEAST_CUT = 12, 5
_BELOW, _PILE = 5, 3.0  # so many times the texts of each of the widths just below
_MOST_CUT = 0.5  # with more, the texts were made to that width
_A_WORD = 2.5  # on the Zipf scale
_ENDINGS = ".!?)]\"'"


class Width(NamedTuple):
    characters: int
    texts: int
    shorter: int  # texts of the few widths below


class CutOff(Part, tag="cut_off", frozen=True):
    """Texts pile up at one width and stop in mid-word, or numbers stick at a type's limit.

    employer is Royal Institute of Technol, which looks cut off; 41 different values have
    26 characters, the most of any
    """

    widths: dict[str, Width]
    ceilings: dict[str, tuple[float, ...]]  # by column of numbers: those that none passes
    codes: tuple[str, ...]

    def __post_init__(self) -> None:
        require(all(one.texts > 0 <= one.shorter for one in self.widths.values()), "a bad count")
        require(set().union(*self.ceilings.values()) <= _CEILINGS.keys(), "an unknown limit")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        widths = {c: _width(list(column_texts(table, c).counts)) for c in columns_of(table)}
        ceilings = {}
        for column, at in table.numbers.items():
            values, is_port = table.tally(at)[0], "port" in header_words(column)
            if len(values) >= _LEAST_VALUES and not np.any(values % 1) and not is_port:
                ceilings[column] = tuple(
                    float(one) for one in _CEILINGS if one in values[[0, -1]] or abs(one) > 2**16
                )
        firsts = {c: next(iter(column_texts(table, c).counts), "") for c in columns_of(table)}
        codes = tuple(column for column, text in firsts.items() if text.isdecimal())
        cut = {column: one for column, one in widths.items() if one}
        return cls(cut, ceilings, codes) if cut or ceilings or codes else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, width in self.widths.items():
            own = column_texts(table, column)
            places = [at for at, text in enumerate(own.texts) if len(text) == width.characters]
            yield from own.reported(places, partial(_cut, column, width))
        values = table.numbers_of(columns := list(self.ceilings))
        for at in np.flatnonzero(np.isin(values, list(_CEILINGS)).any(axis=0)).tolist():
            for ceiling in self.ceilings[columns[at]]:
                if len(rows := np.flatnonzero(values[:, at] == ceiling)):
                    yield _stuck(columns[at], words.number(ceiling), rows)
        for column in self.codes:
            own = column_texts(table, column)
            yield from own.reported(own.matching(_LONG_CEILING)[:1], partial(_stuck, column))


def _width(texts: list[str]) -> Width | None:
    counts = np.bincount(np.fromiter(map(len, texts), np.int64, len(texts)), minlength=1)
    most, cut, shorter = len(counts) - 1, int(counts[-1]), int(counts[-1 - _BELOW : -1].sum())
    is_piled = _LEAST_CUT <= cut <= _MOST_CUT * len(texts) and cut >= _PILE * (shorter + 1) / _BELOW
    if most < _LEAST_WIDTH or not is_piled or np.count_nonzero(counts) <= _BELOW:
        return None
    longest = [text for text in texts if len(text) == most]
    is_broken = sum(map(_stops_short, longest)) >= max(len(longest) / 4, 3)
    return Width(most, cut, shorter) if is_broken else None


def _stops_short(text: str) -> bool:
    last = text.rsplit(maxsplit=1)[-1]
    is_worded = " " in text and WORD.search(text) and last.isalpha()
    is_stump = len(last) <= 2 and (text.isupper() or not last.isupper())  # and no label, as B is
    return bool(is_worded) and (zipf(last) < _A_WORD or is_stump)


def _cut(column: str, width: Width, text: str) -> Suspects | None:
    if text[-1] in _ENDINGS:
        return None
    return Suspects(
        None,
        column,
        cause=f"{column} is cut off",
        reason=f"{column} is {words.text(text)}, which looks cut off by the width of a field; "
        f"{width.texts:,} different values have {width.characters:,} characters, the most of any",
        measures={
            "pile": min(math.log(width.texts * _BELOW / (width.shorter + 1)), 4),
            "is_in_mid_word": _stops_short(text),
        },
        is_of_form=True,
        is_notable=True,
        names_cause=True,
    )


def _stuck(column: str, text: str, rows: np.ndarray | None = None) -> Suspects:
    return Suspects(
        rows,
        column,
        cause=f"{column} is stuck at {text}",
        reason=f"{column} is {text}, the limit of a whole number of {_CEILINGS[int(text)]} bits, "
        "so the true value may not have fitted its type",
        is_notable=True,
        names_cause=True,
    ).clear_if(abs(int(text)) > 2**16)
