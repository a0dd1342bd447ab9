"""The files that a path, folder, pattern or address names, each where it can be read here."""

import glob
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from backcheck.errors import InputError, containing_panics
from backcheck.table.formats.streams import Spool
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, scheme_of, shown, without_secrets
from backcheck.table.sources.archives import unpacked
from backcheck.table.sources.folders import matches_among, root_of, tables_among
from backcheck.table.text import printable

_DOWNLOADS = 8  # at once, which hides the wait for each of many small parts
_SCHEMES = "postgresql://, sqlite:///, duckdb:///, s3://, gs:// or az://"


@dataclass(frozen=True)
class Place:
    name: str
    path: Path
    copy: Spool | None = None  # holds `path`, if that is not the user's own file
    version: str | None = None  # of an object in a store


def find_places(given: str) -> tuple[list[Place], str]:
    """The files in order, and the folder that they were sought in."""
    if given == "-":
        places, root = [_spooled("standard input", sys.stdin.buffer)], ""
    elif stores.is_object(given):
        with naming(shown(given)):
            addresses, root = find_objects(address_of(given) or "")
        with ThreadPoolExecutor(_DOWNLOADS) as pool:
            places = list(pool.map(downloaded, addresses))
    else:
        paths, root = find_files(given)
        places = list(map(_local, paths))
    return [inner for place in places for inner in _unpacked(place)], root


def find_files(given: str) -> tuple[list[Path], str]:
    """The file itself, the tables in a folder and below, or the matches of a pattern."""
    place = local_path(given)
    root = place.as_posix()
    if place.is_dir():
        if not (names := tables_among(_files_below(place), root)):
            raise InputError(f"the folder {printable(str(place))} holds no table files")
    elif place.exists():
        names = [root]
    else:
        matches = list(map(Path, glob.glob(str(place), recursive=True)))  # noqa: PTH207
        names = matches_among([path.as_posix() for path in matches if path.is_file()], root)
        root = root_of(root)
        names = names or tables_among([name for m in matches for name in _files_below(m)], root)
        if not names:
            raise InputError(f"there is no file {printable(without_secrets(str(place)))}")
    return list(map(Path, names)), root


def find_objects(address: str) -> tuple[list[str], str]:
    found, is_folder = stores.list_objects(address)
    if found == [address]:
        return found, address
    root = address if all(name.startswith(address) for name in found) else root_of(address)
    chosen = tables_among(found, root) if is_folder else matches_among(found, address)
    if not chosen:
        raise InputError("it holds no table files" if found else "there is no such object")
    return chosen, root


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
    return [path.as_posix() for path in folder.rglob("*") if path.is_file()]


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


def _unpacked(place: Place) -> list[Place]:
    with naming(place.name):
        copies = unpacked(place.path).items()
    return [Place(f"{place.name}/{name}", copy.path, copy) for name, copy in copies] or [place]
