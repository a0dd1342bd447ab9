"""Object stores, through fsspec. Objects are copied whole, to and from the temporary folder."""

import glob
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from backcheck.errors import InputError, warn
from backcheck.table.formats.streams import Spool
from backcheck.table.sources.addresses import address_of, said_by, scheme_of, shown
from backcheck.table.sources.extras import need
from backcheck.table.sources.secrets import has_query, names_secret
from backcheck.table.sources.stamps import CHANGED

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_EXTRAS |= dict.fromkeys(["az", "abfs", "abfss"], "azure")
_VERSION = re.compile(r"\?versionid=[^&;?]*$", re.I)  # the one setting that the clients read


def is_object(place: Any) -> bool:
    return scheme_of(place) in _EXTRAS


def list_objects(address: str) -> tuple[list[str], list[str]]:
    """The objects that an address or a pattern names, and all those in the folders that it does."""
    with _store(address) as (store, key):
        if store.isfile(key):
            return [address], []
        named, inside = [], _below(store, key)
        if not inside and glob.has_magic(key):
            matches = store.glob(key, detail=True)
            named = [found for found, facts in matches.items() if facts["type"] == "file"]
            folders = {found for found, facts in matches.items() if facts["type"] != "file"}
            outermost = [one for one in sorted(folders) if one.rpartition("/")[0] not in folders]
            inside = [found for folder in outermost for found in _below(store, folder)]
    root = "/".join(address.split("/")[:3])

    def addresses(keys: list[str]) -> list[str]:
        return [f"{root}/{key.partition('/')[2]}" for key in dict.fromkeys(keys) if key[-1] != "/"]

    return addresses(named), addresses(inside)


def download(address: str) -> tuple[Spool, str]:
    """A copy under the object's own name, and a token that differs for any other version."""
    copy = Spool(address)
    with _client(address) as (store, key):  # a listed object's own name may hold anything
        version = store.ukey(key)
        store.get_file(key, str(copy.path))
        if store.ukey(key) != version:  # a large object comes in several requests
            raise InputError(CHANGED)
    return copy, version


@contextmanager
def fetched(place: Any) -> Iterator[Any]:
    """A copy of an object, which errors call by its address. A path or a value passes through."""
    if not (address := address_of(place)):
        yield place
        return
    try:
        check_address(address)
        copy, _ = download(address)
    except InputError as error:
        raise InputError(f"{shown(address)}: {error}") from None
    try:
        yield copy.path
    except InputError as error:
        raise InputError(str(error).replace(str(copy.path), shown(address))) from None


def exists(address: str) -> bool:
    with _writing(address), _store(address) as (store, key):
        return store.isfile(key)


def check_upload(address: str) -> None:
    """Refuse what we can know of an upload without making one."""
    with _writing(address), _store(address) as (store, key):
        try:
            if "/" not in key or _below(store, key):
                raise InputError("it is a folder")
        except PermissionError as error:  # keys may be allowed to write, and not to list
            warn(f"{shown(address)} may not be writable: {said_by(error)}")


@contextmanager
def uploading(address: str) -> Iterator[Path]:
    """A path to write to. A store shows an object only once its upload is complete."""
    draft = Spool(address)
    try:
        yield draft.path
        with _writing(address), _store(address) as (store, key):
            store.put_file(str(draft.path), key)
    finally:
        draft.remove()


def check_address(address: str) -> None:
    """An address that passes holds no secret, so it can name its table anywhere."""
    if not is_object(address):
        raise InputError("the address of a file must start with s3://, gs:// or az://")
    host, named = address.split("/")[2], _VERSION.sub("", address)
    has_login = "@" in host and _EXTRAS[scheme_of(address) or ""] != "azure"
    if ":" in host or has_login or has_query(named) or names_secret(named):
        raise InputError(
            "an address takes no keys, no signature and no port; set those in the environment"
        )


def _store(address: str) -> AbstractContextManager[tuple[Any, str]]:
    check_address(address)
    return _client(address)


@contextmanager
def _client(address: str) -> Iterator[tuple[Any, str]]:
    """The store's client, with its usual credentials, and what it calls the address."""
    need(_EXTRAS[scheme_of(address) or ""])
    from fsspec.core import url_to_fs

    try:
        yield url_to_fs(address, use_listings_cache=False)
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError("there is no such object") from None
    except PermissionError as error:
        raise InputError(f"access was refused: {said_by(error)}") from None
    except Exception as error:  # each store's client has errors of its own, with no common base
        raise InputError(said_by(error)) from None


@contextmanager
def _writing(address: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot write {shown(address)}: {error}") from None


def _below(store: Any, key: str) -> list[str]:
    """Asked of the key, and not of its bucket, which these credentials may not see."""
    try:
        return [found for found in store.find(key) if found != key]
    except FileNotFoundError:
        raise InputError("there is no such bucket") from None
