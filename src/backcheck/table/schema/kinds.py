"""Deciding what kind of column some cells are."""

from collections.abc import Callable

import numpy as np
import polars as pl

from backcheck.parts import lazy
from backcheck.table.names import suggests_code, suggests_serial, workable
from backcheck.table.parse.clock_numbers import holds_clock_numbers
from backcheck.table.parse.dates import are_years, parse_date, parse_time
from backcheck.table.parse.numbers import parse_number, parse_numbers
from backcheck.table.parse.serials import are_serials
from backcheck.table.parse.sheet_errors import SHEET_ERROR
from backcheck.table.parse.values import is_gap, tally, texts_of
from backcheck.table.schema.columns import Kind

ENOUGH_ROWS = 20  # with fewer, cells may all differ by chance
NEARLY_UNIQUE = 0.95  # allows for rows that were loaded twice
_SPOILT_DATES = 0.3  # nothing else passes for a date, as a code can for a number
_PROBED = 300  # distinct cells tried one by one
_SERIALS = "a spreadsheet's counts of days"

Verdict = tuple[Kind, str]


def guess_kind(cells: pl.Series, total: int) -> Verdict:
    """The kind and the reason for it. The cells are a sample, in order, of `total` rows."""
    cells, dtype = workable(cells), cells.dtype
    if dtype.is_nested() or dtype == pl.Object:
        return "ignored", "holds lists or objects"
    if dtype == pl.Binary:
        return "ignored", "holds bytes that are not text"
    if dtype in (pl.Categorical, pl.Enum, pl.Boolean):
        return "category", ""
    if dtype == pl.Duration:
        return "number", "seconds"
    if dtype.is_temporal():
        return "date", ""
    if dtype.is_numeric():
        return _kind_of_numbers(cells.cast(pl.Float64), total)
    texts = texts_of(cells)
    numbers = parse_numbers(texts)
    if numbers.count() and numbers.count() >= 0.95 * texts.count():
        may_be_codes = texts.str.contains("^(0[0-9]|[0-9]{16})").any()
        if not may_be_codes:
            return _kind_of_numbers(numbers, total)
    return _Texts(texts, total).kind()


def holds_times(cells: pl.Series) -> bool:
    """Whether a column holds times of day and no dates."""
    if cells.dtype.is_temporal():
        return cells.dtype == pl.Time
    return _Texts(texts_of(cells), len(cells)).mostly(parse_time, _SPOILT_DATES)


def _kind_of_numbers(cells: pl.Series, total: int) -> Verdict:
    numbers = cells.drop_nulls().drop_nans().to_numpy()
    if not suggests_code(cells.name) and holds_clock_numbers(numbers):
        return "date", ""
    if are_serials(cells.name, numbers):
        return "date", _SERIALS
    if not len(numbers) or not np.all((np.abs(numbers) < 2**64) & (numbers == np.floor(numbers))):
        return "number", ""
    distinct = len(np.unique(numbers))
    if len(numbers) >= ENOUGH_ROWS and distinct >= NEARLY_UNIQUE * len(numbers):
        if suggests_serial(cells.name):
            return "identifier", "named like an id, and hardly any value repeats"
        if len(numbers) >= NEARLY_UNIQUE * len(cells) and _counts_rows(numbers, distinct, total):
            return "identifier", "counts the rows"
    if suggests_code(cells.name) and not are_years(*np.unique(numbers, return_counts=True)):
        return "category", "codes, going by the name"
    return "number", ""


def _counts_rows(numbers: np.ndarray, distinct: int, total: int) -> bool:
    """A counter uses most of its range, as a measurement that happens to be unique does not."""
    span = np.ptp(numbers) + 1
    steps = np.diff(numbers)
    in_order = max(np.mean(steps > 0), np.mean(steps < 0)) >= NEARLY_UNIQUE
    if in_order and np.all(steps != 0):
        return bool(0.9 * total <= span <= 2 * total)
    return distinct == len(numbers) and 0.9 * total <= span <= 1.1 * total


