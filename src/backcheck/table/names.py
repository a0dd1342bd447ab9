"""Column names: making them unique, and what they say about a column."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import polars as pl

from backcheck.errors import InputError
from backcheck.table.text import encodable, listed, quoted

_CODE_WORDS = frozenset({
    "account", "acct", "barcode", "code", "ean", "id", "identifier", "isbn", "phone", "plz",
    "postal", "postcode", "sku", "telephone", "upc", "zip", "zipcode",
})  # fmt: skip
_SERIAL_WORDS = frozenset({"#", "key", "no", "nr", "num", "number", "ref", "serial"})
_CALENDAR_WORDS = frozenset({
    "day", "hour", "minute", "month", "period", "quarter", "time", "week", "weekday", "year",
})  # fmt: skip


def workable(cells: pl.Series) -> pl.Series:
    """A user's column, taken out of its frame to be worked on. The frame keeps the true name.

    A method of a series looks the series up by its name, and takes ^a$ for a pattern.
    """
    name = cells.name
    return cells.alias(f"{name} ") if name.startswith("^") and name.endswith("$") else cells


def positional(count: int) -> list[str]:
    return [f"x{place}" for place in range(count)]


def unique_names(names: Iterable[str | None]) -> list[str]:
    """Name a blank after its place, and number the repeats.

    >>> unique_names(["a", "", "a", "a_2"])
    ['a', 'x1', 'a_3', 'a_2']
    """
    given = [(name or "").strip() for name in names]
    reserved = set(given)
    taken: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for place, name in enumerate(given):
        choice = stem = name or f"x{place}"
        while choice in taken or (choice != name and choice in reserved):
            repeats[stem] = repeats.get(stem, 1) + 1
            choice = f"{stem}_{repeats[stem]}"
        taken[choice] = None
    return list(taken)


def distinct_names(names: Iterable[object]) -> list[str]:
    """A frame's names as text. They stay as they are, unless some are the same."""
    texts = [encodable(str(name)) for name in names]
    return texts if len(set(texts)) == len(texts) else unique_names(texts)


def check_known(wanted: Iterable[str], names: Sequence[str]) -> None:
    """Raise for the first wanted column that the table lacks."""
    known = set(names)
    for name in wanted:
        if name not in known:
            close = closest(str(name), names)
            hint = f"did you mean {quoted(close)}?" if close else f"it has {listed(list(names))}"
            raise InputError(f"the table has no column {quoted(str(name))}; {hint}")


def closest(name: str, names: Iterable[str]) -> str | None:
    """The one that a slip of the hand may have made into `name`."""
    folded = {other.casefold(): other for other in names}
    return next((folded[one] for one in get_close_matches(name.casefold(), folded, 1, 0.75)), None)


def respelled_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Names that differ from a missing one only by case, spaces or underscores, and that one.

    >>> respelled_names(["unit_price", "x"], ["Unit Price", "x", "X"])
    {'Unit Price': 'unit_price'}
    """
    missing, spare = set(wanted).difference(names), set(names).difference(wanted)
    if not missing:
        return {}
    groups: dict[str, list[str]] = {}
    for name in [*spare, *missing]:
        groups.setdefault(re.sub(r"[\s_]", "", name).casefold(), []).append(name)
    pairs = (group for group in groups.values() if len(group) == 2)
    return {name: meant for name, meant in pairs if name in spare and meant in missing}


def suggests_code(name: str) -> bool:
    """Whether whole numbers under this name are labels.

    >>> [suggests_code(name) for name in ["CustomerID", "account_no", "paid", "code_lines"]]
    [True, True, False, False]
    """
    words = header_words(name)
    if len(words) > 1 and words[-1] in _SERIAL_WORDS:
        words.pop()
    return bool(words) and (words[-1] in _CODE_WORDS or words[0] == "id")


def suggests_serial(name: str) -> bool:
    """Whether whole numbers under this name are labels, given that hardly any repeats."""
    return suggests_code(name) or not _SERIAL_WORDS.isdisjoint(header_words(name)[-1:])


def is_saved_index(name: str) -> bool:
    """Whether this is what pandas calls an index with no name, when it saves one as a column."""
    return bool(re.fullmatch(r"__index_level_[0-9]+__", name))


def calendar_word(name: str) -> str | None:
    """The part of time that a column is named for, if it is.

    >>> [calendar_word(name) for name in ["Month", "day_of_year", "week_no", "wait_time"]]
    ['month', 'day', 'week', None]
    """
    words = [word for word in header_words(name) if word != "of" and word not in _SERIAL_WORDS]
    return words[0] if words and _CALENDAR_WORDS.issuperset(words) else None


def header_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]
