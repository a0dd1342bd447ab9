"""The levels that a column is closed to, the shape of its codes, and that it is filled."""

import re
import string
from collections.abc import Container, Iterator

import numpy as np

from backcheck import words
from backcheck.checks.text.invalid import Invalid
from backcheck.checks.text.misshapen import Misshapen, Shape
from backcheck.knowledge.privacy import is_private
from backcheck.regularities.shapes import ANY_WIDTH, Pattern, Run
from backcheck.regularities.texts import column_texts
from backcheck.rules.cells import is_blank
from backcheck.rules.conditions import name_in_sql, text_in_sql
from backcheck.rules.drafting.evidence import FILLED, LEAST_ROWS, Evidence, Proposal
from backcheck.rules.drafting.spelling import Spelling
from backcheck.table.parse.values import ANSWERS, tally

# Chosen on the development tables of the benchmark of rules.
_MOST_LEVELS = 20
_SETTLED = 4  # rows of each level; where one has fewer, others may be still to come
_TAPER, _PLENTY = 25, 100  # counts that fall so many times, to under so many rows, may fall further
_ROWS_A_LEVEL = 10
_LEAST_CODES = 50  # different ones that share a shape
_RARE_BLANKS = 0.05  # a table whose columns have gaps this rare may get them in any column
_SURELY_FILLED = 1000  # rows, even so
_LATE = 0.001  # the chance of a level coming first so late, under which the rows are sorted by it

_LONGEST_LEVEL = 200  # characters
_RANGES = {string.digits: "0-9", string.ascii_uppercase: "A-Z", string.ascii_lowercase: "a-z"}
_RANGES |= {"ABCDEF": "A-F", "abcdef": "a-f"}
_FREE_WIDTHS = range(3, 10)


def levels(evidence: Evidence) -> Iterator[Proposal]:
    for described in (one for one in evidence.columns if one.kind == "category"):
        spelling = Spelling.of(evidence, column := described.name)
        cells = spelling.values
        counts = dict(tally(cells).rows())
        # One of a kind among a few common levels is likelier a slip than a level.
        lone = [text for text, count in counts.items() if count == 1]
        kept = sorted(counts.keys() - lone)
        is_few = 0 < len(kept) <= min(_MOST_LEVELS, len(cells) / _ROWS_A_LEVEL)
        if len(cells) < LEAST_ROWS or not is_few or len(lone) > 1 + len(cells) / 1000:
            continue
        if max(map(len, kept)) > _LONGEST_LEVEL or is_private(described, kept):
            continue
        rarest = min(counts[text] for text in kept)
        # Where the rows are sorted by it, the next rows bring the next levels.
        first = dict(zip(cells.unique(maintain_order=True), cells.arg_unique(), strict=True))
        is_mixed = all((1 - counts[text] / len(cells)) ** first[text] > _LATE for text in kept)
        runs = tally(cells.filter(cells.ne_missing(cells.shift())))["count"]
        is_mixed |= bool((runs > 1).all())  # sorted within something else, and all came round again
        is_whole = len(kept) == 2 and {ANSWERS.get(text.lower()) for text in kept} == {True, False}
        tapers = len(kept) > 3 and _TAPER * rarest < max(counts.values()) and rarest < _PLENTY
        is_settled = not lone and not tapers and rarest >= _SETTLED and len(kept) > 1
        is_closed = is_whole or (is_mixed and is_settled)
        yield Proposal(
            f"{column} is a known level",
            spelling.among([*kept, *spelling.blanks]),
            f"the rarest of these is in {rarest:,} of {len(cells):,} {evidence.sampled}values",
            "error" if is_closed else "odd",
            len(lone),
        )


def shapes(evidence: Evidence) -> Iterator[Proposal]:
    found = {c: one for own in evidence.checks.of_kind(Misshapen) for c, one in own.shapes.items()}
    for column, usual in (
        p for own in evidence.checks.of_kind(Invalid) for p in own.columns.items()
    ):
        if usual.format == "email":
            says = Spelling.of(evidence, column).or_blank(f"{name_in_sql(column)} LIKE '_%@_%._%'")
            yield Proposal(f"{column} is an address", says, f"{usual.valid:,} values are addresses")
        elif shape := Shape.learn(column_texts(evidence.table, column).counts):
            found[column] = shape
    for column, shape in sorted(found.items()):
        spelling = Spelling.of(evidence, column)
        cells = spelling.values
        if cells.n_unique() < _LEAST_CODES:
            continue
        patterns = "|".join("".join(map(_regex, pattern)) for pattern in shape.patterns)
        regex = f"^({patterns})$" if shape.patterns[1:] else f"^{patterns}$"
        is_fixed = all(run.most < ANY_WIDTH for pattern in shape.patterns for run in pattern)
        real = {text.strip() for text in evidence.table.distinct(column).texts}
        examples = [words.text(one) for own in shape.patterns if (one := _made_up(own, real))]
        like = f"like the made-up {words.listed(examples, 'or')}" if examples else "so"
        yield Proposal(
            f"{column} has its shape",
            spelling.or_blank(f"{spelling.subject} ~ {text_in_sql(regex)}"),
            f"{len(cells):,} {evidence.sampled}values are shaped {like}",
            "error" if is_fixed and not shape.patterns[1:] else "odd",
        )


def required(evidence: Evidence) -> Iterator[Proposal]:
    rows = len(evidence.table)
    blanks = {
        one.name: int(
            np.sum(
                evidence.cells.read(one.name, is_blank).value.to_numpy() & ~evidence.wrong[one.name]
            )
        )
        for one in evidence.columns
    }
    has_gaps = any(0 < count < _RARE_BLANKS * rows for count in blanks.values())
    keys = {*evidence.panel.by, *evidence.panel.clock.columns} if evidence.panel else set()
    for column in evidence.columns if rows >= LEAST_ROWS else ():
        if not blanks[column.name]:
            is_sure = not has_gaps or column.kind == "identifier" or column.name in keys
            is_sure |= rows >= _SURELY_FILLED
            seen = f"no blank in {words.rows(rows, bool(evidence.sampled))}"
            yield Proposal(FILLED, (column.name,), seen, "error" if is_sure else "odd")


def _regex(run: Run) -> str:
    if len(letters := run.alphabet) == 1:
        return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", letters)
    for alphabet, short in _RANGES.items():
        letters = letters.replace(alphabet, short)
    count = "+" if run.most == ANY_WIDTH else f"{{{run.most}}}" * (run.most > 1)
    return f"[{letters}]{count}"


def _made_up(pattern: Pattern, real: Container[str]) -> str | None:
    """A text of this shape that is none of the real ones."""
    examples = (
        "".join(
            run.alphabet[at % len(run.alphabet)] * (width if run.most == ANY_WIDTH else run.most)
            for run in pattern
        )
        for width in _FREE_WIDTHS
        for at in range(-1, -11, -1)
    )
    return next((one for one in examples if one not in real), None)
