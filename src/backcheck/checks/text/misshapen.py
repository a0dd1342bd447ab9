"""A value that breaks its column's pattern."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

from rapidfuzz.distance import OSA

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, lazy, require
from backcheck.regularities.shapes import ANY_WIDTH, Pattern, learn_patterns, mask, matcher
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_LEARNED_TEXTS = 5000  # a pattern shows in far fewer, and each is cut up in Python
_KEPT_MASKS = 1000  # rarer ones count as seen once
_NEAR_MASKS = 40  # of the usual ones, that a text is compared with
_NEAR_EDITS = 2  # a slip of the hand, and not another kind of value
_MOST_FIXED = 16  # characters in the same place in every value; more say no more
_NEARLY_ALL = 0.9  # of a column's codes hold a digit, and of its addresses an @


class Shape(Part, tag="shape", frozen=True):
    patterns: tuple[Pattern, ...]
    examples: tuple[str, ...]  # one of each pattern
    cells: int
    fitting: int  # of the cells
    usual_masks: tuple[str, ...]
    other_masks: dict[str, int]  # their cells, each counted as often as its text is written
    conformity: float  # the log of the usual texts to each other kind of value

    def __post_init__(self) -> None:
        runs = [run for pattern in self.patterns for run in pattern]
        require(
            all(r.alphabet and 0 < r.least <= r.most <= ANY_WIDTH for r in runs), "a bad pattern"
        )
        require(
            self.patterns
            and self.examples
            and 0 <= self.fitting <= self.cells < 2**62
            and self.cells,
            "a count is out of range",
        )
        require(all(0 < count < 2**62 for count in self.other_masks.values()), "a bad count")

    @classmethod
    def learn(cls, counts: dict[str, int]) -> "Shape | None":
        some = dict(islice(counts.items(), 0, None, len(counts) // _LEARNED_TEXTS + 1))
        patterns = learn_patterns(some) if some else []
        with_digits = sum("9" in mask(text) for text in some)
        if not patterns or any(map(_is_phrase, patterns)) or with_digits <= _NEARLY_ALL * len(some):
            return None
        fits = matcher(patterns).fullmatch
        usual = [text for text in counts if fits(text)]
        others: Counter[str] = Counter()
        for text in counts.keys() - usual:
            others[mask(text)] += counts[text] ** 2
        cells, fitting = sum(counts.values()), sum(counts[text] for text in usual)
        if 2 * fitting < cells:
            return None
        masks = tuple(own for own, _ in Counter(map(mask, usual)).most_common(_NEAR_MASKS))
        kept = dict(sorted(others.items(), key=lambda pair: (-pair[1], pair[0]))[:_KEPT_MASKS])
        # A column with many other kinds of value is not bound by its commonest patterns.
        kinds = sum(not _is_near(own, masks, patterns) for own in kept)
        conformity = math.log(len(usual) / (1 + kinds))
        examples = tuple(
            next(filter(matcher([one]).fullmatch, usual), usual[0]) for one in patterns
        )
        return cls(tuple(patterns), examples, cells, fitting, masks, kept, conformity)

    def measures(self, text: str) -> dict[str, float]:
        fixed = max(sum(run.least for run in one if run.least == run.most) for one in self.patterns)
        return {
            "conformity": self.conformity,
            "fixed_characters": min(fixed, _MOST_FIXED) / 4,
            "is_near": _is_near(own := mask(text), self.usual_masks, self.patterns),
            "seldom": -math.log(self.other_masks.get(own, 1)),
        }

    @lazy
    def matcher(self) -> re.Pattern[str]:
        return matcher(self.patterns)


class Misshapen(Part, tag="misshapen", frozen=True):
    """A code, identifier or email address is not laid out as the others are.

        order_id is A10O412; 99% of 5,000 values are shaped like A100001

    A shape is the order of digits, capitals, small letters and marks, with the widths that never
    vary. Names and free text have none. A shape that many cells share counts as deliberate.
    """

    rows: int
    shapes: dict[str, Shape]  # by column
    addresses: dict[str, tuple[int, int]]  # by column: the cells with one @, and all filled ones

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        shapes, addresses = {}, {}
        for column in columns_of(table):
            counts = column_texts(table, column).counts
            cells, marked = (
                sum(counts.values()),
                sum(n for t, n in counts.items() if _is_address(t)),
            )
            if marked > _NEARLY_ALL * cells:
                addresses[column] = marked, cells
            elif shape := Shape.learn(counts):
                shapes[column] = shape
        return cls(len(table), shapes, addresses) if shapes or addresses else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        values = "sampled values" if self.rows < table.fitted_rows else "values"
        for column, shape in self.shapes.items():
            fits, usual = (
                shape.matcher.fullmatch,
                f"are shaped like {words.listed(list(map(words.text, shape.examples)), 'or')}",
            )
            claim = shape.fitting, shape.cells, values, usual
            reports = [
                _report(column, text, *claim, shape.measures(text))
                if text and not fits(text)
                else None
                for text in column_texts(table, column).texts
            ]
            yield from column_texts(table, column).with_rows(reports)
        for column, (marked, cells) in self.addresses.items():
            claim = marked, cells, values, "are shaped like name@example.com"
            reports = [
                _report(column, text, *claim, {"is_no_address": True})
                if text and not _is_address(text)
                else None
                for text in column_texts(table, column).texts
            ]
            yield from column_texts(table, column).with_rows(reports)


def _report(
    column: str,
    text: str,
    fitting: int,
    cells: int,
    values: str,
    usual: str,
    measures: dict[str, float],
) -> Suspects:
    return Suspects(
        None,
        column,
        cause=f"{column} is misshapen",
        reason=lambda: (
            f"{column} is {words.text(text)}; "
            f"{words.share(fitting, cells)} of {cells:,} {values} {usual}"
        ),
        peers=cells,
        matches=fitting,
        usual="have the usual shape",
        measures=measures,
    )


def _is_near(own: str, masks: tuple[str, ...], patterns: Sequence[Pattern]) -> bool:
    if any(run.alphabet[:1] == "0" and len(run.alphabet) > 10 for run in patterns[0]):
        own, masks = re.sub("[Aa]", "9", own), tuple(re.sub("[Aa]", "9", one) for one in masks)
    return any(OSA.distance(own, one, score_cutoff=_NEAR_EDITS) <= _NEAR_EDITS for one in masks)


def _is_phrase(pattern: Pattern) -> bool:
    """Several words of any length, as in a street address."""
    free = sum(run.most == ANY_WIDTH and run.alphabet[-1].isalpha() for run in pattern)
    return free > 1 and any(run.alphabet == " " for run in pattern)


def _is_address(text: str) -> bool:
    name, _, host = text.partition("@")
    return bool(name) and "@" not in host and "." in host.strip(".") and " " not in text
