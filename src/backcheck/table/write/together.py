"""Putting several outputs in place together, or none of them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from backcheck.errors import InputError
from backcheck.table.formats.streams import Spool
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.text import printable
from backcheck.table.write.atomic import Draft, explaining, is_stream


@contextmanager
def replacing_together(
    paths: Sequence[str | os.PathLike[str] | None], private: Sequence[Path] = ()
) -> Iterator[list[Path | None]]:
    """A path to write to for each, with the same suffix. Give the largest output last.

    None is more readable than the `private` files. A stream cannot wait, and is given as it is.
    """
    with ExitStack() as stack:
        drafts: dict[str | os.PathLike[str], Draft | _Upload] = {}
        for path in paths:
            if path is not None and not is_stream(path):
                with explaining(path):
                    address = address_of(path)
                    draft = _Upload(address) if address else Draft(Path(path), private)
                    drafts[path] = draft
                    stack.enter_context(closing(draft))
        try:
            yield [None if p is None else drafts[p].path if p in drafts else Path(p) for p in paths]
        except InputError as error:
            message = str(error)
            for path, draft in drafts.items():
                message = message.replace(printable(str(draft.path)), shown(path))
            raise InputError(message) from error.__cause__
        _place(sorted(drafts.items(), key=lambda pair: isinstance(pair[1], _Upload)))


def _place(drafts: "list[tuple[str | os.PathLike[str], Draft | _Upload]]") -> None:
    """An upload is whole or absent, so the last one never has to be taken back."""
    for _, draft in drafts[:-1]:
        if isinstance(draft, _Upload):
            draft.keep_earlier()
    try:
        for path, draft in drafts:
            with explaining(path):
                draft.place()
    except BaseException:
        for _, draft in reversed(drafts):
            with suppress(OSError, InputError):  # the first fault is the one to tell
                draft.take_back()
        raise


class _Upload:
    def __init__(self, address: str) -> None:
        self._address, self._spool = address, Spool(address)
        self.path = self._spool.path
        self._earlier: Spool | None = None
        self._can_undo = self._is_placed = False

    def keep_earlier(self) -> None:
        with suppress(InputError):  # keys may be allowed to write, and not to read
            if stores.exists(self._address):
                self._earlier = stores.download(self._address)[0]
            self._can_undo = True

    def place(self) -> None:
        self._upload(self.path)
        self._is_placed = True

    def take_back(self) -> None:
        if not self._is_placed:
            return
        if self._earlier:
            self._upload(self._earlier.path)
        elif self._can_undo:
            with stores._store(self._address) as (store, key):
                store.rm_file(key)

    def close(self) -> None:
        self._spool.remove()

    def _upload(self, file: Path) -> None:
        with stores.uploading(self._address) as draft:
            file.replace(draft)
