"""A few bytes for each of many texts, which rule out most pairs before any two are compared."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
import polars as pl

from backcheck.parts import Ints, Mask, lazy

Key = Callable[[str], str]

_CHARACTERS_AT_ONCE = 2**18  # their arrays stay in the processor's cache
_PAIRS_AT_ONCE = 2**18
_ASCII = 128
_TALLIES = np.array([0, 1, 3, 7, 15], np.uint8)


class _Run(NamedTuple):
    """Some texts in a row, with a line end before each and after the last."""

    characters: np.ndarray
    starts: Ints  # of those line ends, without the last


class Sketches:
    def __init__(self, texts: pl.Series) -> None:
        self._texts = texts
        self.lengths = texts.str.len_chars().to_numpy().astype(np.int64)

    @lazy
    def neighbours(self) -> np.ndarray:
        """Of 64 bits, one is set for each two characters side by side, whichever comes first."""
        found = [np.empty(0, np.uint64)]
        for characters, starts in self._runs():
            own = characters.astype(np.uint8)
            own = own * (own * np.uint8(6) + np.uint8(37)) >> np.uint8(2)
            bits = np.uint64(1) << ((own[:-1] + own[1:]) & np.uint8(63)).astype(np.uint64)
            found.append(np.bitwise_or.reduceat(bits, starts))
        return np.concatenate(found)

    @lazy
    def bags(self) -> np.ndarray:
        """Two rows of 64 bits, in which each of 32 sorts of character is tallied up to four."""
        found = [np.empty((0, 2), np.uint64)]
        for characters, starts in self._runs():
            owners = np.repeat(
                np.arange(0, 32 * len(starts), 32), np.diff(starts, append=len(characters) - 1)
            )
            counts = np.bincount(owners + (characters[:-1] & 31), minlength=32 * len(starts))
            bits = _TALLIES.take(counts, mode="clip")
            found.append((bits[::2] | bits[1::2] << 4).view(np.uint64).reshape(-1, 2))
        return np.ascontiguousarray(np.concatenate(found).T)

    def sums(self, key: Key) -> np.ndarray:
        """Equal where two texts' keys hold the same characters, in any order, apart from accents.

        The `key` must drop a line end, and treat each character by itself.
        """
        found = [np.empty(0, np.uint32)]
        for characters, starts in self._runs():
            weights = _of_ascii(key)
            if characters.itemsize > 1:
                counts = np.bincount(characters, minlength=_ASCII)
                weights, used = np.zeros(len(counts), np.uint32), np.flatnonzero(counts)
                weights[used] = [_weight(key, code) for code in used.tolist()]
            found.append(np.add.reduceat(weights.take(characters), starts, dtype=np.uint32))
        return np.concatenate(found)

    def may_share(self, key: Key, known: np.ndarray) -> Mask:
        """Whether each text's key may be that of a text whose sum is among these."""
        return pl.Series(self.sums(key)).is_in(pl.Series(known).implode()).to_numpy()

    def may_lie_near(self, models: "Sketches", edits: Ints) -> tuple[Ints, Ints]:
        """The places of each text and model that lie within the model's edits, and of some more."""
        lengths, theirs = (
            own.lengths.clip(0, 2**15 - 1).astype(np.int16) for own in (self, models)
        )
        order = np.argsort(lengths, kind="stable")
        found = [np.empty((2, 0), np.int64)]
        for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            near = np.flatnonzero(abs(theirs - lengths[rows[0]]) <= edits)
            step = max(_PAIRS_AT_ONCE // max(len(near), 1), 1)
            for start in range(0, len(rows), step) if len(near) else ():
                found.append(self._pairs(rows[start : start + step], models, near, edits))
        text, model = np.hstack(found)
        return text, model

    def _pairs(self, rows: Ints, models: "Sketches", near: Ints, edits: Ints) -> Ints:
        """An edit loses and gains two pairs of neighbours at most, and changes two counts."""
        lost = np.bitwise_count(models.neighbours[near, None] & ~self.neighbours[rows])
        at = np.flatnonzero(lost <= (2 * edits[near, None]).astype(np.uint8))
        text, model = rows[at % len(rows)], near[at // len(rows)]
        low, high = (
            np.bitwise_count(ours.take(text) ^ others.take(model))
            for ours, others in zip(self.bags, models.bags, strict=True)
        )
        gained = np.bitwise_count(self.neighbours.take(text) & ~models.neighbours.take(model))
        at = np.flatnonzero(np.maximum(low + high, gained) <= 2 * edits.take(model))
        return np.array([text[at], model[at]])

    def _runs(self) -> Iterator[_Run]:
        starts = np.cumsum(self.lengths + 1) - self.lengths - 1
        cuts = np.flatnonzero(np.diff(starts // _CHARACTERS_AT_ONCE, prepend=-1)).tolist()
        for first, stop in zip(cuts, [*cuts[1:], len(starts)], strict=False):
            joined = "\n" + self._texts[first:stop].str.join("\n").item() + "\n"
            encoding, dtype = ("ascii", "u1") if joined.isascii() else ("utf-32-le", "<u4")
            characters = np.frombuffer(joined.encode(encoding), dtype)
            yield _Run(characters, starts[first:stop] - starts[first])


@cache
def _of_ascii(key: Key) -> np.ndarray:
    return np.array([_weight(key, code) for code in range(_ASCII)], np.uint32)


@cache
def _weight(key: Key, code: int) -> int:
    kept = (one for one in key(chr(code)) if unicodedata.category(one)[0] != "M")
    return sum(crc32(one.encode()) ** 2 >> 16 for one in kept) % 2**32
