"""A value that breaks its column's pattern."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

from rapidfuzz.distance import OSA

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, lazy, require
from backcheck.regularities.shapes import ANY_WIDTH, Pattern, learn_patterns, mask, matcher, tidied
from backcheck.regularities.texts import column_texts, columns_of, format_in
from backcheck.table.schema.encoded import EncodedTable

_LEARNED_TEXTS = 5000  # a pattern shows in far fewer, and each is cut up in Python
_KEPT_MASKS = 1000  # rarer ones count as seen once
_NEAR_MASKS = 40  # of the usual ones, that a text is compared with
_NEAR_EDITS = 2  # a slip of the hand, and not another kind of value
_MOST_FIXED = 16  # characters in the same place in every value; more say no more
_ALL_BUT_SLIPS = 0.98
_MANY_CODES = 50
_NEARLY_ALL = 0.9  # of a column's codes hold a digit

_MARK, _LIKE_DIGITS = re.compile(r"[\W_]"), re.compile(r"(?<=\d)[OolI]|[OolI](?=\d)")
_PADDED = re.compile(r"(?<![\d.,:])0\d{3}")
# As in 24a, which is a code of its own.
_SUFFIX = re.compile(r"(?<=\d)[ .-]?(?:[A-Za-z]|bis)$|[-./]\d\d?$|[*?]$")
_AMOUNT = re.compile(r"\W?[-+]?\d+(?:[.,]\d+)?(?:\xb1[\d.]+)?\W?(?<![-.,])")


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
        is_coded = with_digits > _NEARLY_ALL * len(some) or _are_initials(patterns, len(some))
        if not patterns or any(map(_is_phrase, patterns)) or not is_coded:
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
        own, is_rigid = mask(text), self._is_rigid
        is_near = _is_near(own, self.usual_masks, self.patterns)
        is_extended = bool(self.matcher.fullmatch(_SUFFIX.sub("", text)))
        is_untidy = bool(self.matcher.fullmatch(tidied(text)))
        return {
            "conformity": min(self.conformity, 6),
            "agreeing": agreeing(self.fitting, self.cells, 6),
            "fixed_characters": min(self._fixed, _MOST_FIXED) / 4 * is_rigid,
            "is_near": is_near and not is_extended,
            "is_near_a_rigid_shape": is_near and is_rigid and not is_extended,
            "has_other_marks": _MARK.sub("", own) in self._without_marks and is_rigid,
            "has_loose_marks": is_untidy and not _AMOUNT.fullmatch(text),
            "has_letter_for_digit": is_rigid
            and bool(self.matcher.fullmatch(_LIKE_DIGITS.sub("0", text))),
            "is_no_mere_width": own.replace("9", "") not in self._without_digits,
            "seldom": -math.log(self.other_masks.get(own, 1)),
        }

    def is_clearly_broken_by(self, measures: dict[str, float]) -> bool:
        """Codes that were issued at one width, with zeros to fill it, all have that width."""
        (pattern, *others), example = self.patterns, self.examples[0]
        is_issued = not others and all(run.least == run.most for run in pattern)
        is_slip = measures["is_near_a_rigid_shape"] and is_issued and _PADDED.search(example)
        is_alone = self.fitting >= _ALL_BUT_SLIPS * self.cells and not measures["seldom"]
        return bool(measures["has_letter_for_digit"] or is_slip) and is_alone

    @lazy
    def _is_rigid(self) -> bool:
        """Names within codes, and amounts, vary by nature."""
        runs = (run for pattern in self.patterns for run in pattern)
        has_name = any(run.most == ANY_WIDTH and not run.alphabet.isdigit() for run in runs)
        return not has_name and not any(map(_AMOUNT.fullmatch, self.examples))

    @lazy
    def _fixed(self) -> int:
        return max(sum(run.least for run in one if run.least == run.most) for one in self.patterns)

    @lazy
    def _without_marks(self) -> set[str]:
        return {_MARK.sub("", one) for one in self.usual_masks}

    @lazy
    def _without_digits(self) -> set[str]:
        return {one.replace("9", "") for one in self.usual_masks}

    @lazy
    def matcher(self) -> re.Pattern[str]:
        return matcher(self.patterns)


class Misshapen(Part, tag="misshapen", frozen=True):
    """A code or identifier is not laid out as the others are.

        order_id is A10O412; 99% of 5,000 values are shaped like A100001

    A shape is the order of digits, capitals, small letters and marks, with the widths that never
    vary. Names and free text have none. A shape that many cells share counts as deliberate.
    A suffix is no error, and nor is another width, unless zeros fill all the others to one. A
    column of a known format has no shape.
    """

    rows: int
    shapes: dict[str, Shape]  # by column

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        shapes = {
            column: shape
            for column in columns_of(table)
            if not format_in(table, column)
            and (shape := Shape.learn(column_texts(table, column).counts))
        }
        return cls(len(table), shapes) if shapes else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        values = "sampled values" if self.rows < table.fitted_rows else "values"
        for column, shape in self.shapes.items():
            own, fits = column_texts(table, column), shape.matcher.fullmatch
            reports = [
                _report(column, text, shape, values) if text and not fits(text) else None
                for text in own.texts
            ]
            yield from own.with_rows(enumerate(reports))


def _report(column: str, text: str, shape: Shape, values: str) -> Suspects:
    def reason() -> str:
        examples = words.listed(list(map(words.text, shape.examples)), "or")
        most = f"{words.share(shape.fitting, shape.cells)} of {shape.cells:,} {values}"
        return f"{column} is {words.text(text)}; {most} are shaped like {examples}"

    measures = shape.measures(text)
    return Suspects(
        None,
        column,
        cause=f"{column} is misshapen",
        reason=reason,
        measures=measures,
        peers=shape.cells,
        matches=shape.fitting,
        usual="have the usual shape",
    ).clear_if(shape.is_clearly_broken_by(measures))


def _is_near(own: str, masks: tuple[str, ...], patterns: Sequence[Pattern]) -> bool:
    if any(run.alphabet[:1] == "0" and len(run.alphabet) > 10 for run in patterns[0]):
        own, masks = re.sub("[Aa]", "9", own), tuple(re.sub("[Aa]", "9", one) for one in masks)
    return any(OSA.distance(own, one, score_cutoff=_NEAR_EDITS) <= _NEAR_EDITS for one in masks)


def _are_initials(patterns: Sequence[Pattern], texts: int) -> bool:
    """Many codes of so many letters each, as airports have."""
    runs = [run for pattern in patterns for run in pattern]
    return texts >= _MANY_CODES and len(runs) == 1 and runs[0].least == runs[0].most <= 4


def _is_phrase(pattern: Pattern) -> bool:
    """Several words of any length, as in a street address."""
    free = sum(run.most == ANY_WIDTH and run.alphabet[-1].isalpha() for run in pattern)
    return free > 1 and any(run.alphabet == " " for run in pattern)
