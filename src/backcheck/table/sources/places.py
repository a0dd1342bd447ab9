"""The files that a path, folder, pattern or address names, each where it can be read here."""

import glob
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from backcheck.errors import InputError, containing_panics
from backcheck.table.formats.streams import Spool
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, scheme_of, shown, without_secrets
from backcheck.table.sources.archives import unpacked
from backcheck.table.sources.folders import matches_among, passed_over, root_of, tables_among
from backcheck.table.sources.lakes import Lake, find_lake, refuse_objects, refuse_parts
from backcheck.table.text import printable

_DOWNLOADS = 8  # at once, which hides the wait for each of many small parts
_SCHEMES = "postgresql://, sqlite:///, duckdb:///, s3://, gs:// or az://"


@dataclass(frozen=True)
class Place:
    name: str
    path: Path
    copy: Spool | None = None  # holds `path`, if that is not the user's own file
    version: str | None = None  # of an object in a store


class Listing(NamedTuple):
    root: str  # the folder that the files were sought in
    notices: Sequence[str] = ()  # of those that were passed over
    lake: Lake | None = None  # if the files are only to be read through its log


def find_places(given: str) -> tuple[list[Place], Listing]:
    """The files in order. A lake has none."""
    if given == "-":
        places, listing = [_spooled("standard input", sys.stdin.buffer)], Listing("")
    elif stores.is_object(given):
        with naming(shown(given)):
            addresses, listing = find_objects(address_of(given) or "")
        with ThreadPoolExecutor(_DOWNLOADS) as pool:
            places = [] if listing.lake else list(pool.map(downloaded, addresses))
    else:
        paths, listing = find_files(given)
        places = [] if listing.lake else list(map(_local, paths))
    notices = [f"{shown(given)}: {notice}" for notice in listing.notices]
    inner: list[Place] = []
    for place in places:
        with naming(place.name):
            copies, more = unpacked(place.path)
        inner += [Place(f"{place.name}/{n}", copy.path, copy) for n, copy in copies.items()] or [
            place
        ]
        notices += [f"{printable(place.name)}: {notice}" for notice in more]
    return inner, listing._replace(notices=notices)


def find_files(given: str) -> tuple[list[Path], Listing]:
    """The file itself, the tables in a folder and below, or the matches of a pattern."""
    place = local_path(given)
    root = place.as_posix()
    if place.exists():
        found = _files_below(place) if place.is_dir() else [root]
        if (lake := find_lake(found, root)) or not place.is_dir():
            return list(map(Path, found)), Listing(root, lake=lake)
        names = tables_among(found, root)
    else:
        matches = list(map(Path, glob.glob(str(place), recursive=True)))  # noqa: PTH207
        files = [path.as_posix() for path in matches if not path.is_dir()]
        inside = [*dict.fromkeys(name for m in matches if m.is_dir() for name in _files_below(m))]
        found, root = [*files, *inside], root_of(root)
        if not (names := matches_among(files, inside, root)):
            raise InputError(f"there is no file {printable(without_secrets(str(place)))}")
    refuse_parts(names)
    with naming(str(place)):
        notices = passed_over(found, names, root)
    if not names:
        raise InputError(f"the folder {printable(str(place))} holds no table files")
    return list(map(Path, names)), Listing(root, notices)


def find_objects(address: str) -> tuple[list[str], Listing]:
    named, inside = stores.list_objects(address)
    found = [*dict.fromkeys([*named, *inside])]
    root = address if all(name.startswith(address) for name in found) else root_of(address)
    if (lake := find_lake(found, root)) or found == [address]:
        return found, Listing(root, lake=lake)
    chosen = matches_among(named, inside, root)
    notices = passed_over(found, chosen, root)
    if not chosen:
        raise InputError("it holds no table files" if found else "there is no such object")
    refuse_objects(chosen[0])
    return chosen, Listing(root, notices)


def local_path(given: str) -> Path:
    """As SQLAlchemy has it, sqlite:///shop.db is relative and sqlite:////data/shop.db is not."""
    if address := address_of(given):
        if scheme_of(address) not in ("sqlite", "duckdb"):
            raise InputError(f"{shown(address)}: an address must start with {_SCHEMES}")
        given = address.partition("://")[2].removeprefix("/")
    return Path(given).expanduser()


def downloaded(address: str) -> Place:
    with naming(address):
        copy, version = stores.download(address)
    return Place(address, copy.path, copy, version)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        with containing_panics():
            yield
    except InputError as error:
        raise InputError(f"{printable(name)}: {error}") from None
    except OSError as error:
        raise InputError(f"{printable(name)}: {error.strerror or error}") from None


def _files_below(folder: Path) -> list[str]:
    """Through links too. A folder that cannot be listed is an error, and never an empty one."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{printable(str(error.filename))}: {error.strerror}")

    names, seen = [], set()
    for above, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(above).resolve()) in seen:
            folders.clear()
        else:
            seen.add(real)
            paths = (Path(above, name) for name in files)
            names += [path.as_posix() for path in paths if path.is_file() or not path.exists()]
    return names


def _local(path: Path) -> Place:
    if path.is_file():
        return Place(str(path), path.absolute())
    with naming(str(path)):
        pipe = path.open("rb")
    with pipe:
        return _spooled(str(path), pipe)


def _spooled(name: str, stream: IO[bytes]) -> Place:
    """Standard input or a pipe, which can be read only once."""
    copy = Spool()
    with naming(name), copy.path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return Place(name, copy.path, copy)
