"""Whether a replacement changes a cell's form alone. Only such a one is made unasked."""

import re
import unicodedata

from backcheck.evidence.repairs import MARKUP, redecoded, unescaped

_WIDTHLESS = re.compile("[\u200b\ufeff]")
# Inside a text, a control code may stand between two fields or for a lost letter.
_EDGES = re.compile(r"\A[\s\x00-\x1f\x7f]+|[\s\x00-\x1f\x7f]+\Z")
_TYPESET = str.maketrans("\u2010\u2011\u2018\u2019\u201c\u201d", "--''\"\"")
_WORD = re.compile(r"[(\"']?([^\W\d_]+(?:['-][^\W\d_]+)*)[)\"'.,:;!]*")
_HYPHENATED = re.compile(r"[^\W\d_]{3,}(?:-[^\W\d_]{2,})*-[^\W\d_]{3,}[.,]?")
_INITIALS = re.compile(r"(?:[A-Z]\.){2,}")
# Mega or milli, and peta or pico, as in Mbyte and mbyte; and a genotype, as in Aabb.
_CODE = re.compile(r"[mp].{0,3}|m[^aeiouyc].*|(?:(.)\1)+")
_SHORTEST_WORD = 4  # letters; a shorter one on its own may be a symbol, as Mg or Pa is
_SHORTEST_SHOUTED = 5  # and a shorter one in capitals an acronym, as WHO or AIDS is


def keeps_meaning(text: str, replacement: str) -> bool:
    """For every reader. In doubt it does not.

    >>> keeps_meaning("germany ", "Germany"), keeps_meaning("R&amp;D", "R&D")
    (True, True)
    >>> keeps_meaning("mPa", "MPa"), keeps_meaning("[Boston?]", "Boston")
    (False, False)
    """
    old, new = _words(text), _words(replacement)
    if len(old) != len(new) or _adds_damage(text, replacement):
        return False
    # Beside a number, any short word may be a unit.
    is_prose = len(old) > 2 and not any(map(str.isdigit, text))
    return all(a == b or _is_recased(a, b, is_prose) for a, b in zip(old, new, strict=True))


def _adds_damage(text: str, replacement: str) -> bool:
    """The commoner text may be the spoilt one. And tags that were escaped were meant to be seen."""
    is_padded = replacement != replacement.strip() and text == text.strip()
    has_new_tags = MARKUP.search(replacement) and not MARKUP.search(text)
    return bool(is_padded or has_new_tags or _repaired(replacement) != replacement)


def _repaired(text: str) -> str:
    return _WIDTHLESS.sub("", redecoded(unescaped(text)))


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", _EDGES.sub("", _repaired(text))).translate(_TYPESET)
    words: list[str] = []
    for word in re.split(r"[^\S\x00-\x1f\x85\u2028\u2029]+", text):
        if _HYPHENATED.fullmatch(word):
            words += word.split("-")
        else:
            words.append(word.replace(".", "") if _INITIALS.fullmatch(word) else word)
    return words


def _is_recased(old: str, new: str, is_prose: bool) -> bool:
    """Case can tell two codes, units or addresses apart, but not two plain words."""
    if old.lower() != new.lower() or not (found := _WORD.fullmatch(old)):
        return False
    letters, both = len(found[1]), (old, new)
    if not all(one.islower() or one.isupper() or one.istitle() for one in both):
        return False
    if _CODE.fullmatch(found[1].lower()):
        return False
    if any(one.isupper() for one in both):
        return letters >= _SHORTEST_SHOUTED
    return letters >= _SHORTEST_WORD - is_prose
