"""Text in a column of numbers or dates."""

import re
from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.weights import CLEAR
from backcheck.parts import Part, require_positive
from backcheck.regularities.habits import habit_rows
from backcheck.table.parse.numbers import parse_number
from backcheck.table.schema.encoded import EncodedTable, State, marked_columns

_REACH, _USUAL_LEVELS = 3, 50  # columns on each side, and the commonest levels of each

_NUMBER_WORD = re.compile(
    r"(?i)zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
)
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9}  # a small m may be metres
_SHORTENED = re.compile(rf"(\d{{1,9}}(?:\.\d+)?) ?({'|'.join(_MULTIPLES)})")
_LIKE_DIGITS = re.compile(r"(?<=\d)[Oo](?![a-z])|[OolI](?=[.,]?\d)")
# But for the years 1300 to 1499, which are the present in the Persian and Islamic calendars.
_WHOLE_DATE = re.compile(r"(?!.*\b1[34]\d\d\b)\d+([-/.])\d+\1\d+(?:$|[ T]\d)")
# Digits among marks that belong to no notation, with one letter between them at most.
_GARBLED_NUMBER = re.compile(r"""[\d.,;'"`\\_-]+(?:[^\W\dx]\d[\d.,]*)?""")
_RANGE_OR_LIST = re.compile(r"-?[\d.]+(?:[-;]-?[\d.]+)+|\d+-+|\d+\.[a-zA-Z]\d+|\d+'\d*\"?")
_GARBLED_DATE = re.compile(r"(?:[^\w?]*+[^\W\d]{0,2}+\d){6,}+[^\w?]*+|\d\d?:\d\d.{0,4}")
_TWO_YEARS = re.compile(r"\d{4} ?[-/\u2013] ?\d\d(?:\d\d)?|\d\d?[-/.]\d{4}")


class StrayText(Part, tag="stray", frozen=True):
    """A cell cannot be read as the number or date that its column holds.

        quantity is two, which is not a number; 4,999 of 5,000 rows have one

    A word such as `Extinct`, a range, an estimate, an amount with its unit or a bare year among
    dates may well be meant, and is odd. Words that many rows share are no finding. A bound such as
    `<0.3` is read as its number.
    """

    rows: int
    readable: dict[str, int]  # by column
    habits: dict[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        require_positive(self.rows, *(count + 1 for count in self.readable.values()))

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        counts = np.count_nonzero(~np.isnan(table.values), axis=0).tolist()
        pairs = zip(table.features, counts, strict=True)
        readable = {feature.column: count for feature, count in pairs if not feature.is_coded}
        habits = {column: tuple(sorted(_habits(table, column))) for column in readable}
        return (
            cls(len(table), readable, {c: h for c, h in habits.items() if h}) if readable else None
        )

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        stray = table.states == int(State.STRAY)
        # A date's features all share its state.
        places = {table.features[at].column: at for at in marked_columns(stray)}
        for column, at in places.items():
            holds = "number" if table.features[at].role == "number" else "date or time"
            readable, rows = self.readable.get(column, 0), np.flatnonzero(stray[:, at])
            of_all = f"{readable:,} of {words.rows(self.rows, self.rows < table.fitted_rows)}"
            for text, some in table.by_text(column, rows):
                if text.strip() in self.habits.get(column, ()):
                    continue
                # A marker that another column has by habit is as likely to be meant here.
                is_marker = any(text.strip() in own for own in self.habits.values())
                sort, measures = (
                    ("rough", {})
                    if is_marker
                    else _weighed(text.strip(), holds == "number", column, table)
                )
                yield Suspects(
                    some,
                    column,
                    cause=f"{column} is not a {holds}",
                    reason=f"{column} is {words.text(text)}, which is not a {holds}; "
                    f"{of_all} have one",
                    measures=measures,
                    sort=sort,
                    is_notable=True,
                    proposal=_in_full(text.strip()) if holds == "number" else None,
                    # A word may be meant.
                    instance=None if any(map(str.isdigit, text)) else words.text(text.strip()),
                    peers=self.rows,
                    matches=readable,
                    usual="can be read",
                )


def _weighed(
    text: str, of_numbers: bool, column: str, table: EncodedTable
) -> tuple[str, dict[str, float]]:
    """Its sort, and its measurements."""
    if _is_surely_a_number(text) if of_numbers else _WHOLE_DATE.match(text):
        return CLEAR, {}
    if not any(map(str.isdigit, text)):
        # The columns beside it are where a cell that slipped sideways comes from.
        at = [one.name for one in table.columns].index(column)
        beside = {one.name for one in table.columns[max(at - _REACH, 0) : at + _REACH + 1]}
        levels = (one.levels[:_USUAL_LEVELS] for one in table.features if one.column in beside)
        return "word", {
            "is_of_another_column": any(text in own for own in levels),
        }
    garbled, meant = (
        (_GARBLED_NUMBER, _RANGE_OR_LIST) if of_numbers else (_GARBLED_DATE, _TWO_YEARS)
    )
    return "garbled" if garbled.fullmatch(text) and not meant.fullmatch(text) else "rough", {}


def _in_full(text: str) -> str | None:
    """
    >>> _in_full("42k"), _in_full("1.5M"), _in_full("3m")
    ('42000', '1500000', None)
    """
    found = _SHORTENED.fullmatch(text)
    return found and words.number(words.rounded(float(found[1]) * _MULTIPLES[found[2]], 12))


def _is_surely_a_number(text: str) -> bool:
    is_mistyped = parse_number(_LIKE_DIGITS.sub("0", text)) is not None
    return is_mistyped or bool(_NUMBER_WORD.fullmatch(text))


def _habits(table: EncodedTable, column: str) -> Iterator[str]:
    stray = np.flatnonzero(table.states[:, table.features_of[column][0]] == int(State.STRAY))
    for text, rows in table.by_text(column, stray):
        is_words = not any(map(str.isdigit, text))
        if is_words and len(rows) >= habit_rows(len(table)):
            yield text.strip()
