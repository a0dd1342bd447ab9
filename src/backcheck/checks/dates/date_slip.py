"""A date that lies decades from the others."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Part, require
from backcheck.regularities.calendar import YEAR_DAYS
from backcheck.table.schema.encoded import EncodedTable

USUAL = "are in the usual span"

_TRIM = 0.05  # so that the slips themselves, up to this share, do not stretch the span
_SPANS = 2.0  # the dates of a long history also have long tails
_GAP_DAYS = 5 * YEAR_DAYS  # with no date at all
_LEAST_DAYS = 15 * YEAR_DAYS  # longer than a model is in use, and far shorter than a slip to 1970


class Span(NamedTuple):
    """In days since 1970."""

    earliest: float
    latest: float
    usual: tuple[words.Range, ...]


def believable_days(days: Floats) -> tuple[float, float]:
    """The earliest and the latest date that is no slip. Tomorrow's rows lie well within them."""
    low, high = np.quantile(days, [_TRIM, 1 - _TRIM]).tolist()
    reach = max(_SPANS * (high - low), _LEAST_DAYS)
    # A thin tail that reaches back year by year, as long service does, is no slip.
    ascending = np.unique(days)
    stretches = np.split(ascending, np.flatnonzero(np.diff(ascending) > _GAP_DAYS) + 1)
    joined = np.hstack([own for own in stretches if own[-1] >= low and own[0] <= high])
    first, last = joined[[0, -1]].tolist()
    return min(low - reach, first - _GAP_DAYS), max(high + reach, last + _GAP_DAYS)


class DateSlip(Part, tag="date", frozen=True):
    """A date lies 15 years, and twice the span of the column's middle 90%, outside that span.

        placed is 1970-01-01 00:00; 98% of 5,000 rows with a date are 2026-01-07 to 2026-07-02

    It must also be cut off from the others by five years with no date.
    """

    rows: int
    spans: dict[str, Span]  # by column

    def __post_init__(self) -> None:
        for span in self.spans.values():
            require(span.usual, "a date has no usual range")
            require(all(0 <= r.inside <= r.peers < 2**62 for r in span.usual), "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        spans = {}
        for feature, days in zip(table.features, table.values.T, strict=True):
            if feature.role == "moment" and len(days := days[~np.isnan(days)]):
                usual = tuple(words.central_ranges(np.sort(np.floor(days))))
                spans[feature.column] = Span(*believable_days(days), usual)
        return cls(len(table), spans) if spans else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for at, feature in enumerate(table.features):
            if feature.role != "moment" or not (span := self.spans.get(feature.column)):
                continue
            column, days = feature.column, table.values[:, at]
            far = np.flatnonzero((days < span.earliest) | (days > span.latest))
            for text, rows in table.by_text(column, far):
                day, sampled = days[rows[0]], self.rows < table.fitted_rows
                usual = words.usual_range(span.usual, day)
                yield Suspects(
                    rows,
                    column,
                    *cause_and_reason(column, words.text(text), day, usual, sampled),
                    peers=usual.peers,
                    matches=usual.inside,
                    usual=USUAL,
                    role="moment",
                )


def cause_and_reason(
    column: str, text: str, day: float, usual: words.Range, sampled: bool
) -> tuple[str, str]:
    most = f"{words.share(usual.inside, usual.peers)} of {words.rows(usual.peers, sampled)}"
    span = f"{words.day(usual.low)} to {words.day(usual.high)}"
    return (
        f"{column} is far in the {'past' if day < usual.low else 'future'}",
        f"{column} is {text}; {most} with a date are {span}",
    )
