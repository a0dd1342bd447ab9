"""A level in another case, or with other spaces."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.regularities.differences import is_hexadecimal, is_tidier, may_be_two_symbols
from backcheck.table.schema.encoded import EncodedTable, State, marked_columns
from backcheck.table.schema.levels import folded


class Variant(Part, tag="variant", frozen=True):
    """A level differs only by case or spaces from one that is at least ten times commoner.

        country is germany; 1,619 of 5,000 rows have Germany, give or take case and spaces

    The fix is the common spelling. Case can tell two codes or units apart, as with `mPa` and `MPa`,
    so there it is only suggested, and it takes other evidence to make an error.
    """

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        """The schema holds the levels, and reads a variant as the level that it stands for."""
        return cls() if any(feature.role == "category" for feature in table.features) else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        varies = table.states == int(State.VARIANT)
        for at in marked_columns(varies):
            feature = table.features[at]
            column, total = feature.column, sum(feature.counts)
            alike: Counter[str] = Counter()
            for level, count in zip(feature.levels, feature.counts, strict=True):
                alike[folded(level)] += count
            for text, rows in table.by_text(column, np.flatnonzero(varies[:, at])):
                code = int(table.values[rows[0], at])
                level = feature.levels[code]
                if is_tidier(text, level):
                    continue
                count = alike[folded(level)]
                yield Suspects(
                    rows,
                    column,
                    cause=f"{column} is a variant of {words.text(level)}",
                    reason=f"{column} is {words.text(text)}; {count:,} of {total:,} rows have "
                    f"{words.text(level)}, give or take case and spaces",
                    expected=level,
                    proposal=level,
                    peers=total,
                    matches=count,
                    usual=f"are {level}",
                    sort="code" if _may_be_meant(text, level) else "",
                    is_of_form=True,
                    is_of_wording=True,
                    measures={"is_no_code": not any(map(str.isdigit, text))},
                )


def _may_be_meant(text: str, level: str) -> bool:
    return may_be_two_symbols(text, level) or is_hexadecimal(text)
