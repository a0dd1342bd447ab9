"""Marks and spaces that a hand or a paste left inside a text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Self

from rapidfuzz.distance import Prefix

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require
from backcheck.regularities.texts import Texts, column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_LEAST_CELLS = 20
_MOST_SHARE = 0.1  # of a column's different texts; with more, it is how the column is written
_SHORT = 100  # characters; nobody joins or groups by a longer text
_NO_PROSE = re.compile(r"://|www\.|[<>{}=\\|]|@\w")
_LIST_MARKS = re.compile(r"(?:^|\s)\w{1,2}\)|[:;]-?[()]")  # as in a) and 1), and smileys
_LIKE_LATIN = (
    "\u0430\u0435\u043e\u0440\u0441\u0445\u0443"
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425"
)
_AS_LATIN = str.maketrans(_LIKE_LATIN, "aeopcxyABEKMHOPCTX")
_AS_CYRILLIC = str.maketrans("aeopcxyABEKMHOPCTX", _LIKE_LATIN)
_AS_KATAKANA = str.maketrans("\u3078\u3079\u307a", "\u30d8\u30d9\u30da")


class Fault(NamedTuple):
    said: str
    sign: re.Pattern[str]  # which polars can search for
    mended: Callable[[str], str | None]  # the same text if it has no fault, and None if unknown


def _replacing(pattern: str, by: str) -> Callable[[str], str]:
    return partial(re.compile(pattern).sub, by)


def _balanced(text: str) -> str | None:
    plain = _LIST_MARKS.sub("", text) if text.count(")") > text.count("(") else text
    # An interval opens with one sort and closes with the other.
    is_even = plain.count("(") + plain.count("[") == plain.count(")") + plain.count("]")
    return text if is_even or text.endswith(("...", "…")) else None


def _in_one_script(text: str) -> str:
    def mended(word: re.Match[str]) -> str:
        options = [word[0].translate(one) for one in (_AS_LATIN, _AS_CYRILLIC)]
        options.append(word[0][0].translate(_AS_KATAKANA) + word[0][1:])  # later, it is a particle
        pure = (one for one in (word[0], *options) if len(_scripts(one)) == 1)
        return next(pure, word[0])

    return re.sub(r"[^\W\d_]{3,}", mended, text)


def _scripts(word: str) -> set[str]:
    return {re.split("[ -]", unicodedata.name(letter, ""))[0] for letter in word}


def _capitalised(text: str) -> str:
    first = text.split()[0]
    is_word = first.isalpha() and first.islower() and len(first) > 3
    return text[0].upper() + text[1:] if is_word else text


def _fault(said: str, sign: str, mended: Callable[[str], str | None]) -> Fault:
    return Fault(said, re.compile(sign), mended)


# The keys are saved with models. A text is named for the first that it has.
_FAULTS = {
    "script": _fault(
        "mixes two alphabets in a word",
        "[a-zA-Z][\u0410-\u044f]|[\u0410-\u044f][a-zA-Z]|[\u3078-\u307a][\u30a1-\u30fa]",
        _in_one_script,
    ),
    "private": _fault(
        "holds a character that only one font has", "[\ue000-\uf8ff]", lambda _: None
    ),
    "break": _fault(
        "has a line break or a tab inside it", r"[\n\r\t]", _replacing(r"\s*[\n\r\t]\s*", " ")
    ),
    "bracket": _fault("has a bracket without its partner", r"[()\[\]]", _balanced),
    "doubled mark": _fault(
        "has a doubled mark",
        r"\.\.|,,|, ,",
        _replacing(r"(?<=[^\W\d])\.(\.)(?=\s|$)|, ?(,)(?!,)", r"\1\2"),
    ),
    "doubled word": _fault(
        "has a doubled word",
        r"the the|of of|and and|for for|with with",
        _replacing(r"\b(the|of|and|for|with) \1\b(?!-)", r"\1"),
    ),
    "loose mark": _fault(
        "starts or ends with a separator",
        "^[,;]|[,;\u3001]$",
        _replacing(r"^[,;]\s*(?=\w)|(?<=[\w.)])\s*[,;\u3001]$", ""),
    ),
    "early space": _fault(
        "has a space before a comma", r"\w ,", _replacing(r"(?<=\w) +, ?(?=\w)", ", ")
    ),
    "doubled space": _fault(
        "has a doubled space", r"  ", _replacing(r"(?<=[^\s.!?:])  +(?=\S)", " ")
    ),
    "small letter": _fault("starts with a small letter", r"^[a-z]", _capitalised),
}


class Counts(NamedTuple):
    filled: int
    faults: dict[str, int]  # the cells with each, unless it is the column's habit


class Punctuation(Part, tag="punctuation", frozen=True):
    """A text has a slip of form that its column seldom has.

        name is Bank (UK Ltd, which has a bracket without its partner; 1,999 of 2,000 values do not

    Such are a line break, a doubled space, mark or word, a stray separator, an open bracket, a
    small first letter, and a Cyrillic letter in a Latin word.
    """

    rows: int
    columns: dict[str, Counts]

    def __post_init__(self) -> None:
        for filled, faults in self.columns.values():
            require(faults.keys() <= _FAULTS.keys(), "an unknown fault")
            require(all(0 <= own < filled < 2**62 for own in faults.values()), "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        texts = {column: column_texts(table, column) for column in columns_of(table)}
        counts = {column: _counts(own) for column, own in texts.items()}
        columns = {column: one for column, one in counts.items() if one.filled >= _LEAST_CELLS}
        return cls(len(table), columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        values = "sampled values" if self.rows < table.fitted_rows else "values"
        for column, (filled, faults) in self.columns.items():
            own, named = column_texts(table, column), set[int]()
            for name in filter(faults.__contains__, _FAULTS):
                if places := set(_places(own, _FAULTS[name])) - named:
                    named |= places
                    report = partial(_report, column, name, faults[name], filled, values)
                    yield from own.reported(sorted(places), report)


def _places(own: Texts, fault: Fault) -> list[int]:
    if not (places := own.matching(fault.sign)):
        return places
    pairs = zip(places, own.at(places), strict=True)
    return [at for at, text in pairs if fault.mended(text) != text and not _NO_PROSE.search(text)]


def _counts(own: Texts) -> Counts:
    cells, filled, faults = own.written.counts, sum(own.counts.values()), {}
    most = max(_MOST_SHARE * len(own.counts), 1)
    for name, fault in _FAULTS.items():
        if name == "small letter":  # among codes, or in another script, most start with neither
            capitals = sum(n for text, n in own.counts.items() if text[0].isupper())
            if capitals < (1 - _MOST_SHARE) * filled:
                continue
        places = _places(own, fault)
        if len(places) <= most and 2 * (count := int(cells[places].sum())) < filled:
            faults[name] = count
    return Counts(filled, faults)


def _report(column: str, name: str, count: int, filled: int, values: str, text: str) -> Suspects:
    fault = _FAULTS[name]
    meant = fault.mended(text)
    shown = words.excerpt(text, Prefix.similarity(text, meant or ""))
    return Suspects(
        None,
        column,
        cause=f"{column} {fault.said}",
        reason=f"{column} is {shown}, which {fault.said}; "
        f"{filled - count:,} of {filled:,} {values} do not",
        measures={"agreeing": agreeing(filled - count, filled, 6), "is_short": len(text) <= _SHORT},
        sort=name,
        expected=meant,
        proposal=meant,
        peers=filled,
        matches=filled - count,
        usual="have no such slip",
        is_of_form=True,
        is_of_wording=True,
    )
