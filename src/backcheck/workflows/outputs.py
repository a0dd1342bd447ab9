"""What a job writes: checking its paths first, and joining our columns to the input's."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.engines import progress
from backcheck.errors import InputError, warn
from backcheck.report.page import Page
from backcheck.table.frames import PathLike, is_path
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.places import find_files, find_objects
from backcheck.table.sources.stores import check_upload, is_object
from backcheck.table.text import listed
from backcheck.table.write.tables import TableWriter, check_format

PREFIX = "bc_"
SCAN_COLUMNS = ("score", "rank", "flagged", "column", "reason", "expected", "p_value", "cause")
GUARD_COLUMNS = (
    "label",
    "status",
    "probability",
    "familiarity",
    "confidence",
    "risk",
    "reason",
    "candidates",
)
OUR_COLUMNS = frozenset(PREFIX + name for name in (*SCAN_COLUMNS, *GUARD_COLUMNS, "group"))


@dataclass(frozen=True)
class Outputs:
    rows: PathLike | None = None
    cells: PathLike | None = None
    report: PathLike | None = None
    verbatim: bool = False  # leaves text that a spreadsheet would run unescaped
    in_memory: bool = False  # whether the result keeps its rows and cells, as a command's need not
    mends: bool = False  # whether a fix needs the cells afterwards
    mended: PathLike | None = None  # where that fix writes its table

    @property
    def is_workbook(self) -> bool:
        """Whether the report is the marked table, and not a page."""
        return self.report is not None and Path(self.report).suffix.lower() == ".xlsx"

    @property
    def keeps_cells(self) -> bool:
        return self.in_memory or self.cells is not None or self.mends or self.report is not None

    def check(self, inputs: Iterable[Any], on_cluster: bool) -> None:
        tables = [path for path in (self.rows, self.cells) if path is not None]
        if [str(path) for path in tables] == ["-", "-"]:
            raise InputError("the rows and the cells both want standard output; give only one")
        files = [path for path in tables if str(path) != "-"]
        check_outputs([*files, self.report], inputs, folder=self.rows if on_cluster else None)
        for path in tables:
            check_format(path)

    def write(self, cells: pl.DataFrame, page: Page) -> None:
        """All but the rows and a workbook, which take a pass over the table."""
        if self.cells is not None:
            with TableWriter(self.cells, self.verbatim) as writer:
                writer.write(cells)
        if self.report is not None and not self.is_workbook:
            progress.begin("Drawing the report")
            page.to_html(self.report)


def check_outputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[Any], folder: PathLike | None = None
) -> None:
    """Refuse an output that cannot be written or is also an input. One may be a `folder`."""
    outputs = list(outputs)
    if "-" in map(str, outputs):
        raise InputError("only a table can go to standard output; give a file name in place of -")
    inputs = [given for given in inputs if is_path(given)]
    _check_uploads([output for output in outputs if address_of(output)], inputs, folder)
    read = [file for given in inputs for file in _files(given)]
    targets: set[str] = set()
    for output in outputs:
        if output is None or address_of(output) or _is_stream(path := Path(output)):
            continue
        target = Path(os.path.realpath(path))
        if str(target) in targets:
            raise _refusal(path, "it is given for two outputs")
        targets.add(str(target))
        if target.exists() and any(_holds(target, file) for file in read):
            raise _refusal(path, "it is also an input; choose another name")
        if target.is_dir() and output is not folder:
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


def _check_uploads(
    outputs: list[PathLike | None], inputs: list[PathLike], folder: PathLike | None
) -> None:
    if not outputs:
        return
    read = {address for given in inputs if is_object(given) for address in _objects(given)}
    addresses = [address_of(output) or "" for output in outputs]
    for output, address in zip(outputs, addresses, strict=True):
        if output is folder:
            raise _refusal(address, "a cluster writes its rows to a shared folder, not an address")
        check_upload(address)
        if addresses.count(address) > 1:
            raise _refusal(address, "it is given for two outputs")
        if address in read:
            raise _refusal(address, "it is also an input; choose another name")


def _objects(given: PathLike) -> list[str]:
    with suppress(InputError):
        return find_objects(address_of(given) or "")[0]
    return []


def _files(given: PathLike) -> list[Path]:
    if str(given) == "-":
        return [path for path in [Path("/dev/stdin")] if path.is_file()]
    with suppress(InputError):  # reading it will say what is wrong
        return find_files(os.fsdecode(given))[0]
    return []


def _holds(target: Path, file: Path) -> bool:
    return target.samefile(file) or target in file.resolve().parents


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _refusal(path: PathLike, cause: str) -> InputError:
    return InputError(f"cannot write {shown(path)}: {cause}")
