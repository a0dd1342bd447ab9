"""How a text differs from a near copy: in its form, in one word's spelling, or otherwise."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from backcheck.evidence.form import keeps_meaning
from backcheck.knowledge.dictionary import LEAST_ZIPF, language_of, zipf
from backcheck.parts import lazy
from backcheck.regularities.near_copies import difference
from backcheck.regularities.texts import FIRST_IDEOGRAPH, PIECE

OTHER_WORD = "other word"

_MEANINGFUL = frozenset("?*%#[]()!&@\\")  # a doubt, a footnote or a unit
_MINUS = re.compile(r"(?<!\w)-(?=[\d.])|(?<=\w)-$")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_DIGITS = re.compile(r"\d+")
_HEXADECIMAL = re.compile(
    r"(?i)#[\da-f]+|(?=.*[a-f])(?=.*\d|f{3})[\da-f]{4,}|[\da-f]{8}-[\da-f-]{27}"
)
_BRAND = re.compile(r"[eimu][A-Z][a-z]+")  # as in eLife
_UNTIDY = re.compile(r"^\s|\s$|\s\s|[^\S ]")
_DOUBLED = re.compile(r"(.)\1")
_ADDRESS = re.compile(r"://|www\.|@\w|10\.\d{4,}/|^\S*/\S*/\S*$")
_TYPESET = str.maketrans("_\u2010\u2011\u2013\u2018\u2019`\xb4\u201c\u201d-", "    ''''\"\" ")

_NO_MARKS = dict.fromkeys(
    code for code in range(128) if unicodedata.category(chr(code))[0] in "PZC" or chr(code) == "`"
)

_SHORTEST_WORD, _EVERYDAY = 4, 5.3  # a shorter one is a code, unless it is as common as `yes`
_PROBED_WORDS = 200
# On the Zipf scale, and chosen on the real tables. Common misspellings are in the lists.
_FAR_RARER = 2.3
_WELL_KNOWN, _MOSTLY_KNOWN = 3.3, 1.2  # the second in nats: seven words in ten
_SURELY_A_WORD, _NEARLY_AS_USED = 2.0, 1.8


def form_measures(text: str, model: str) -> dict[str, float] | None:
    """None unless they differ only in case, accents, spaces and marks that mean nothing."""
    if (
        bare(text) != bare(model)
        or _has_other_accents(text, model)
        or is_hexadecimal(text)
        or _ADDRESS.search(text)
        or may_be_two_symbols(text, model)
        or any(text.count(mark) != model.count(mark) for mark in _MEANINGFUL)
        or len(_MINUS.findall(text)) != len(_MINUS.findall(model))
        or _DIGITS.findall(text) != _DIGITS.findall(model)
    ):
        return None
    old, new = (one.translate(_TYPESET).split() for one in (text, model))
    return {
        "is_typeset": old == new,
        "is_recased": " ".join(old).casefold() == " ".join(new).casefold(),
        "is_same_to_all": keeps_meaning(text, model),
        "is_no_code": not any(map(str.isdigit, text)) or " " in text,
        "has_same_accents": accents_in(text) == accents_in(model),
        "length": math.log(min(len(model), 20) / 8),
    }


def is_tidier(text: str, model: str) -> bool:
    """Then the commoner text is the spoilt one."""
    return is_untidy(model) and not is_untidy(text)


def is_untidy(text: str) -> bool:
    return bool(_UNTIDY.search(text))


def is_hexadecimal(text: str) -> bool:
    """Its case is a matter of taste, and each other letter makes another number."""
    return bool(_HEXADECIMAL.fullmatch(text))


def may_be_two_symbols(text: str, model: str) -> bool:
    """Case tells short codes and units apart, but not two everyday words.

    >>> may_be_two_symbols("mPa", "MPa"), may_be_two_symbols("male", "Male")
    (True, False)
    """
    if text.casefold() != model.casefold() or keeps_meaning(text, model):
        return False
    return len(text) <= 2 or (len(text) <= 4 and zipf(text) < 4)


def changed_word(text: str, model: str) -> tuple[str, str] | None:
    """The one word in which they differ, as each has it. None if that is part of a code."""
    old, new = PIECE.findall(text), PIECE.findall(model)
    pairs = [(a, b) for a, b in zip(old, new, strict=False) if a.casefold() != b.casefold()]
    if len(old) != len(new) or len(pairs) != 1 or not stands_as_word(pairs[0][0], text):
        return None
    word, meant = pairs[0]
    is_long = len(meant) >= _SHORTEST_WORD or (len(meant) == 3 and zipf(meant) >= _EVERYDAY)
    return (word, meant) if meant.isalpha() and is_long else None


def stands_as_word(word: str, text: str) -> bool:
    is_spelt = word.isalpha() and not is_hexadecimal(word) and max(word) < FIRST_IDEOGRAPH
    return is_spelt and word in PIECE.findall(text) and not _ADDRESS.search(text)


@dataclass(frozen=True)
class Speller:
    """Judges a word by the dictionary of its column's language."""

    words: Sequence[str]  # that the column repeats, commonest first

    def is_a_word(self, word: str, meant: str) -> bool:
        """In its own right, however near it lies to the other."""
        own, other = zipf(word, self._language), zipf(meant, self._language)
        is_used = own >= _SURELY_A_WORD and other - own < _NEARLY_AS_USED
        if bare(word) == bare(meant):
            return accents_in(word) > accents_in(meant)
        return is_used or bool(_BRAND.fullmatch(word))

    def sort_of(self, word: str, meant: str) -> str:
        """A dictionary says little of names, or in a column whose words it does not know."""
        if self.is_a_word(word, meant):
            return OTHER_WORD
        is_known = zipf(meant, self._language) >= _WELL_KNOWN and self._surprise >= _MOSTLY_KNOWN
        return "word" if is_known else "name"

    def measures(self, word: str, meant: str) -> dict[str, float]:
        own, other = zipf(word, self._language), zipf(meant, self._language)
        # An unknown word says little among names, and much where all the others are known.
        is_doubtful = own < LEAST_ZIPF or other - own > _FAR_RARER
        measures = slip_measures(word, meant, own, other)
        return measures | {"others_are_known": self._surprise * is_doubtful}

    def surprise_among(self, words: Sequence[str]) -> float:
        """In nats, that one of these is unknown."""
        unknown = sum(zipf(word, self._language) < LEAST_ZIPF for word in words)
        return min(-math.log((unknown + 1) / (len(words) + 2)), 3.0)

    @lazy
    def _language(self) -> str:
        return language_of(self.words)

    @lazy
    def _surprise(self) -> float:
        return self.surprise_among(self.words[-_PROBED_WORDS:])


