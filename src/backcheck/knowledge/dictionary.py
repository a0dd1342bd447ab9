"""How often words are used in the languages of the world, from the lists of wordfreq.

The lists are read as files, since importing wordfreq takes longer than checking a small table.
"""

import gzip
import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import repeat
from pathlib import Path
from string import ascii_lowercase

import msgpack

ENGLISH = "en"
LEAST_ZIPF = 1.5  # rarer words are half of each list, and are as often slips as words

_UNSPACED = {"ja", "ko", "zh"}  # their words cannot be told by the spaces between them
_KNOWN_ZIPF, _KNOWN_SHARE = 3.0, 0.6  # so many of an English column's words are this common
_PROBED_WORDS = 200
_TELLING_ZIPF = 4.2  # about 4,000 words of each language, which are enough to tell it
_WELL_KNOWN, _FAR_COMMONER = 3.0, 1.8  # on the Zipf scale; spellings of two countries lie nearer
_REMEMBERED = 20_000  # words, as files of one repository share most of theirs
_VOWELS = "aeiou"
_LEAD = 1.15  # another language must fit by this factor better, as every list has English words


def zipf(word: str, language: str = ENGLISH) -> float:
    """The log to the base 10 of its uses in a billion words, there or in English. 0 if unknown.

    >>> zipf("Brewers") > 3 > zipf("recieve") > zipf("Brewrs")
    True
    """
    word = word.casefold()
    own = _zipfs(ENGLISH).get(word, 0.0)
    return own if language == ENGLISH else max(own, _zipfs(language).get(word, 0.0))


@lru_cache(_REMEMBERED)
def meant_words(word: str) -> list[str]:
    """The well-known English words that one slip of the hand makes into this one, likeliest first.

    >>> meant_words("uknown"), meant_words("colour")
    (['unknown'], [])
    """
    zipfs = _zipfs(ENGLISH)
    own = zipfs.get(word, 0.0)
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) - 1)]  # an ending may be grammar
    near = {start + rest[1:] for start, rest in cuts}
    near |= {start + rest[1] + rest[0] + rest[2:] for start, rest in cuts}
    near |= {
        start + letter + rest
        for start, rest in [*cuts, (word[:-1], word[-1])]
        for letter in ascii_lowercase
    }
    near |= {
        start + one + rest[1:] for start, rest in cuts if rest[0] in _VOWELS for one in _VOWELS
    }
    least = max(_WELL_KNOWN, own + _FAR_COMMONER)
    found = [one for one in near & zipfs.keys() if zipfs[one] >= least and len(one) > 5]
    return sorted(found, key=lambda one: (-zipfs[one], one))


def language_of(words: Sequence[str]) -> str:
    """Of a column's words, commonest first. Names and codes count as English."""
    some = {word.casefold() for word in words[:_PROBED_WORDS]}
    if sum(zipf(word) >= _KNOWN_ZIPF for word in some) >= _KNOWN_SHARE * len(some):
        return ENGLISH
    fits = {own: _fit(some, own) for own in _languages()}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > _LEAD * fits[ENGLISH] else ENGLISH


@cache
def _languages() -> list[str]:
    return sorted({path.name.split(".")[0][6:] for path in _folder().glob("small_*")} - _UNSPACED)


def _fit(words: set[str], language: str) -> float:
    zipfs = _zipfs(language, _TELLING_ZIPF)
    return math.fsum(map(zipfs.__getitem__, zipfs.keys() & words))


@cache
def _zipfs(language: str, least: float = LEAST_ZIPF) -> dict[str, float]:
    paths = (_folder() / f"{size}_{language}.msgpack.gz" for size in ("large", "small"))
    found: dict[str, float] = {}
    for own, words in _lists(next(filter(Path.exists, paths)), least):
        found.update(zip(words, repeat(own)))
    return found


def _lists(path: Path, least: float) -> Iterator[tuple[float, list[str]]]:
    """A file has a header, and then a list of words for each centibel below a frequency of 1."""
    with gzip.open(path) as file:
        lists = msgpack.Unpacker(file, read_size=2**15)
        count = lists.read_array_header() - 1
        lists.skip()
        for centibels in range(min(count, round(100 * (9 - least)) + 1)):
            yield 9 - centibels / 100, lists.unpack()


@cache
def _folder() -> Path:
    spec = find_spec("wordfreq")
    assert spec
    return Path(spec.origin or "").with_name("data")
