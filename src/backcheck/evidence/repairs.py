"""Undoing what programs do to text on its way: escaping it, and decoding it in the wrong way."""

import html
import re
from html.entities import html5

ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|`[^`]*&[^`]*`")  # a tag, or an entity quoted as code

# Windows-1252 and Latin-1 differ only in these bytes.
_AS_LATIN_1 = {
    ord(shown): byte
    for byte in range(0x80, 0xA0)
    if (shown := bytes([byte]).decode("cp1252", "ignore"))
}
# What the bytes after the first of a UTF-8 character look like in either.
_TRAILING = "[\x80-\xbf" + "".join(map(chr, _AS_LATIN_1)) + "]"
MISREAD = re.compile(
    f"[\xc2-\xc5]{_TRAILING}|[\xe2\xef]{_TRAILING}{{2}}|\xf0{_TRAILING}{{3}}"
    f"|(?:[\xc6-\xf0]{_TRAILING}{{1,3}}){{2,}}"
)
# A word in capitals may end in such a letter before a closing mark, and a unit may take a power,
# as a vowel does its tones.
_MEANT = re.compile(
    r"(?<![a-z])[\xc3-\xc5][\u2019\u201c\u201d\xab\xbb\u2026\u2013\u2014\xa0\xb2\xb3\xae\u2122]"
    r"(?![^\W\d])|(?<=[A-Z])[\xc3-\xc5][\u2019\xa0]|[\xe2\xef][\xb2\xb3\xb9]{2}"
)


def unescaped(text: str) -> str:
    """Again and again, since each program on the way may have escaped it once more."""
    while (plainer := ENTITY.sub(_character, text)) != text:
        text = plainer
    return text


def redecoded(text: str) -> str:
    """As it was meant, if all of it was misread. It may have been so more than once."""
    while _is_misread(text) and (meant := _from_bytes(text)) != text:
        text = meant
    return text


def partly_redecoded(text: str) -> str:
    """A guess, where some of the text is sound."""
    return MISREAD.sub(
        lambda one: one[0] if _MEANT.match(text, one.start()) else _from_bytes(one[0]), text
    )


def _character(entity: re.Match[str]) -> str:
    is_known = entity[0][1] == "#" or entity[0][1:] in html5
    return (is_known and html.unescape(entity[0])) or entity[0]  # it drops a control code


def _is_misread(text: str) -> bool:
    return any(not _MEANT.match(text, one.start()) for one in MISREAD.finditer(text))


def _from_bytes(text: str) -> str:
    try:
        return text.translate(_AS_LATIN_1).encode("latin-1").decode()
    except UnicodeError:
        return text