def slip_measures(word: str, meant: str, own: float, other: float) -> dict[str, float]:
    """From the two words, and how much each is used."""
    old, new = word.casefold(), meant.casefold()
    start, end, added, lost = difference(old, new)
    return {
        "little_used": -own,
        "meant_is_used": min(other, 5),
        "is_far_rarer": other - own > _FAR_RARER,
        "is_unknown": own < LEAST_ZIPF,
        "is_one_edit": OSA.distance(old, new) == 1,
        "is_swap": sorted(added) == sorted(lost),
        "is_no_other_letter": not added or not lost,
        "is_doubling": _DOUBLED.sub(r"\1", old) == _DOUBLED.sub(r"\1", new),
        "is_accent": bare(word) == bare(meant),
        "is_past_the_start": start > 0,
        "is_before_the_end": end > 0,
        "is_no_brand": word.islower() or word.isupper() or word.istitle(),
        "is_no_name": word.islower(),
        "length": math.log(min(len(meant), 12) / 6),
    }


def accents_in(text: str) -> int:
    """They are often lost, and seldom gained."""
    return (
        0 if text.isascii() else len(_ACCENTS.findall(unicodedata.normalize("NFD", text.lower())))
    )


def _has_other_accents(text: str, model: str) -> bool:
    """Those make other words, or other sounds. One of the two may only have lost some."""
    own, other = (Counter(unicodedata.normalize("NFD", one.lower())) for one in (text, model))
    return all(any(map(unicodedata.combining, more)) for more in (own - other, other - own))


def bare(text: str) -> str:
    """Without case, accents, spaces and punctuation."""
    if text.isascii():
        return text.lower().translate(_NO_MARKS)
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_TYPESET).casefold()))
    return "".join(one for one in letters if unicodedata.category(one)[0] not in "PZC")
