"""What names say of a reference, in bits. Whole numbers overlap by chance, so they need it."""

import re
from functools import cache
from typing import NamedTuple

from backcheck.table.names import header_words

Words = tuple[str, ...]

_KEY_WORDS = {"id", "ids", "code", "key", "no", "nr", "num", "number", "ref", "fk", "pk", "uid"}
_KEY_WORDS |= {"uuid", "guid", "cd", "#", "slug", "sk"}
_CODE_WORDS = {"sku", "mrn", "isbn", "issn", "ean", "upc", "gtin", "ssn", "vin", "npi", "fips"}
_NUMBERED = ("num", "number")
_COUNTS = {"num", "number", "no", "n", "count", "total"}  # before a word, they count it
_GLUED = re.compile(r"(.{3,}?)(id|key|code|num)")
_GENERAL = {"name", "identifier", "title", "label", "value", "description", "index", "x"}
_ROLES = {"from", "to", "a", "b", "home", "away", "old", "new", "src", "dst", "start", "end"}
_OF_TABLES = {"dim", "tbl", "table", "lookup", "lu", "ref", "list", "data", "master", "info"}
_OF_TABLES |= {
    "all",
    "dataset",
    "code",
    "raw",
    "stg",
    "export",
    "clean",
    "cleaned",
    "final",
    "latest",
}
_PERSONS = {"user", "person", "employee", "staff", "member"}
_DOERS = {"author", "owner", "creator", "assignee", "reviewer", "approver", "rep", "by"}
_KIN = {"parent", "manager", "mgr", "report", "boss", "supervisor", "father", "mother", "superior"}
_KIN |= {"previous", "prev", "next", "predecessor", "successor", "replace", "replaced", "broader"}
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman"}
_IRREGULAR |= {"quizzes": "quiz", "diagnoses": "diagnosis", "analyses": "analysis"}
_WHOLE_WORDS = {"part", "car", "play", "port", "post", "book", "class", "order", "ship", "pay"}
_SHORTEST_CLIP = 3  # letters of an abbreviation, as in emp for employee

ENOUGH = 8.0  # bits, from names and values together


class Name(NamedTuple):
    plain: str  # without case or separators
    stem: Words  # singular, and without a word such as id
    is_keyed: bool  # it had such a word
    is_plural: bool

    @property
    def is_id(self) -> bool:
        """A number or a code may be a thing's own, where an id points to a row."""
        return self.is_keyed and (self.plain.endswith(("id", "key")) or self.plain.startswith("id"))


class Said(NamedTuple):
    bits: float
    why: str = ""
    is_owned: bool = False  # the other table is the list of such things, going by its name


@cache
def name_of(column: str) -> Name:
    """
    >>> name_of("CustomerID").stem, name_of("o_custkey").stem, name_of("team_id_home").stem
    (('customer',), ('cust',), ('team',))
    """
    words = header_words(column)
    if words[1:] and len(words[0]) == 1 and words[0] not in _COUNTS:
        del words[0]
    if words and words[-1] not in _KEY_WORDS and (glued := _GLUED.fullmatch(words[-1])):
        words[-1:] = glued.groups()
    is_count = len(words) > 1 and words[0] in _COUNTS
    stem = [word for word in words if word not in _KEY_WORDS]
    is_keyed = (len(stem) < len(words) or not _CODE_WORDS.isdisjoint(words[-1:])) and not is_count
    while stem[1:] and stem[-1] in _ROLES:
        stem.pop()
    is_plural = is_count or (bool(stem) and _singular(stem[-1]) != stem[-1])
    plain = re.sub(r"[\W_]", "", column).casefold()
    return Name(plain, tuple(map(_singular, stem)), is_keyed, is_plural)


@cache
def thing_of(table: str) -> Words:
    """
    >>> thing_of("dim_countries"), thing_of("OrderStatuses")
    (('country',), ('order', 'status'))
    """
    words = [_singular(word) for word in header_words(table)]
    return tuple([word for word in words if word not in _OF_TABLES] or words)


@cache
def clips(words: Words) -> set[str]:
    """Names that share none of these say nothing of each other."""
    return {end for word in words for end in (word[:_SHORTEST_CLIP], word[-_SHORTEST_CLIP:])}


