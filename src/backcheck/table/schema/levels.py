"""The levels of a category: counting them, and finding the one that a cell means."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from backcheck.parts import lazy
from backcheck.table.limits import MAX_LEVELS
from backcheck.table.parse.dates import parse_date
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.values import ANSWERS, BLANKS, BOOLEANS, each_distinct
from backcheck.table.schema.encoded import BLANK_CODE, NEW_CODE, State

FAR_COMMONER = 10  # two spellings nearer in count than this may both be meant
_REGIONS = frozenset({"APAC", "EMEA", "LATAM"})


def rank_levels(tallies: Mapping[str, int]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Levels and their counts by code. A rare spelling is counted with the common one."""
    blanks = blank_words([text for text in tallies if text.strip() not in BLANKS])
    counts: dict[str, int] = {}
    leaders: dict[str, str] = {}
    for text in sorted(tallies, key=lambda text: -tallies[text]):
        if text.strip() in blanks:
            continue
        key = folded(text)
        leader = leaders.setdefault(key, text)
        is_spelling = tallies[leader] >= FAR_COMMONER * tallies[text] or _is_same(text, leader)
        level = leader if is_spelling else text
        counts[level] = counts.get(level, 0) + tallies[text]
    seen = [text for text in tallies if text in counts]
    levels = sorted(seen, key=lambda level: -counts[level])[:MAX_LEVELS]
    blank_count = sum(tallies.values()) - sum(counts.values())
    return ("", *levels), (blank_count, *(counts[level] for level in levels))


def blank_words(levels: Sequence[str]) -> frozenset[str]:
    """The spellings of a blank. Among codes like it, NA is Namibia or North America."""
    others = [level.strip() for level in levels if level.strip() not in ("", "NA")]
    pairs = sum(len(level) == 2 and level.isalpha() and level.isupper() for level in others)
    is_code = 2 * pairs > len(others) or not _REGIONS.isdisjoint(others)
    return BLANKS if is_code else BLANKS | {"NA"}


class Levels:
    """Looks cells up among a feature's levels."""

    def __init__(self, levels: Sequence[str]) -> None:
        self._codes = {level: code for code, level in reversed(list(enumerate(levels)))}
        self._levels = levels
        self._blanks = blank_words(levels)

    def find(self, text: str | None) -> tuple[int, int]:
        """A cell's code and state. A variant gets the code of the level that it misspells."""
        if text and (code := self._codes.get(text)):
            return code, State.PLAIN
        if text is None or text.strip() in self._blanks:
            return BLANK_CODE, State.BLANK
        key = folded(text)
        if code := self._by_fold.get(key):
            return code, State.PLAIN if _is_same(text, self._levels[code]) else State.VARIANT
        code = self._by_answer.get(ANSWERS.get(key))
        if not code and self._by_value:
            code = self._by_value.get(_value(text))
        return (code, State.PLAIN) if code else (NEW_CODE, State.NEW)

    def find_all(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        places = texts.fill_null("").cast(self._enum, strict=False).to_physical()
        codes = self._enum_codes[places.fill_null(0).to_numpy()]
        states = (codes == BLANK_CODE).astype(np.uint8)
        if places.has_nulls():
            missed = places.is_null()
            rows = missed.to_numpy()
            codes[rows], states[rows] = each_distinct(texts.filter(missed), self.find).T
        return codes, states

    @lazy
    def _enum(self) -> pl.Enum:
        return pl.Enum(list(self._codes))

    @lazy
    def _enum_codes(self) -> np.ndarray:
        return np.array(list(self._codes.values()))

    # `_codes` runs from rarest to commonest, so the commonest wins each of these keys.
    @lazy
    def _by_fold(self) -> dict[str, int]:
        return {folded(level): code for level, code in self._codes.items()}

    @lazy
    def _by_value(self) -> dict[object, int]:
        values = ((_value(level), code) for level, code in self._codes.items())
        return {value: code for value, code in values if value is not None}

    @lazy
    def _by_answer(self) -> dict[bool | None, int]:
        """For a column of yes and no, so that any other pair of words for them is understood."""
        words = [word for word in self._by_fold if word]
        if not all(word in ANSWERS for word in words) or len(words) > 2:
            return {}
        answers: dict[bool | None, int] = {ANSWERS[word]: self._by_fold[word] for word in words}
        is_clear = len(answers) == 2 or all(len(word) > 1 for word in words)
        return answers if is_clear else {}


def folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _is_same(text: str, level: str) -> bool:
    """Of two texts that fold alike: whether programs, not people, make such a difference."""
    if text.casefold() == level.casefold() and text.casefold() in BOOLEANS:
        return True
    return unicodedata.normalize("NFC", text) == unicodedata.normalize("NFC", level)


def _value(text: str) -> object:
    """What stays of a number or a date when another program saves it: 007, 7 and 7.0 agree."""
    if (number := parse_number(text)) is not None:
        return number if abs(number) < 2**53 else None
    seconds = parse_date(text)
    return ("date", seconds) if seconds is not None and seconds == parse_date(text, True) else None
