"""A rule sees a cell as it is written, so a draft spells out the layout and blanks that it met."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from backcheck.rules import cells
from backcheck.rules.conditions import name_in_sql, text_in_sql
from backcheck.rules.drafting.evidence import Evidence
from backcheck.rules.sql import strings
from backcheck.table.parse.values import BOOLEANS


class Spelling(NamedTuple):
    subject: str  # the column, trimmed if its cells have spaces around them
    values: pl.Series  # of the subject, without wrong cells and blanks
    blanks: list[str]  # the words that stand for one
    is_truth: bool  # so that it is no breach if another program writes TRUE for True

    @classmethod
    def of(cls, evidence: Evidence, column: str) -> "Spelling":
        written, name = evidence.cells.read(column, cells.text).value, name_in_sql(column)
        texts = strings.trimmed(evidence.right(column, cells.text))
        is_blank = evidence.cells.read(column, cells.is_blank).value
        values, blanks = (texts.filter(rows).drop_nulls() for rows in (~is_blank, is_blank))
        if len(values) and values.str.to_lowercase().is_in(list(BOOLEANS)).all():
            return cls(name, values.str.to_lowercase().replace(cells.YES_OR_NO), [], True)
        subject = f"trim({name})" if (strings.trimmed(written) != written).any() else name
        return cls(subject, values, sorted(blanks.unique()), False)

    def among(self, texts: Sequence[str]) -> str:
        """The condition that a cell is one of these."""
        if self.is_truth:
            listed = [cells.YES_OR_NO.get(text.lower()) or text_in_sql(text) for text in texts]
        else:
            listed = list(map(text_in_sql, texts))
        return f"{self.subject} IN ({', '.join(listed)})"

    def or_blank(self, condition: str) -> str:
        return f"{condition} OR {self.among(self.blanks)}" if self.blanks else condition