def is_general(name: Name) -> bool:
    return bool(name.stem or name.is_keyed) and _GENERAL.issuperset(name.stem)


def owns(thing: Words, key: Name) -> bool:
    """Whether a table of these things is the list of this key."""
    named = key.stem[:-1] if key.stem[-1:] and key.stem[-1] in _GENERAL else key.stem
    return is_general(key) or _shared_end(key.stem, thing) > 0 or _shared_end(named, thing) > 0


def of_pair(own: Name, own_thing: Words, key: Name, thing: Words, is_whole: bool) -> Said:
    """How far a column's name points to the `key` of a table of `thing`."""
    if is_general(own):
        return Said(0)
    said, is_owned = [Said(0)], owns(thing, key)
    # A stage's number need not be its id.
    is_label = not is_whole or (own.is_keyed and not (key.is_id and own.plain.endswith(_NUMBERED)))
    if own.plain == key.plain:
        said.append(Said(ENOUGH + 4 * is_owned if is_label else 4, "has that name", is_owned))
    if key.stem and not is_general(key) and _shared_end(own.stem, key.stem) == len(key.stem):
        bits = ENOUGH - 1 + 2 * is_owned + (own.is_keyed and key.is_keyed)
        said.append(Said(bits if is_label else 3, "ends in that name", is_owned))
    if is_owned or not is_whole:
        stem = (
            own.stem[: -len(key.stem)] if own.stem[-1:] == key.stem[-1:] != thing[-1:] else own.stem
        )
        if bits := _of_thing(stem, own_thing, thing):
            is_exact = "".join(stem) == "".join(thing) != "".join(own_thing) and not own.is_plural
            bits = bits if is_label else ENOUGH if is_exact else 3
            said.append(Said(bits, "is named after that table", True))
        elif any(_shared_end((word,), thing) for word in own.stem):
            said.append(Said(4, "has a word of that table's name", True))
    return max(said)


def lists_people(thing: Words, key: Name) -> bool:
    return len(thing) == 1 and thing[0] in _PERSONS and owns(thing, key)


def of_doer(own: Name) -> Said:
    """How far a name such as `author_id` or `created_by` points to a table of people."""
    is_doer = not _DOERS.isdisjoint(own.stem[-1:]) and (own.is_keyed or own.stem[-1] == "by")
    return Said(ENOUGH, "names a person", True) if is_doer else Said(0)


def of_kin(own: Name) -> Said:
    """How far a name points to another row of its own table."""
    return Said(ENOUGH, "names a related row", True) if _KIN.intersection(own.stem) else Said(0)


def _of_thing(stem: Words, own_thing: Words, thing: Words) -> float:
    """`effect_id` in `moves` means `move_effects` sooner than `contest_effects` or `effects`."""
    if stem and "".join(stem) == "".join(thing):
        return 12 + (len(thing) - 1)
    if not (shared := _shared_end(stem, thing)):
        short, long = sorted(["".join(stem[-1:]), "".join(thing)], key=len)
        return ENOUGH * (len(short) > _SHORTEST_CLIP and long.endswith(short))  # a compound
    unsaid, further = thing[:-shared], stem[:-shared]
    if not unsaid:
        return 8.5 + shared
    implied = sum(word in own_thing or word in further for word in unsaid)
    if implied == len(unsaid):
        return 11.5 + shared + implied / 4 - 2 * bool(set(further) - set(unsaid))
    return ENOUGH + shared - 0.5 + implied / 4 - 2 * bool(further) * (not implied)


def _shared_end(one: Words, other: Words) -> int:
    """How many of their last words are the same, or are cut short from each other."""
    count = 0
    for pair in zip(reversed(one), reversed(other), strict=False):
        short, long = sorted(pair, key=len)
        is_clip = len(short) >= _SHORTEST_CLIP and len(long) >= len(short) + 3
        if short != long and not (is_clip and long.startswith(short) and short not in _WHOLE_WORDS):
            break
        count += 1
    return count


def _singular(word: str) -> str:
    """Not always a word, but the same for a singular and its plural."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "uses", "xes", "ches", "shes")) and not word.endswith(
        ("ouses", "auses")
    ):
        return word[:-2]
    if word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3:
        return word[:-1]
    return word[:-2] + "y" if word.endswith("ie") else word
