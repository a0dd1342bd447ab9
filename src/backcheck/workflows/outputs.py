"""What a job writes: checking its paths first, and joining our columns to the input's."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.engines import progress
from backcheck.errors import InputError, warn
from backcheck.report.page import Page
from backcheck.table.frames import PathLike
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.stores import check_upload
from backcheck.table.text import listed
from backcheck.table.write.atomic import is_stream
from backcheck.table.write.tables import TableWriter, check_format
from backcheck.workflows.inputs import Inputs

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
NUMBER_COLUMNS = ("prediction", "low", "high", "status", "reason")
OUR_COLUMNS = frozenset(
    PREFIX + name for name in (*SCAN_COLUMNS, *GUARD_COLUMNS, *NUMBER_COLUMNS, "group")
)


@dataclass(frozen=True)
class Outputs:
    rows: PathLike | None = None
    cells: PathLike | None = None
    report: PathLike | None = None
    verbatim: bool = False  # leaves text that a spreadsheet would run unescaped
    in_memory: bool = False  # whether the result keeps its rows and cells, as a command's need not
    mends: bool = False  # whether a fix needs the cells afterwards
    mended: PathLike | None = None  # where that fix writes its table
    inputs: list[Inputs] = field(default_factory=list, compare=False)  # as `check` was given them

    @property
    def is_workbook(self) -> bool:
        """Whether the report is the marked table, and not a page."""
        return self.report is not None and Path(self.report).suffix.lower() == ".xlsx"

    @property
    def keeps_cells(self) -> bool:
        return self.in_memory or self.cells is not None or self.mends or self.report is not None

    @property
    def files(self) -> list[PathLike | None]:
        return [*(path for path in (self.rows, self.cells) if str(path) != "-"), self.report]

    def check(self, inputs: Iterable[Any], on_cluster: bool) -> None:
        tables = [path for path in (self.rows, self.cells) if path is not None]
        if [str(path) for path in tables] == ["-", "-"]:
            raise InputError("the rows and the cells both want standard output; give only one")
        folder = self.rows if on_cluster else None
        self.inputs.append(check_outputs(self.files, inputs, folder))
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
) -> Inputs:
    """Refuse an output that cannot be written, or is among the inputs. One may be a `folder`."""
    outputs, read = list(outputs), Inputs.of(*inputs)
    if "-" in map(str, outputs):
        raise InputError("only a table can go to standard output; give a file name in place of -")
    _check_uploads([output for output in outputs if address_of(output)], read, folder)
    targets: set[str] = set()
    for output in outputs:
        if output is None or address_of(output) or is_stream(path := Path(output)):
            continue
        target = Path(os.path.realpath(path))
        if str(target) in targets:
            raise _refusal(path, "it is given for two outputs")
        targets.add(str(target))
        read.protect(path)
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
    return read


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


def _check_uploads(outputs: list[PathLike | None], read: Inputs, folder: PathLike | None) -> None:
    addresses = [address_of(output) or "" for output in outputs]
    for output, address in zip(outputs, addresses, strict=True):
        if output is folder:
            raise _refusal(address, "a cluster writes its rows to a shared folder, not an address")
        check_upload(address)
        if addresses.count(address) > 1:
            raise _refusal(address, "it is given for two outputs")
        read.protect(address)


def _refusal(path: PathLike, cause: str) -> InputError:
    return InputError(f"cannot write {shown(path)}: {cause}")
