"""A misspelling that only knowledge of the word can show."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, Self

from rapidfuzz import process
from rapidfuzz.distance import OSA

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.countries import country_names
from backcheck.knowledge.dictionary import LEAST_ZIPF, meant_words, zipf
from backcheck.parts import Part, lazy, require
from backcheck.regularities.differences import bare, slip_measures
from backcheck.regularities.texts import Texts, column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_WORD = re.compile(r"(?<![^\s(\"/:-])(?:[A-Za-z][a-z]{5,19}|[A-Z]{6,20})(?![^\s,.;:!?)\"/-])")
_ENDING = re.compile(r"(?=(?:e?s|ed|ers?|ing|ly|y|ish)$)")
_ADDRESS = re.compile(r"://|www\.|@\w")
_PROBED_TEXTS, _LEAST_WORDS = 2000, 5
# On the Zipf scale, and chosen on the real tables. Common misspellings are in the lists.
_ENGLISH, _RARE = 3.0, 2.8
_OF_ENGLISH, _OF_KNOWN = 0.5, 0.8  # of a column's different words
_OF_COUNTRIES, _LEAST_COUNTRIES = 0.7, 5
_NEARLY_AS_USED = 1.0  # as Macau is to Macao
_ALL_KNOWN = 2.0  # nats, or seven words in eight
_REMEMBERED = 200_000


class Wording(NamedTuple):
    surprise: float  # in nats, that one of the column's words is unknown
    is_of_countries: bool
    repeated: dict[str, int]  # the different texts that hold each doubtful word, if several do


class UnknownWord(Part, tag="unknown_word", frozen=True):
    """In a column of English words or of countries, a word is one slip from a well-known one.

        status is Uknown; the word Uknown is not in common use, and Unknown is

    It needs no right twin in the column, so it also finds a word that is misspelt every time.
    """

    columns: dict[str, Wording]

    def __post_init__(self) -> None:
        counts = (count for one in self.columns.values() for count in one.repeated.values())
        require(all(0 < count < 2**62 for count in counts), "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        found = {c: _wording(list(column_texts(table, c).counts)) for c in columns_of(table)}
        columns = {column: one for column, one in found.items() if one}
        return cls(columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, wording in self.columns.items():
            own = column_texts(table, column)
            if wording.is_of_countries:
                yield from own.reported(range(own.size), partial(_of_country, column))
            else:
                yield from own.reported(self._doubtful(own), partial(self._of_word, column))

    def _doubtful(self, own: Texts) -> Iterable[int]:
        if not own.are_many:
            return (at for at, text in enumerate(own.texts) if self._is_doubtful(text))
        tokens = enumerate(own.tokens.distinct.texts)
        return own.holders([at for at, token in tokens if self._is_doubtful(token)])

    def _is_doubtful(self, text: str) -> bool:
        return any(map(self._meant, _WORD.findall(text)))

    def _of_word(self, column: str, text: str) -> Suspects | None:
        found = [one for one in _WORD.finditer(text) if self._meant(one[0])]
        if not found or _ADDRESS.search(text):
            return None
        place = max(found, key=lambda one: (one[0].islower(), -zipf(one[0]), len(one[0])))
        word, wording = place[0], self.columns[column]
        first, *rivals = self._meant(word)
        meant = first.upper() if word.isupper() else first.title() if word.istitle() else first
        beside = text[: place.start()].split()[-2:] + text[place.end() :].split()[:2]
        beside = re.findall(r"[^\W\d_]+", " ".join(beside))
        mended = text[: place.start()] + meant + text[place.end() :]
        return Suspects(
            None,
            column,
            cause=f"{column} is misspelt",
            reason=f"{column} is {words.excerpt(text, place.start())}; the word {word} is not in "
            f"common use, and {meant} is",
            measures=slip_measures(word, meant, zipf(word), zipf(meant))
            | {
                "others_are_known": wording.surprise,
                "seldom": -math.log(wording.repeated.get(word, 1)),
                "is_unrivalled": not rivals,
                "is_whole_text": word == text,
                "is_no_inflection": not _is_inflected(word.lower()),
                "is_among_common_words": all(zipf(one) >= _ENGLISH for one in beside),
            },
            sort="" if word.islower() else "capital",
            expected=mended,
            proposal=None if rivals else mended,
            instance=words.text(word),
            is_of_wording=True,
            is_notable=word == text and not zipf(word) and wording.surprise >= _ALL_KNOWN,
        )

    def _meant(self, word: str) -> list[str]:
        if (meant := self._known.get(word)) is None:
            meant = meant_words(word.lower()) if zipf(word) < _RARE else []
            if len(self._known) < _REMEMBERED:
                self._known[word] = meant
        return meant

    @lazy
    def _known(self) -> dict[str, list[str]]:
        return {}


def _is_inflected(word: str) -> bool:
    """Many such forms of a known word are too rare for the lists."""
    stems = (word[: found.start()] for found in _ENDING.finditer(word))
    return any(max(zipf(stem), zipf(f"{stem}e")) >= _RARE for stem in stems if len(stem) > 3)


def _wording(texts: list[str]) -> Wording | None:
    some = texts[:: len(texts) // _PROBED_TEXTS + 1]
    used = Counter(word for text in some for word in set(_WORD.findall(text)))
    if len(used) < _LEAST_WORDS:
        return None
    countries = sum(text.casefold() in country_names() for text in some)
    if countries >= max(_OF_COUNTRIES * len(some), _LEAST_COUNTRIES):
        return Wording(0.0, True, {})
    zipfs = {word: zipf(word) for word in used}
    unknown, english = (
        sum(own < limit for own in zipfs.values()) for limit in (LEAST_ZIPF, _ENGLISH)
    )
    if english > (1 - _OF_ENGLISH) * len(used) or unknown > max((1 - _OF_KNOWN) * len(used), 1):
        return None
    repeated = {word: count for word, count in used.items() if count > 1 and zipfs[word] < _RARE}
    return Wording(min(-math.log((unknown + 1) / (len(used) + 10)), 4.0), False, repeated)


def _of_country(column: str, text: str) -> Suspects | None:
    name, names = text.casefold(), country_names()
    if len(name) < 5 or name in names or not name.isascii():
        return None
    edits = 1 + (len(name) > 8)
    near = process.extract(name, list(names), scorer=OSA.distance, score_cutoff=edits, limit=2)
    if len(near) != 1 or bare(meant := near[0][0]) == bare(name):
        return None
    old, new = (set(one.split()) for one in (name, meant))
    if len(old - new) != 1 or len(new - old) != 1:
        return None
    (word,), (right,) = old - new, new - old
    is_cut = word.startswith(right) or right.startswith(word)  # short forms, and adjectives
    if is_cut or zipf(word) >= min(zipf(right) - _NEARLY_AS_USED, _ENGLISH):
        return None
    shown = right.upper() if text.isupper() else right if text.islower() else right.title()
    mended = re.sub(re.escape(word), shown, text, flags=re.I)
    return Suspects(
        None,
        column,
        cause=f"{column} is misspelt",
        reason=f"{column} is {words.text(text)}, and the country is spelt {mended}",
        expected=mended,
        proposal=mended,
        instance=words.text(text),
    ).clear_if(True)
