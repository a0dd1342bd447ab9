"""Telling a column of people's own words from one whose owner keeps its cells alike."""

from backcheck.knowledge.headers import allows_any_spelling, asks_question
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_PROBED_TEXTS, _LEAST_TEXTS = 1000, 20
# Chosen on the real tables. In a kept column, nearly all cells start alike.
_MIXED, _SINGLE = 0.1, 0.5
_LEAST_QUESTIONS = 3


def is_freely_worded(table: EncodedTable, column: str) -> bool:
    """As remarks are, and the answers to an open question, which start in either case."""
    if allows_any_spelling(column):
        return True
    counts = column_texts(table, column).counts
    some = list(counts)[:: len(counts) // _PROBED_TEXTS + 1]
    if len(some) < _LEAST_TEXTS or sum(counts[text] == 1 for text in some) < _SINGLE * len(some):
        return False
    small = sum(text[0].islower() for text in some)
    capital = sum(text[0].isupper() for text in some)
    return min(small, capital) >= _MIXED * len(some)


def is_survey(table: EncodedTable) -> bool:
    """Its headers ask questions, or a form stamped each row with the time of its answers."""
    names = [column.name for column in table.columns]
    is_stamped = names[0].casefold() == "timestamp" and any(
        is_freely_worded(table, column) for column in columns_of(table)
    )
    return is_stamped or sum(map(asks_question, names)) >= max(_LEAST_QUESTIONS, len(names) / 4)
