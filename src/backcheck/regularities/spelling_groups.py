"""Which of a column's texts name one thing, and which of them is its best spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from backcheck.knowledge.countries import country_of
from backcheck.regularities.differences import accents_in, bare, form_measures, is_untidy
from backcheck.regularities.texts import PIECE

_SHORT_FORM = re.compile(r"(?:[^\W\d_]\.?){2,4}")
# Two or three words, with no `v` or `to` that would make them two sides.
_NAME = re.compile(r"[^\W\d_]{3,}+,?(?: [^\W\d_]{3,}+){1,2}")
_MINOR = {"of", "the", "and", "de", "la", "for"}
_MOST_LEVELS, _FEW_LEVELS = 60, 12  # among more, some text starts with any two letters
_LONGEST = 200  # characters


class Spelling(NamedTuple):
    """How a text stands to the best spelling of its group."""

    leader: str
    sort: str
    measures: dict[str, float]


def keys_of(text: str) -> list[str]:
    """Texts that share one have the same letters, or the same words in another order."""
    if len(text) > _LONGEST or not PIECE.search(letters := bare(text)):
        return []
    if _NAME.fullmatch(text):
        return [letters, " ".join(sorted(map(bare, text.split())))]
    return [letters]


def by_key(texts: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for text in texts:
        for key in keys_of(text):
            found[key].append(text)
    return found


def spelling_of(text: str, rivals: Iterable[str], counts: dict[str, int]) -> Spelling | None:
    """None if the text is the best of those that may mean the same."""

    def merit(one: str) -> tuple[bool | int | str, ...]:
        is_tidy = not is_untidy(one) and one[-1] not in ",;"
        is_mixed = one[0].isupper() and not one.isupper()
        plainness = is_mixed, not one.islower(), one.count(" "), -len(one)
        return is_tidy, accents_in(one), counts.get(one, 1), *plainness, one

    for leader in sorted(set(rivals), key=merit, reverse=True):
        if merit(leader) <= merit(text):
            break
        if form := form_measures(text, leader):
            return Spelling(leader, "", form)
        # With a comma in both they are lists, whose order may matter.
        if bare(text) != bare(leader) and (commas := (text + leader).count(",")) < 2:
            return Spelling(leader, "order", {"is_inverted": commas == 1})
    return None


def short_forms(counts: dict[str, int], is_of_countries: bool) -> dict[str, Spelling]:
    """Abbreviations and their long forms. The commonest of each group leads it."""
    found: dict[str, Spelling] = {}
    for sort, group in _same_things(list(counts), is_of_countries):
        leader = max(group, key=lambda text: (counts[text], len(text), text))
        others = (text for text in group if bare(text) != bare(leader))
        found |= dict.fromkeys(others, Spelling(leader, sort, {}))
    return found


def _same_things(texts: list[str], is_of_countries: bool) -> Iterator[tuple[str, list[str]]]:
    if len(texts) > 20 * _MOST_LEVELS or not any(len(text) > 3 for text in texts):
        return
    if is_of_countries:
        countries = defaultdict(list)
        for text in texts:
            countries[country_of(text)].append(text)
        yield from (("country", own) for code, own in countries.items() if code and len(own) > 1)
    elif len(texts) <= _MOST_LEVELS:
        short = [text for text in texts if _SHORT_FORM.fullmatch(text)]
        longer = {text: [one for one in texts if _abbreviates(text, one)] for text in short}
        groups = [[text, *own] for text, own in longer.items() if len(set(map(bare, own))) == 1]
        is_habit = len(texts) <= _FEW_LEVELS or (len(groups) > 1 and 2 * len(groups) > len(short))
        yield from (("short", group) for group in groups if is_habit or " " in group[1])


def _abbreviates(short: str, text: str) -> bool:
    letters, pieces = bare(short), PIECE.findall(text.casefold())
    if len(pieces) == 1:
        is_marked = short.isupper() or short.endswith(".")
        is_word = text.isalpha() and len(text) >= len(letters) + 2 and not text.isupper()
        return is_marked and is_word and bare(text).startswith(letters)
    initials = "".join(piece[0] for piece in pieces if piece not in _MINOR)
    return short.isupper() and initials == letters and " " in text
