"""Whether a table's owner keeps its text alike, or has gathered it as many people wrote it.

A slip in gathered text is its writer's, and the owner would seldom mend it.
"""

import math
from collections import Counter
from itertools import islice
from typing import Self

from backcheck.knowledge.headers import allows_any_spelling, asks_question
from backcheck.parts import Part, require
from backcheck.regularities.differences import bare
from backcheck.regularities.texts import WORD, column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_PROBED_TEXTS, _LEAST_TEXTS = 5000, 20
_LEAST_QUESTIONS = 3
# On the real tables, errors of wording begin to be false from here.
_MIXED, _FEW_GROUPS = 0.02, 10
# Groups of spellings, by whether the column's case is often mixed. Past these, and in surveys,
# about so many of the surest slips were judged worth mending.
_OFTEN_MIXED, _MANY_GROUPS, _MENDED = 0.05, {True: 15, False: 40}, 0.6


class Upkeep(Part, tag="upkeep", frozen=True):
    # By column: the share of its texts that are not in its usual case, and those that have a twin.
    columns: dict[str, tuple[float, int]]
    mixed: float  # that share in the second worst column, as one may be so by nature
    is_survey: bool

    def __post_init__(self) -> None:
        values = [self.mixed, *(one for own in self.columns.values() for one in own)]
        require(all(0 <= one < 2**62 for one in values), "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self:
        columns = {name: _of_column(column_texts(table, name).counts) for name in columns_of(table)}
        mixed = sorted([0.0, 0.0, *(share for share, _ in columns.values())])[-2]
        names = [column.name for column in table.columns]
        is_asked = sum(map(asks_question, names)) >= max(_LEAST_QUESTIONS, len(names) / 4)
        # A form stamps each row with the time of its answers.
        is_stamped = names[0].casefold() == "timestamp" and mixed > _MIXED
        return cls(columns, mixed, is_asked or is_stamped)

    def ceiling(self, column: str) -> float:
        """The most that the probability of a slip of wording can be, however plain the slip."""
        mixed, twins = self.columns.get(column, (0.0, 0))
        return _MENDED if self.is_survey or twins > _MANY_GROUPS[mixed > _OFTEN_MIXED] else 1.0

    def measures(self, column: str) -> dict[str, float]:
        mixed, twins = self.columns.get(column, (0.0, 0))
        return {
            "one_hand": -math.log1p(mixed / _MIXED),
            "one_hand_in_table": -math.log1p(self.mixed / _MIXED),
            "few_groups": -math.log1p(twins / _FEW_GROUPS),
            "is_no_remark": not allows_any_spelling(column),
            "is_no_answer": not self.is_survey,
        }


def _of_column(counts: dict[str, int]) -> tuple[float, int]:
    some = [text for text in islice(counts, _PROBED_TEXTS) if WORD.search(text)]
    cases = Counter((text.isupper(), text.lstrip("(\"'")[:1].islower()) for text in some)
    others = len(some) - max(cases.values(), default=0)
    return round(others / (len(some) + _LEAST_TEXTS), 4), len(some) - len(set(map(bare, some)))
