"""How often words are used in the languages of the world, from the lists of wordfreq.

The lists are read as files, since importing wordfreq takes longer than checking a small table.
"""

import gzip
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

ENGLISH = "en"

_UNSPACED = {"ja", "ko", "zh"}  # their words cannot be told by the spaces between them
_KNOWN_ZIPF, _KNOWN_SHARE = 3.0, 0.6  # so many of an English column's words are this common
_PROBED_WORDS = 200
_LEAD = 1.15  # another language must fit by this factor better, as every list has English words


def zipf(word: str, language: str = ENGLISH) -> float:
    """The log to the base 10 of its uses in a billion words, there or in English. 0 if unknown.

    >>> zipf("Brewers") > 3 > zipf("recieve") > zipf("Brewrs")
    True
    """
    word = word.casefold()
    return max(_zipfs(own).get(word, 0.0) for own in (ENGLISH, language))


def language_of(words: Sequence[str]) -> str:
    """Of a column's words, commonest first. Names and codes count as English."""
    some = {word.casefold() for word in words[:_PROBED_WORDS]}
    if sum(zipf(word) >= _KNOWN_ZIPF for word in some) >= _KNOWN_SHARE * len(some):
        return ENGLISH
    languages = {path.name.split(".")[0][6:] for path in _folder().glob("small_*")} - _UNSPACED
    fits = {
        own: sum(_zipfs(own, "small").get(word, 0.0) for word in sorted(some))
        for own in sorted(languages)
    }
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > _LEAD * fits[ENGLISH] else ENGLISH


@cache
def _zipfs(language: str, size: str = "large") -> dict[str, float]:
    """A file has a header, and then a list of words for each centibel below a frequency of 1."""
    path = _folder() / f"{size}_{language}.msgpack.gz"
    if not path.exists():
        return _zipfs(language, "small")
    found: dict[str, float] = {}
    _, *lists = msgspec.msgpack.decode(gzip.decompress(path.read_bytes()))
    for centibels, words in enumerate(lists):
        found.update(dict.fromkeys(words, 9 - centibels / 100))
    return found


@cache
def _folder() -> Path:
    spec = find_spec("wordfreq")
    assert spec
    return Path(spec.origin or "").with_name("data")
