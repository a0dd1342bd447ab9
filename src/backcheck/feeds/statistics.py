"""What is measured of each column of a batch."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from backcheck.feeds.cells import Cells
from backcheck.knowledge.privacy import is_private
from backcheck.parts import Floats, Ints
from backcheck.table.names import calendar_word

LEAST_CELLS = 10  # filled ones, for anything but the blanks to be measured
QUANTILES = {"low": 0.05, "middle": 0.5, "high": 0.95}

_TRIM = 0.02  # at each end, so that one wild cell moves no mean
_MOST_NAMED, _LEAST_SHARE, _LEAST_ROWS = 12, 0.02, 5  # for a level or a shape to be followed
_MOST_DECIMALS = 6


class Statistic(NamedTuple):
    column: str  # empty for the batch as a whole
    name: str
    detail: str = ""  # a level, a shape or another column


Measured = Iterator[tuple[str, str, float]]  # a name, a detail and a value


def of_column(cells: Cells, followed: Collection[tuple[str, str]]) -> Measured:
    """The shares of the `followed` levels and shapes are given however small they are."""
    filled = int(np.count_nonzero(cells.codes >= 0))
    yield "blank", "", 1 - filled / len(cells.codes)
    if filled < LEAST_CELLS:
        return
    if cells.is_text:
        yield from _of_texts(cells, filled, followed)
        return
    yield "stray", "", 1 - len(cells.known) / filled
    if len(cells.known) >= LEAST_CELLS:
        yield from (_of_dates if cells.column.kind == "date" else of_numbers)(cells.known)


def tells_time(name: str) -> bool:
    """A year or a month is one thing for many batches, and then another."""
    return calendar_word(name) not in (None, "hour", "minute", "time")


def of_numbers(known: Floats) -> Measured:
    """From the ascending numbers."""
    count, cut = len(known), int(_TRIM * len(known) + 0.5)
    trimmed = known.clip(known[cut], known[-1 - cut])
    with np.errstate(all="ignore"):
        yield "mean", "", float(trimmed.mean())
        yield "size", "", float(np.abs(trimmed).mean())
        yield "spread", "", float(trimmed.std())
    for name, share in QUANTILES.items():
        yield name, "", float(known[round(share * (count - 1))])
    below, up_to = known.searchsorted(0, "left"), known.searchsorted(0, "right")
    yield "negative", "", below / count
    yield "zero", "", (up_to - below) / count
    yield "same", "", _longest_run(known) / count
    if count - (up_to - below) >= LEAST_CELLS:
        yield "decimals", "", float(decimals_of(known[known != 0]).mean())


def decimals_of(values: Floats) -> Ints:
    """Up to six. What a float adds in its last digits does not count."""
    with np.errstate(all="ignore"):
        scaled = values[:, None] * 10.0 ** np.arange(_MOST_DECIMALS)
        return (np.abs(scaled - scaled.round()) > 1e-7 * np.maximum(np.abs(scaled) * 1e-5, 1)).sum(
            axis=1
        )


def _of_dates(known: Floats) -> Measured:
    yield "same", "", _longest_run(known) / len(known)
    yield "midnight", "", float(np.mean(known % 1 == 0))
    turn = np.exp(2j * np.pi * (known % 1)).mean()
    yield "hour", "", float(np.angle(turn) / (2 * np.pi) * 24 % 24)
    yield "gathered", "", float(abs(turn))
    yield "covers", "", float(known[-1] - known[0])


def _of_texts(cells: Cells, filled: int, followed: Collection[tuple[str, str]]) -> Measured:
    (codes, counts), of_texts = cells.tally, cells.of_texts
    yield "same", "", counts.max() / filled
    yield "distinct", "", len(codes) / filled
    yield "length", "", float(of_texts.lengths[codes] @ counts / filled)
    yield "small", "", float(of_texts.has_small_letter[codes] @ counts / filled)
    names, shapes = of_texts.shapes
    own, owners = np.unique(shapes[codes], return_inverse=True)
    yield from _shares("shape", names, own, np.bincount(owners, counts), followed)
    if cells.column.kind == "category":
        levels = list(_shares("level", cells.texts, codes, counts, followed))
        if not is_private(cells.column, [level for _, level, _ in levels]):
            yield from levels


def _shares(
    name: str,
    texts: list[str],
    codes: Ints,
    counts: np.ndarray,
    followed: Collection[tuple[str, str]],
) -> Measured:
    filled, commonest = counts.sum(), np.argsort(-counts, kind="stable")
    shares = dict.fromkeys((detail for own, detail in followed if own == name), 0.0)
    least = max(_LEAST_ROWS, _LEAST_SHARE * filled)
    pairs = zip(codes[commonest].tolist(), counts[commonest].tolist(), strict=True)
    for rank, (code, count) in enumerate(pairs):
        if texts[code] in shares or (rank < _MOST_NAMED and count >= least and texts[code]):
            shares[texts[code]] = count / filled
    return ((name, detail, float(share)) for detail, share in shares.items())


def _longest_run(ascending: Floats) -> int:
    ends = np.flatnonzero(ascending[1:] != ascending[:-1])
    return int(np.diff(ends, prepend=-1, append=len(ascending) - 1).max())
