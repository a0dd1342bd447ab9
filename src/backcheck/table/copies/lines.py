"""Going through a text file's own bytes: most are passed on unread, and a few lines are taken."""

import codecs
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO

import numpy as np

from backcheck.table.copies.edits import Unfit

CHUNK_BYTES = 2**20

Splice = tuple[int, int, str]  # the characters from a start to a stop, and what replaces them


class Lines:
    """A line ends with a line feed or, if `any_end`, also with a lone carriage return."""

    def __init__(
        self, file: IO[bytes], write: Callable[[bytes], object], encoding: str, any_end: bool
    ) -> None:
        self._file, self.write, self.any_end = file, write, any_end
        head = file.read(4)
        self.encoding = _without_mark(encoding, head)
        with suppress(UnicodeEncodeError):
            if head.startswith(mark := "\ufeff".encode(self.encoding)):
                write(mark)
                head = head[len(mark) :]
        self._chunks = self._whole_lines(head)
        self._data, self._bounds = b"", np.zeros(1, np.int64)  # of the lines that are still to come
        self._given_back: deque[bytes] = deque()
        self._line = 1

    def pass_to(self, line: int) -> None:
        while self._given_back and self._line < line:
            self.write(self.take())
        while self._line < line and self._fill():
            self.write(self._cut(min(line - self._line, len(self._bounds) - 1)))

    def pass_rest(self) -> None:
        self.pass_to(2**62)

    def take(self) -> bytes:
        """The next line with its end, or nothing at the end of the file."""
        if self._given_back:
            self._line += 1
            return self._given_back.popleft()
        return self._cut(1) if self._fill() else b""

    def give_back(self, lines: Sequence[bytes]) -> None:
        self._given_back.extendleft(reversed(lines))
        self._line -= len(lines)

    def decoded(self, written: bytes) -> str:
        return written.decode(self.encoding)

    def spliced(self, written: bytes, splice: Splice) -> bytes:
        """The other bytes stay, even in an encoding that has two ways to write a character."""
        text, (start, stop, new) = self.decoded(written), splice
        with suppress(UnicodeError):
            before, through = (len(text[:end].encode(self.encoding)) for end in (start, stop))
            result = written[:before] + new.encode(self.encoding) + written[through:]
            if self.decoded(result) == text[:start] + new + text[stop:]:
                return result
        raise Unfit(f"the file's encoding, {self.encoding}, cannot hold the new text")

    def _fill(self) -> bool:
        while len(self._bounds) == 1:
            if (chunk := next(self._chunks, None)) is None:
                return False
            self._data, self._bounds = chunk
        return True

    def _cut(self, lines: int) -> bytes:
        taken = self._data[self._bounds[0] : self._bounds[lines]]
        self._bounds, self._line = self._bounds[lines:], self._line + lines
        return taken

    def _whole_lines(self, data: bytes) -> Iterator[tuple[bytes, np.ndarray]]:
        """Some bytes, and the offsets at which their lines start and the last one stops."""
        unit = np.dtype(f"u{len(' '.encode(self.encoding))}")
        feed, back = np.frombuffer("\n\r".encode(self.encoding), unit)
        while True:
            data += (more := self._file.read(CHUNK_BYTES))
            codes = np.frombuffer(data, unit, len(data) // unit.itemsize)
            is_end = codes == feed
            if self.any_end:  # a return at the very end may still be followed by its feed
                is_end[:-1] |= (codes[:-1] == back) & ~is_end[1:]
            bounds = np.append(0, (np.flatnonzero(is_end) + 1) * unit.itemsize)
            if not more:
                yield data, np.append(bounds, len(data)) if bounds[-1] < len(data) else bounds
                return
            yield data, bounds
            data = data[bounds[-1] :]


def _without_mark(encoding: str, head: bytes) -> str:
    """The codec that neither writes nor swallows a byte-order mark."""
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if head.startswith("\ufeff".encode(f"{name}-be")) else f"{name}-le"
    return name.removesuffix("-sig")
