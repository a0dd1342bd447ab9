"""The few patterns that a column of codes follows, such as two capitals and then eight digits."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_DIGITS, _UPPER, _LOWER = string.digits, string.ascii_uppercase, string.ascii_lowercase
_MASK = str.maketrans(_DIGITS + _UPPER + _LOWER, "9" * 10 + "A" * 26 + "a" * 26)
# A text is cut into runs of digits, of capitals and of small letters or, where those mix as in a
# hexadecimal key, into runs of all three.
_CUTS = re.compile(r"[0-9]+|[A-Z]+|[a-z]+|.", re.S), re.compile(r"[0-9A-Za-z]+|.", re.S)
ANY_WIDTH = 10_000
_HYPHENS, _LOOSE = str.maketrans("\u2010\u2011\u2012\u2013\u2212", "-----"), " -.,;:'\"`_"

# These were chosen on the development tables of the benchmark of cells.
_MOST_PATTERNS = 4
_OWN_PATTERN = 0.1  # the share of the cells that makes a layout a pattern, and no slip
_COVER = 0.65  # of the cells, which leaves room for a very dirty column
_FIXED = 0.8  # of a run's cells have one width
_COUNTER_FIXED = 0.93  # a counter that starts from 1 has at most 90% at one width
_LONG_NUMBER = 5  # digits; a shorter number with no leading zeros is a quantity


class Run(NamedTuple):
    alphabet: str
    least: int
    most: int


Pattern = tuple[Run, ...]


def mask(text: str) -> str:
    """
    >>> mask("Ab-12")
    'Aa-99'
    """
    return text.translate(_MASK)


def tidied(text: str) -> str:
    """Without loose marks at its ends, typeset hyphens or doubled spaces.

    >>> tidied("80301-"), tidied(": 15  W")
    ('80301', '15 W')
    """
    return " ".join(text.translate(_HYPHENS).strip(_LOOSE).split())


def learn_patterns(counts: dict[str, int]) -> list[Pattern]:
    total = sum(counts.values())
    masks: Counter[str] = Counter()
    for text, count in counts.items():
        masks[mask(text)] += count
    for is_mixed, cutter in enumerate(_CUTS):
        layout_of = {own: _layout(cutter.findall(own), bool(is_mixed)) for own in masks}
        layouts: Counter[str] = Counter()
        for own, count in masks.items():
            layouts[layout_of[own]] += count
        usual = [
            (one, n) for one, n in layouts.most_common(_MOST_PATTERNS) if n >= _OWN_PATTERN * total
        ]
        if sum(count for _, count in usual) >= _COVER * total:
            groups: dict[str, dict[str, int]] = {layout: {} for layout, _ in usual}
            for text, count in counts.items():
                groups.get(layout_of[mask(text)], {})[text] = count
            return [tuple(_runs(group, cutter, bool(is_mixed))) for group in groups.values()]
    return []


def matcher(patterns: Sequence[Pattern]) -> re.Pattern[str]:
    """Its repeats never give back what they took, so no text can make it slow."""
    return re.compile(
        "|".join(
            "".join(f"[{re.escape(run.alphabet)}]{{{run.least},{run.most}}}+" for run in pattern)
            for pattern in patterns
        )
    )


def _layout(runs: list[str], is_mixed: bool) -> str:
    return "".join("A" if is_mixed and run[0] in "9Aa" else run[0] for run in runs)


def _runs(counts: dict[str, int], cutter: re.Pattern[str], is_mixed: bool) -> Iterator[Run]:
    weights, total = list(counts.values()), sum(counts.values())
    places = list(zip(*map(cutter.findall, counts), strict=True))
    mixed = _mixed_alphabet("".join(counts)) if is_mixed else ""
    for pieces in places:
        first = mask(pieces[0][0])
        if first not in "9Aa":
            yield Run(first, 1, 1)
            continue
        widths: Counter[int] = Counter()
        for piece, weight in zip(pieces, weights, strict=True):
            widths[len(piece)] += weight
        ((width, count),) = widths.most_common(1)
        is_fixed = count >= _FIXED * total
        if "".join(pieces).isdigit():
            is_padded = any(len(piece) == width > 1 and piece[0] == "0" for piece in pieces)
            is_fixed &= is_padded or (width >= _LONG_NUMBER and count >= _COUNTER_FIXED * total)
        alphabet = mixed or {"9": _DIGITS, "A": _UPPER, "a": _LOWER}[first]
        yield Run(alphabet, width, width) if is_fixed else Run(alphabet, 1, ANY_WIDTH)


def _mixed_alphabet(text: str) -> str:
    """The narrowest that holds nearly all of the letters."""
    letters = Counter(filter(str.isalpha, text))
    for alphabet in (_UPPER[:6], _LOWER[:6], _UPPER, _LOWER):
        if sum(letters[letter] for letter in alphabet) >= 0.97 * letters.total():
            return _DIGITS + alphabet
    return _DIGITS + _UPPER + _LOWER
