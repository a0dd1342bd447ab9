"""What the words of a header say about its column, in whatever table they stand."""

import re

from backcheck.table.names import header_words

_REMARKS = {"note", "notes", "comment", "comments", "comm", "remark", "remarks"}
_AS_FOUND = {"raw", "original", "alias", "aliases", "synonym", "synonyms"}
_KEYS = {"id", "identifier", "key", "uid", "uuid", "guid", "doi", "isbn", "invoice"}
_PARTS = {"line", "version", "revision", "seq", "sequence"}
_POSTAL = {"zip", "zipcode", "postal", "postcode", "plz"}
_PHONES = {"phone", "tel", "telephone", "fax", "mobile", "dial"}
_TOTALS = {"total", "sum", "gross"}
_DIRECTIONS = {"from", "to", "src", "dst", "source", "target", "origin", "destination", "dest"}
_DIRECTIONS |= {"debit", "credit", "home", "away", "sender", "receiver", "buyer", "seller"}
_RUNNING = {"cum", "cumul", "cumulative", "cumulated", "accumulated", "acumulado", "acumulados"}
_BIRTHS = {"birth", "born", "dob", "birthday", "birthdate", "naissance", "nacimiento"}
_QUESTION_WORDS, _QUESTION = 7, re.compile(r"[Qq]_?\d|Q(?!u|ty)[a-z]{2}")
_BOUNDS = {"min", "minimum", "low", "lower"}, {"max", "maximum", "high", "upper"}
_TIMES = (
    {"start", "begin", "from", "first", "initial", "birth"},
    {"end", "finish", "to", "last", "final", "death"},
)
_GENERAL = {"id", "code", "name", "no", "number", "of", "the", "type", "is"}


def allows_any_spelling(name: str) -> bool:
    """Nobody groups by remarks, and a transcript keeps the slips of its source.

    >>> [allows_any_spelling(name) for name in ["Field notes", "verbatimDate", "raw_material"]]
    [True, True, False]
    """
    return _noun(name) in _REMARKS | _AS_FOUND or "verbatim" in header_words(name)


def names_key(name: str) -> bool:
    return _noun(name) in _KEYS or names_own_key(name)


def names_own_key(name: str) -> bool:
    """`customer_id` may refer to another table, and a bare `id` does not."""
    return "".join(header_words(name)) in _KEYS | {"url", "uri"}


def names_part(name: str) -> bool:
    """Such a column tells apart the rows that share a key."""
    return _noun(name) in _PARTS


def names_postal_code(name: str) -> bool:
    return not _POSTAL.isdisjoint(words := header_words(name)) or words in (["cap"], ["cep"])


def names_shared_code(name: str) -> bool:
    """Neighbours share these, however seldom they do in one table."""
    return names_postal_code(name) or _noun(name) in _PHONES


def names_country(name: str) -> bool:
    return not {"country", "countries", "nation", "nationality"}.isdisjoint(header_words(name))


def names_direction(name: str) -> bool:
    """What usually goes one way between two such columns may well go back."""
    return not _DIRECTIONS.isdisjoint(header_words(name))


def names_currency(name: str) -> bool:
    return not {"currency", "ccy", "curr"}.isdisjoint(header_words(name))


def names_total(name: str) -> bool:
    return not _TOTALS.isdisjoint(header_words(name))


def names_running_total(name: str) -> bool:
    words = header_words(name)
    return not _RUNNING.isdisjoint(words) or words[:2] == ["running", "total"]


def names_birth(name: str) -> bool:
    return not _BIRTHS.isdisjoint(header_words(name))


def asks_question(name: str) -> bool:
    """Or is numbered or marked as one, as Q12 and Qage are."""
    return "?" in name or len(name.split()) >= _QUESTION_WORDS or bool(_QUESTION.match(name))


def name_a_span(earlier: str, later: str, are_times: bool) -> bool:
    """Whether they are the two ends of one thing, and so in order by definition.

    >>> name_a_span("Start Date", "End Date", True), name_a_span("min_age", "max_age", False)
    (True, True)
    >>> name_a_span("start_kg", "end_kg", False), name_a_span("min_age", "max_kg", False)
    (False, False)
    """
    first, second = set(header_words(earlier)), set(header_words(later))
    return any(
        first & low and second & high and first - low == second - high
        for low, high in [_BOUNDS, *[_TIMES] * are_times]
    )


def name_one_thing(one: str, other: str) -> bool:
    """
    >>> name_one_thing("winner_id", "winner_name"), name_one_thing("city_name", "team_name")
    (True, False)
    """
    return bool(set(header_words(one)) & set(header_words(other)) - _GENERAL)


def _noun(name: str) -> str:
    """The last word says what a column holds, unless that is `number`, as in `phone_number`."""
    words = header_words(name)
    is_numbered = words[-1:] in (["no"], ["number"]) and set(words[-2:-1]) & (
        _KEYS | _PHONES | _PARTS
    )
    return "".join(words[-2:-1] if is_numbered else words[-1:])
