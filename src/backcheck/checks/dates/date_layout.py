"""A date that is written in another way than the rest of its column."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.table.schema.encoded import EncodedTable, State

_USUAL_SHARE = 0.7  # with less, the column has no one layout
_FAR_COMMONER = 5  # times; a layout that is nearer the usual one in number is a second habit
# In turn: a spreadsheet's count of days, fractions of a second, letters and digits.
_MASKING = (
    (r"^[0-9]{5}([.,][0-9]+)?$", "a"),
    (r"(:\d\d)[.,]\d+", "${1}"),
    ("[A-Za-z]+", "a"),
    ("[0-9]", "9"),
)
_PADDED = r"(^|[-/. ])0\d([-/.,]| [^\d])|^\d{4}.\d\d.0\d"  # a day or a month, and not a year
_MOST_MATCHED = 8  # shapes, each a pass over the cells that are left; any others are masked


class Layout(NamedTuple):
    example: str  # the first in alphabetical order, so that the order of the rows cannot matter
    cells: int
    stretches: list[tuple[int, np.ndarray]]  # a first row, and a bit for each row from there
    is_padded: bool

    @property
    def rows(self) -> np.ndarray:
        return np.hstack([at + np.unpackbits(bits).nonzero()[0] for at, bits in self.stretches])


Summary = dict[tuple[str, str], Layout]  # by column and mask


class DateLayout(Part, tag="date_layout", frozen=True):
    """A date can be read, but is laid out unlike nearly all the others in this table.

        placed is laid out like 31/01/2026; 99% of 2,000 dates are laid out like 2026-01-05

    It is a table check, so a later file that has all its dates in another layout is no finding.
    A date that only says less or more, as a month does among days, is odd.
    """

    columns: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        dates = (c.name for c in table.columns if c.kind == "date" and not c.clock_numbers)
        return cls(columns) if (columns := tuple(sorted(dates))) else None

    def summarise(self, table: EncodedTable, places: Places) -> Summary:
        summary = {}
        for column in filter(table.is_text, self.columns):
            found = table.texts(column)
            is_read = table.states[:, table.features_of[column][-1]] == State.PLAIN
            read = np.flatnonzero(found.by_cell(is_read))
            texts = found.cells.alias("text")
            for mask, own, at in _by_mask(texts if is_read.all() else texts[read], read):
                is_padded = any(some.str.contains(_PADDED).any() for some in (own[:50], own))
                marks = np.zeros(len(texts), np.bool_)
                marks[at] = True
                marks = found.by_row(marks)
                stretches = [(places.first_row, np.packbits(marks))]
                cells = int(np.count_nonzero(marks))
                summary[column, mask] = Layout(str(own.min()), cells, stretches, is_padded)
        return summary

    def merge(self, summaries: Sequence[Summary]) -> Summary:
        merged: Summary = {}
        for key, one in (pair for summary in summaries for pair in summary.items()):
            other = merged.get(key, one._replace(cells=0, stretches=[]))
            merged[key] = Layout(
                min(one.example, other.example),
                other.cells + one.cells,
                other.stretches + one.stretches,
                one.is_padded or other.is_padded,
            )
        return merged

    def conclude(self, summary: Summary) -> Iterator[Suspects]:
        for column in self.columns:
            own = {mask: one for (name, mask), one in sorted(summary.items()) if name == column}
            counts = Counter({mask: one.cells for mask, one in own.items()})
            for commonest, count in counts.most_common(1):
                # Without zeros to pad them, 1/5/2026 and 11/25/2026 are laid out alike.
                is_exact = own[commonest].is_padded and count >= _USUAL_SHARE * counts.total()
                alike = [
                    m
                    for m in own
                    if m == commonest or (not is_exact and _unpadded(m) == _unpadded(commonest))
                ]
                usual = sum(counts[mask] for mask in alike)
                rare = [m for m in own if m not in alike and usual >= _FAR_COMMONER * counts[m]]
                for mask in rare if usual >= _USUAL_SHARE * counts.total() else ():
                    yield Suspects(
                        own[mask].rows,
                        column,
                        cause=f"{column} is in another layout",
                        reason=f"{column} is laid out like {words.text(own[mask].example)}; "
                        f"{words.share(usual, counts.total())} of {counts.total():,} dates are "
                        f"laid out like {words.text(own[commonest].example)}",
                        peers=counts.total(),
                        matches=usual,
                        usual="have the usual layout",
                        measures={"agreeing": min(math.log(usual / counts[mask]), 5)},
                        sort="rough" if {_parts(mask), _parts(commonest)} == {2, 3} else "",
                    )


def _by_mask(texts: pl.Series, rows: np.ndarray) -> Iterator[tuple[str, pl.Series, np.ndarray]]:
    """Each mask with its texts and their rows. Most have the very shape of an earlier one."""
    parts: list[tuple[str, pl.Series, np.ndarray]] = []
    while len(texts) and len(parts) < _MOST_MATCHED:
        shape = re.sub("[0-9]", "[0-9]", pl.escape_regex(texts[0]))
        is_like = texts.str.contains(f"^{shape}$")
        own = texts.filter(is_like)
        own = own if texts[0] == texts[0].strip() else own.str.strip_chars()
        parts.append((_masks(own[:1])[0], own, rows[is_like.to_numpy()]))
        texts, rows = texts.filter(~is_like), rows[~is_like.to_numpy()]
    texts = texts.str.strip_chars()
    rest = pl.DataFrame({"mask": _masks(texts), "text": texts, "row": rows}).group_by("mask")
    parts += [(mask, one["text"], one["row"].to_numpy()) for (mask,), one in rest]
    for mask in dict.fromkeys(mask for mask, _, _ in parts):
        _, alike, at = zip(*(part for part in parts if part[0] == mask), strict=True)
        yield mask, pl.concat(alike), np.concatenate(at)


def _masks(texts: pl.Series) -> pl.Series:
    for pattern, mark in _MASKING:
        texts = texts.str.replace_all(pattern, mark)
    return texts


def _parts(mask: str) -> int:
    """Of the year, the month and the day."""
    return min(len(re.findall("9{4}(?=9{4})|9{2}(?=99$)(?<=9{6})|9+|a", mask)), 3)


def _unpadded(mask: str) -> str:
    return mask.replace("9999", "Y").replace("99", "9")
