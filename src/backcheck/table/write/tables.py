"""Writing a table, frame by frame, in the format that its name tells."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType

import polars as pl

from backcheck.errors import InputError
from backcheck.table.sources.addresses import shown
from backcheck.table.write.atomic import is_stream, replacing
from backcheck.table.write.sinks import SINKS, DelimitedSink, Sink


def check_format(path: str | os.PathLike[str]) -> None:
    """Refuse, before any work is done, a name that tells no format that we write."""
    _suffix(Path(path))


class TableWriter:
    """Appends frames to a file in the format that its suffix names, or as CSV to "-".

    Unless `verbatim`, text in CSV that a spreadsheet would run gets a leading apostrophe.
    """

    def __init__(self, path: str | os.PathLike[str], verbatim: bool = False) -> None:
        self._path, self._verbatim = Path(path), verbatim
        self._suffix = _suffix(self._path)

    def __enter__(self) -> "TableWriter":
        with ExitStack() as stack:
            self._sink = self._open(stack)
            self._stack = stack.pop_all()
        return self

    def write(self, frame: pl.DataFrame) -> None:
        self._sink.write(frame)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, trace)
            return
        with self._stack:
            self._sink.finish()

    def _open(self, stack: ExitStack) -> Sink:
        if str(self._path) == "-":
            sys.stdout.flush()
            return DelimitedSink(sys.stdout.buffer, self._verbatim, stack)
        file = stack.enter_context(stack.enter_context(replacing(self._path)).open("wb"))
        if self._path.suffix.lower() == ".gz":
            import gzip

            packed = gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)
            return SINKS[self._suffix](stack.enter_context(packed), self._verbatim, stack)
        return SINKS[self._suffix](file, self._verbatim, stack)


def _suffix(path: Path) -> str:
    if is_stream(path):
        return ".csv"
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in SINKS or (name.endswith(".gz") and suffix in (".parquet", ".xlsx")):
        raise InputError(
            f"cannot tell what format to write {shown(path)} in; "
            "end its name with .csv, .tsv, .jsonl (each may take .gz), .parquet or .xlsx"
        )
    return suffix