class _Texts:
    def __init__(self, cells: pl.Series, total: int) -> None:
        self._cells, self._total = cells, total
        counted = tally(cells.drop_nulls().str.strip_chars())
        short = counted.filter(pl.col("text").str.len_bytes() <= 7, ~_has("[0-9]"))["text"]
        gaps = [text for text in short if is_gap(text)]
        self._counted = counted.filter(
            ~pl.col("text").is_in(pl.Series(gaps, dtype=pl.String).implode()),
            ~_has(f"^(?:{SHEET_ERROR})$"),  # however many, they say nothing of the column
        )
        self._filled = int(self._counted["count"].sum())
        self._only_gaps = not self._filled and any(counted["text"])

    def kind(self) -> Verdict:
        if not self._filled:
            return "category" if self._only_gaps else "number", ""
        if self.mostly(parse_number):
            return self._kind_of_digits()
        if self.mostly(parse_date, _SPOILT_DATES) or self.mostly(parse_time, _SPOILT_DATES):
            return "date", ""
        return self._kind_of_words()

    def mostly(self, parse: Callable[[str], float | None], spoilt: float = 0.05) -> bool:
        """Whether the cells that do not parse are slips, and not levels such as "5 or more"."""
        parsed = [(parse(text) is not None, count) for text, count in self._probe]
        good = [count for fits, count in parsed if fits]
        bad = [count for fits, count in parsed if not fits]
        share = sum(bad) / max(sum(good) + sum(bad), 1)
        few = sum(bad) <= 2 or len(good) >= 10 * len(bad)
        placeholders = len(good) >= 20 * len(bad)  # such as "not measured", however often
        return bool(good) and (
            share <= (spoilt if sum(good) >= ENOUGH_ROWS else 0.05)
            or (share <= 0.25 and few)
            or placeholders
        )

    @lazy
    def _probe(self) -> list[tuple[str, float]]:
        """The commonest cells, and an even sample of the others weighted to stand for them."""
        ranked = self._counted.sort("count", descending=True, maintain_order=True)
        step = len(ranked) // _PROBED + 1
        rest = ranked.slice(50).gather_every(step).rows()
        return ranked.head(50).rows() + [(text, count * step) for text, count in rest]

    def _kind_of_digits(self) -> Verdict:
        numbers = parse_numbers(self._cells.str.strip_chars())
        is_plain = numbers.count() >= 0.75 * self._filled and not self._share("[0-9],[0-9]")
        verdict: Verdict = _kind_of_numbers(numbers, self._total) if is_plain else ("number", "")
        if not is_plain and self._share("^[2-7][0-9]{4}(,[0-9]+)?$") >= 0.95:
            days = parse_numbers(self._cells.str.strip_chars(), ",").drop_nulls().to_numpy()
            verdict = ("date", _SERIALS) if are_serials(self._cells.name, days) else verdict
        return verdict if verdict[0] == "date" else self._kind_of_codes() or verdict

    def _kind_of_codes(self) -> Verdict | None:
        if self._share(r"^[0-9]+$") >= 0.9:
            widths = self._counted.filter(_has("^[0-9]+$"))["text"].str.len_bytes()
            zeros = self._share(r"^0[0-9]+$")
            if zeros >= 0.02 or (zeros > 0 and widths.n_unique() == 1):
                return self._unique() or ("category", "codes with leading zeros")
            if self._share(r"^[0-9]{16,}$") >= 0.9 and widths.n_unique() == 1:
                return self._unique() or ("category", "codes, too long to be amounts")
        return None

    def _kind_of_words(self) -> Verdict:
        varied = self._filled >= ENOUGH_ROWS and len(self._counted) > self._filled / 2
        if varied and self._share(r"\S\s+\S+\s+\S") > 0.4:
            return "text", "free text"
        return self._unique() or ("category", "")

    def _unique(self) -> Verdict | None:
        if self._filled >= ENOUGH_ROWS and len(self._counted) >= NEARLY_UNIQUE * self._filled:
            return "identifier", "hardly any value repeats"
        return None

    def _share(self, pattern: str) -> float:
        return int(self._counted.filter(_has(pattern))["count"].sum()) / self._filled


def _has(pattern: str) -> pl.Expr:
    return pl.col("text").str.contains(pattern)
