"""Numbers, ranges, levels and counts as reasons write them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from backcheck.parts import Floats

_LONGEST_TEXT = 60  # so that a sentence with two cells in it fits on a few lines
_MOST_SPELLINGS = 5
_EPOCH = date(1970, 1, 1)
_TRIMS = (0.01, 0.025, 0.05, 0.1)  # from each end, so that a range holds a round 98% to 80%


class Range(NamedTuple):
    low: float
    high: float
    inside: int
    peers: int


def central_ranges(ascending: Floats) -> Iterator[Range]:
    """A few ranges that hold most of the values, from the widest to the narrowest."""
    for trim in _TRIMS:
        left_out = max(int(trim * len(ascending)), int(len(ascending) >= 10))
        low, high = widened(float(ascending[left_out]), float(ascending[-1 - left_out]))
        inside = ascending.searchsorted(high, "right") - ascending.searchsorted(low, "left")
        yield Range(low, high, int(inside), len(ascending))


def usual_range(ranges: Iterable[Range], value: float) -> Range:
    """The first range that leaves `value` out, or else the last."""
    for usual in ranges:
        if not usual.low <= value <= usual.high:
            break
    return usual


def number(value: float) -> str:
    """The shortest text that reads back as `value`.

    >>> number(900.0), number(0.1), number(2e300)
    ('900', '0.1', '2e+300')
    """
    return repr(float(value) + 0.0).removesuffix(".0")


def is_short(value: float) -> bool:
    """Whole, or in cents."""
    return abs(value) < 1e16 and value == round(float(value), 2)


def rounded(value: float, digits: int = 6) -> float:
    """Without the noise in its last digits. Whole digits are all kept."""
    if not math.isfinite(value):
        return value
    return float(round(value)) if 10**digits <= abs(value) < 1e16 else float(f"{value:.{digits}g}")


def widened(low: float, high: float) -> tuple[float, float]:
    """A range that holds this one, with no more digits than its width calls for.

    >>> widened(2.4999871, 6.0), widened(1000.5, 1000.75)
    ((2.49, 6.0), (1000.5, 1000.75))
    """
    if not 0 < high - low < math.inf:
        return low, high
    spare = math.floor(math.log10(high - low)) - 2
    return _outward(float(low), spare, ROUND_FLOOR), _outward(float(high), spare, ROUND_CEILING)


def bracket(value: float) -> tuple[float, float]:
    """Short numbers on either side of `value`, or the value itself where it is short."""
    if value == 0 or math.isinf(value):
        return value, value
    spare = math.floor(math.log10(abs(value))) - 2
    return _outward(value, spare, ROUND_FLOOR), _outward(value, spare, ROUND_CEILING)


def _outward(value: float, spare: int, rounding: str) -> float:
    """Round to a multiple of 10**spare, but leave whole numbers and cents alone."""
    if is_short(value):
        return value
    digits = max(math.floor(math.log10(abs(value))) - spare + 1, 1)
    return float(Context(prec=digits, rounding=rounding).create_decimal(repr(value)))


def day(days: float) -> str:
    first, last = (date.min - _EPOCH).days, (date.max - _EPOCH).days
    return (_EPOCH + timedelta(days=min(max(math.floor(days), first), last))).isoformat()


def moment(days: float) -> str:
    """
    >>> moment(1.0), moment(1.25), moment(1 + 61 / 86_400)
    ('1970-01-02', '1970-01-02 06:00', '1970-01-02 00:01:01')
    """
    whole, seconds = divmod(round(days * 86_400), 86_400)
    clock = f" {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}".removesuffix(":00")
    return day(whole) + clock * bool(seconds)


def text(cell: str | None) -> str:
    """A cell or level, in quotes where a reader could mistake where it starts and ends.

    >>> text("UK"), text("UK "), text(None)
    ('UK', '"UK "', 'blank')
    """
    if not cell:
        return "blank"
    if len(cell) > _LONGEST_TEXT:
        cell = cell[: _LONGEST_TEXT - 1] + "…"
    unclear = cell != cell.strip() or cell == "blank" or any(mark in cell for mark in (", ", ";"))
    return f'"{cell}"' if unclear else cell


def excerpt(cell: str, at: int) -> str:
    """Of a long cell, the part about this place."""
    start = max(at - _LONGEST_TEXT // 2, 0) * (len(cell) > _LONGEST_TEXT)
    return text("…" * bool(start) + cell[start:])


def spellings(counts: dict[str, int]) -> str:
    """
    >>> spellings({"EA": 2, "Each": 1200})
    'one thing seems to be spelt in 2 ways: Each (1,200) and EA (2)'
    """
    commonest = sorted(counts, key=lambda one: (-counts[one], one))
    shared = Prefix.similarity(min(counts), max(counts))
    shown = [f"{excerpt(one, shared)} ({counts[one]:,})" for one in commonest[:_MOST_SPELLINGS]]
    more = [f"{len(counts) - len(shown):,} more"] * (len(counts) > len(shown))
    return f"one thing seems to be spelt in {len(counts):,} ways: {listed(shown + more)}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {joint} {items[-1]}"


def share(part: int, whole: int) -> str:
    """Rounded down, so that "at least" is always true of it."""
    return "all" if part == whole else f"{100 * part // whole}%"


def rows(count: int, sampled: bool = False) -> str:
    return f"{count:,} {'sampled ' * sampled}row{'s' * (count != 1)}"


def of(part: int, rows: str) -> str:
    return f"{part:,} of {rows}" if part else f"none of {rows}"


def have(part: int, rows: str) -> str:
    return f"{of(part, rows)} {'has' if part <= 1 else 'have'}"


def span(low: float, high: float) -> str:
    return number(low) if low == high else f"{number(low)} to {number(high)}"
