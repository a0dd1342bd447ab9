"""The tables below a folder, less what git would ignore."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from backcheck.table.sources.folders import (
    DATABASES,
    folder_of_part,
    names_table,
    natural_order,
    tables_among,
)
from backcheck.table.sources.lakes import lake_of
from backcheck.workflows.check.settings import folders_above

_OF_TOOLS = {"node_modules", "__pycache__", "site-packages", "__MACOSX"}

Ignores = Sequence[tuple[Path, GitIgnoreSpec]]


def tables_below(folder: Path, is_named: bool, refuse: Callable[[OSError], None]) -> list[Path]:
    """Files, and folders that are one table. What lies above a named folder cannot hide it."""
    above = [] if is_named else folders_above(folder.absolute())
    above = above[1:] if above and os.path.lexists(above[-1] / ".git") else []
    ignores = [own for one in reversed(above) for own in _ignores(one)]
    files = [path.as_posix() for path in _files(folder, ignores, set(), refuse)]
    lakes = {Path(lake[1]) for lake in map(lake_of, files) if lake}
    loose = [path for path in map(Path, files) if lakes.isdisjoint(path.parents)]
    found = set(lakes)
    for path in loose:
        below = path.relative_to(folder)
        part_of = folder_of_part(below)
        if names_table(path) or (part_of is not None and not path.suffix and path.name[0] != "_"):
            found.add(path if part_of is None else folder / part_of)
        elif path.name.lower().endswith(DATABASES) and path.name.lower() != "thumbs.db":
            found.add(path)
    if is_named and not found:  # such as a transit feed, whose tables end in .txt
        found = set(map(Path, tables_among(files, folder.as_posix())))
    return sorted(found, key=lambda path: natural_order(path.as_posix()))


def _files(
    folder: Path, ignores: Ignores, seen: set[Path], refuse: Callable[[OSError], None]
) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        refuse(error)
        return
    ignores = [*ignores, *_ignores(folder.absolute())]
    for entry in entries:
        path, is_folder = folder / entry.name, os.path.isdir(entry.path)  # noqa: PTH112
        if entry.name.startswith((".", "~$")) or _is_ignored(path, is_folder, ignores):
            continue
        if not is_folder:
            yield from [path] * (os.path.isfile(path) or not os.path.exists(path))  # noqa: PTH110, PTH113
        elif entry.name not in _OF_TOOLS and not _is_environment(path):
            yield from _files(path, ignores, seen, refuse)


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def _ignores(folder: Path) -> Ignores:
    try:
        lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
    except OSError:
        return []
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git too passes over a line that is no pattern
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(folder, GitIgnoreSpec(patterns))]


def _is_ignored(path: Path, is_folder: bool, ignores: Ignores) -> bool:
    """The nearest file that speaks of it decides."""
    for folder, spec in reversed(ignores):
        name = path.absolute().relative_to(folder).as_posix() + "/" * is_folder
        if (said := spec.check_file(name).include) is not None:
            return said
    return False
