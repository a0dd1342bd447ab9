"""Checking output paths before the work starts, and joining our columns to the input's."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.errors import InputError, warn
from backcheck.table.files import find_files
from backcheck.table.frames import is_path
from backcheck.table.text import listed, printable
from backcheck.table.writing import TableWriter, check_format

PathLike = str | os.PathLike[str]

PREFIX = "bc_"
SCAN_COLUMNS = ("score", "rank", "flagged", "column", "reason", "expected")
GUARD_COLUMNS = ("label", "status", "probability", "familiarity", "confidence", "risk", "reason")
OUR_COLUMNS = frozenset(PREFIX + name for name in (*SCAN_COLUMNS, "p_value", *GUARD_COLUMNS))


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[Any],
    *,
    rows: PathLike | None = None,
    on_cluster: bool = False,
) -> None:
    """Refuse an output that cannot be written or is also an input. `rows` is an output table."""
    outputs = list(outputs)
    if "-" in map(str, outputs):
        raise InputError("only rows can go to standard output; give a file name in place of -")
    if rows is not None:
        check_format(rows)
    read = [file for given in inputs if is_path(given) for file in _files(given)]
    targets: set[str] = set()
    for output in [rows, *outputs]:
        if output is None or str(output) == "-" or _is_stream(path := Path(output)):
            continue
        target = Path(os.path.realpath(path))
        if str(target) in targets:
            raise _refusal(path, "it is given for two outputs")
        targets.add(str(target))
        if target.exists() and any(_holds(target, file) for file in read):
            raise _refusal(path, "it is also an input; choose another name")
        if target.is_dir() and not (on_cluster and output is rows):
            raise _refusal(path, "it is a folder")
        if target.is_file() and not os.access(target, os.W_OK):
            raise _refusal(path, "it is read-only")
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
        except FileNotFoundError:
            raise _refusal(path, "its folder does not exist") from None
        except OSError as error:
            raise _refusal(path, error.strerror or "its folder is not writable") from None


def renamed_inputs(names: Sequence[str], ours: Iterable[str]) -> dict[str, str]:
    """New names for the input's columns that have the name of one that we add."""
    renamed = {}
    for name in (PREFIX + name for name in ours):
        if name in names:
            renamed[name] = name
            while renamed[name] in names:
                renamed[name] = f"input_{renamed[name]}"
    if renamed:
        warn(f"the input has columns of ours; they are kept as {listed(list(renamed.values()))}")
    return renamed


class RowWriter(ExitStack):
    """Writes the input's cells and then our columns. A share with no rows leaves no file."""

    def __init__(self, target: Path | None, renamed: dict[str, str], verbatim: bool) -> None:
        super().__init__()
        self._target, self._renamed, self._verbatim = target, renamed, verbatim
        self._writer: TableWriter | None = None

    def write(self, cells: pl.DataFrame, ours: pl.DataFrame) -> None:
        assert self._target
        self._writer = self._writer or self.enter_context(TableWriter(self._target, self._verbatim))
        theirs = cells.rename(self._renamed) if self._renamed else cells
        self._writer.write(theirs.hstack([column.alias(PREFIX + column.name) for column in ours]))


def _files(given: PathLike) -> list[Path]:
    if str(given) == "-":
        return [path for path in [Path("/dev/stdin")] if path.is_file()]
    with suppress(InputError):  # reading it will say what is wrong
        return find_files(Path(given).expanduser())
    return []


def _holds(target: Path, file: Path) -> bool:
    return target.samefile(file) or target in file.resolve().parents


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(f"cannot write {printable(str(path))}: {cause}")
