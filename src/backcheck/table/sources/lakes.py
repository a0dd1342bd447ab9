"""Delta Lake and Iceberg tables. Their files hold deleted rows, so their libraries read them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import polars as pl

from backcheck.errors import InputError, containing_panics
from backcheck.table.formats import base
from backcheck.table.formats.streams import Spool
from backcheck.table.frames import as_frame
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import said_by, shown
from backcheck.table.sources.databases.snapshot import Snapshot
from backcheck.table.sources.extras import need
from backcheck.table.text import listed, printable

_METADATA = re.compile(r"v?([0-9]+)(-[^/]*)?(\.gz)?\.metadata\.json(\.gz)?")
_HINT = "metadata/version-hint.text"
_MARKERS = {"_delta_log": "Delta", ".hoodie": "Hudi"}


@dataclass(frozen=True)
class Lake:
    format: str
    root: str  # a folder, an address, or one metadata file of an Iceberg table
    files: Sequence[str]  # below it


def find_lake(names: Sequence[str], root: str) -> Lake | None:
    """From all the files below a folder. One that only lies somewhere among them is refused."""
    root = root.rstrip("/")
    if names == [root]:
        return Lake("Iceberg", root, ()) if _METADATA.fullmatch(PurePosixPath(root).name) else None
    for name in names:
        if found := lake_of(name):
            format, folder = found
            if PurePosixPath(folder) != PurePosixPath(root) or format == "Hudi":
                raise _refusal(format, folder)
            return Lake(format, root, [str(PurePosixPath(n).relative_to(root)) for n in names])
    return None


def refuse_parts(names: Sequence[str]) -> None:
    """Some of such a table's files, taken by a pattern or an inner folder, are not its rows."""
    nearest = {Path(name).parent for name in names}
    folders = {above for one in map(Path.resolve, nearest) for above in (one, *one.parents)}
    for folder in sorted(folders):
        for marker, format in _MARKERS.items():
            if os.path.isdir(folder / marker):  # noqa: PTH112 (which never raises)
                raise _refusal(format, str(folder))
        if folder.name == "data" and any(folder.parent.glob("metadata/*.metadata.json")):
            raise _refusal("Iceberg", str(folder.parent))


def refuse_objects(address: str) -> None:
    """As `refuse_parts`, from the first object. Each folder above it takes a request or two."""
    parts = address.split("/")
    for at in range(3, len(parts)):
        if "=" in parts[at - 1]:  # a partition
            continue
        for log in [*_MARKERS, *["metadata"] * (parts[at] == "data")]:
            found: list[str] = []
            with suppress(InputError):  # such as keys that may not look there
                _, found = stores.list_objects("/".join([*parts[:at], log]))
            for owner in filter(None, map(lake_of, found)):
                raise _refusal(*owner)


def read_lake(lake: Lake) -> Snapshot:
    """The table's current rows."""
    need(lake.format.lower())
    with _explaining(lake.format):
        if lake.format == "Iceberg":
            return Snapshot(_iceberg(lake))
        copy = Spool()  # lasts until the rows have been read
        rows = _delta(lake, copy.path)
        step = max(base.BLOCK_CELLS // len(rows.collect_schema()), 1)
        return Snapshot(map(as_frame, rows.collect_batches(chunk_size=step)))


def _delta(lake: Lake, spare: Path) -> pl.LazyFrame:
    """Of a table in a store, the log and then the files that it keeps are copied to `spare`."""
    from deltalake import DeltaTable

    if not stores.is_object(lake.root):
        return pl.scan_delta(DeltaTable(Path(lake.root).absolute()), credential_provider=None)

    def download(names: Sequence[str]) -> None:
        for name in names:
            if ".." not in PurePosixPath(name).parts:
                (spare / name).parent.mkdir(parents=True, exist_ok=True)
                copy, _ = stores.download(f"{lake.root}/{name}")
                copy.path.rename(spare / name)

    download([n for n in lake.files if n.startswith("_delta_log/") or n.endswith(".bin")])
    table = DeltaTable(spare)
    kept = {unquote(PurePosixPath(uri).name) for uri in table.file_uris()}
    download([name for name in lake.files if PurePosixPath(name).name in kept])
    return pl.scan_delta(table, credential_provider=None)


def _iceberg(lake: Lake) -> Iterator[pl.DataFrame]:
    from pyiceberg.io.pyarrow import ArrowScan
    from pyiceberg.table import StaticTable

    place = f"{lake.root}/{_current_metadata(lake)}" if lake.files else lake.root
    if stores.is_object(place):  # through fsspec, so with the same credentials as any object
        table = StaticTable.from_metadata(place, {"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"})
    else:
        table = StaticTable.from_metadata(str(Path(place).absolute()))
        if len(scheme := urlsplit(table.location()).scheme) > 1 and scheme != "file":
            raise InputError(f"its rows lie in a store, at {shown(table.location())}; name that")
    scan = table.scan()
    reader = ArrowScan(table.metadata, table.io, scan.projection(), scan.row_filter)
    for task in scan.plan_files():  # given them all, the library would hold them all
        yield from map(as_frame, reader.to_record_batches([task]))


def _current_metadata(lake: Lake) -> str:
    """That which the table's hint names, or else the newest. Only a catalogue could say more."""
    found = {name: _METADATA.fullmatch(name.removeprefix("metadata/")) for name in lake.files}
    versions = {name: int(match[1]) for name, match in found.items() if match}
    current = max(versions.values())
    if _HINT in lake.files:
        with stores.fetched(f"{lake.root}/{_HINT}") as path:
            hint = Path(path).read_text("utf-8").strip()
        current = int(number[1]) if (number := re.match("v?([0-9]+)", hint)) else current
    names = sorted(name for name, version in versions.items() if version == current)
    if len(names) != 1:
        raise InputError(
            f"its current metadata file cannot be told among {listed(names or sorted(versions))}; "
            "name the one that its catalogue gives"
        )
    return names[0]


def lake_of(name: str) -> tuple[str, str] | None:
    """The format and the folder of the table to whose log a file belongs."""
    *folders, file = name.split("/")
    for at, folder in enumerate(folders):
        if folder in _MARKERS:
            return _MARKERS[folder], "/".join(folders[:at])
    is_metadata = folders[-1:] == ["metadata"] and _METADATA.fullmatch(file)
    return ("Iceberg", "/".join(folders[:-1])) if is_metadata else None


def _refusal(format: str, folder: str) -> InputError:
    advice = "export its rows first" if format == "Hudi" else "name that folder by itself"
    return InputError(
        f"{printable(folder or '.')} is {'an' if format == 'Iceberg' else 'a'} {format} table, "
        f"whose files also hold rows that were deleted; {advice}"
    )


@contextmanager
def _explaining(format: str) -> Iterator[None]:
    what = f"it cannot be read as {format}"
    try:
        with containing_panics(what):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own, with no common base
        raise InputError(f"{what}: {said_by(error)}") from None
