"""backcheck.toml, or [tool.backcheck] in pyproject.toml. Nothing in them can run code."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from backcheck.errors import InputError
from backcheck.rules.toml_file import TomlFile, check_among
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import PathLike
from backcheck.table.schema.schema import KINDS
from backcheck.table.text import quoted

OWN_FILE, PROJECT_FILE = "backcheck.toml", "pyproject.toml"
READING = {"separator": str, "encoding": str, "header_line": int, "sheet": str, "decimal": str}
READING |= {"day_first": bool}

_OF_ALL = ["tables", "exclude", "baseline", "schema", "skip", "table"]
_OF_A_TABLE = ["id", "rules", "skip", "references", "ignore", "kinds", *READING]
_OF_A_REFERENCE = ["table", "column", "from"]
_TYPES = {str: "text in quotes", int: "a whole number", bool: "true or false", dict: "a table"}

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    root: Path  # which its paths start from
    values: Mapping[str, Any] = field(default_factory=dict)
    file: TomlFile | None = None
    prefix: Keys = ()

    def at(self, *keys: str) -> AbstractContextManager[None]:
        return self.file.at(*self.prefix, *keys) if self.file else nullcontext()

    def listed(self, key: str) -> list[str]:
        return as_list(self.values.get(key, ()))

    @property
    def sections(self) -> Mapping[str, Mapping[str, Any]]:
        return self.values.get("table", {})

    @property
    def rules_files(self) -> list[str]:
        return [one["rules"] for one in self.sections.values() if "rules" in one]

    def excludes(self, names: Sequence[str]) -> bool:
        return any(is_meant(pattern, names) for pattern in self.listed("exclude"))

    def of_table(self, names: Sequence[str]) -> "TableSettings":
        return TableSettings(self, [one for one in self.sections if is_meant(one, names)])


@dataclass(frozen=True)
class TableSettings:
    """Of the sections that match one table. Where two give a setting, the later holds."""

    whole: Settings
    patterns: Sequence[str]

    def each(self, key: str) -> Iterator[tuple[Keys, Any]]:
        for pattern in self.patterns:
            if key in self.whole.sections[pattern]:
                yield ("table", pattern, key), self.whole.sections[pattern][key]

    def last(self, key: str, default: Any = None) -> Any:
        return [default, *(value for _, value in self.each(key))][-1]

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**{key: self.last(key) for key in READING})

    @property
    def skips(self) -> set[tuple[str | None, str]]:
        """Each a column, or None for the whole table, and a kind."""
        given = [self.whole.values.get("skip", ()), *(value for _, value in self.each("skip"))]
        return {
            (column, kind)
            for one in given
            for column, kinds in (one.items() if isinstance(one, dict) else [(None, one)])
            for kind in as_list(kinds)
        }

    def named_columns(self) -> Iterator[tuple[str, Keys, str]]:
        """Each with its section's pattern, and its place in the file."""
        for key in ("id", "ignore", "kinds", "skip", "references"):
            for keys, value in self.each(key):
                if not isinstance(value, dict):
                    yield from ((keys[1], keys, c) for c in as_list(value) if key != "skip")
                    continue
                for name, own in value.items():
                    names = as_list(own.get("from", name)) if key == "references" else [name]
                    yield from ((keys[1], (*keys, name), column) for column in names)


def find_settings(config: PathLike | None, kinds: Sequence[str]) -> Settings:
    """The file that is named, or else the nearest from here up to the top of the repository."""
    if config is not None:
        path = Path(config).expanduser()
        if not (settings := _read(path, kinds)):
            raise InputError(f"{quoted(str(config))} has no section [tool.backcheck]")
        return settings
    for folder in folders_above(Path.cwd()):
        for path in (Path(os.path.relpath(folder / name)) for name in (OWN_FILE, PROJECT_FILE)):
            if path.is_file() and (settings := _read(path, kinds)):
                return settings
    return Settings(Path.cwd())


def folders_above(folder: Path) -> list[Path]:
    """From this one to the top of its repository, or to the top of all if it is in none."""
    every = [folder, *folder.parents]
    top = next((at for at, one in enumerate(every) if os.path.lexists(one / ".git")), len(every))
    return every[: top + 1]


def as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def is_meant(pattern: str, names: Sequence[str]) -> bool:
    """A pattern is a table's name, or is read as in .gitignore."""
    pattern = pattern.removeprefix("./")
    return pattern in names or any(map(_spec(pattern).match_file, names))


@cache
def _spec(pattern: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([pattern])
    except ValueError:  # then it can only be a name
        return GitIgnoreSpec.from_lines([])


def _read(path: Path, kinds: Sequence[str]) -> Settings | None:
    file = TomlFile.read(path, "settings")
    if path.name == PROJECT_FILE and "backcheck" not in file.text:
        return None  # so that another tool's mistake in it stops nothing
    values, prefix = file.parsed(), ("tool", "backcheck")
    tools = values.get("tool")
    if isinstance(tools, dict) and "backcheck" in tools:
        with file.at(*prefix):
            settings = Settings(
                path.absolute().parent, _typed(tools["backcheck"], dict), file, prefix
            )
    elif path.name == PROJECT_FILE:
        return None
    else:
        settings = Settings(path.absolute().parent, values, file)
    _check(settings, kinds)
    return settings


def _check(settings: Settings, kinds: Sequence[str]) -> None:
    for key, value in settings.values.items():
        with settings.at(key):
            if key in _OF_A_TABLE and key not in _OF_ALL:
                raise InputError(f'{key} belongs under a table, as in [table."orders.csv"]')
            check_among(key, _OF_ALL, "setting")
            _check_value(key, value, kinds)
    for pattern, section in settings.sections.items():
        with settings.at("table", pattern):
            if not isinstance(section, dict):
                raise InputError('name the table, as in [table."orders.csv"]')
        for key, value in section.items():
            with settings.at("table", pattern, key):
                if key in _OF_ALL and key not in _OF_A_TABLE:
                    raise InputError(
                        f"{key} is for all tables, and belongs above the first [table]"
                    )
                if isinstance(value, dict) and key not in _OF_A_TABLE:
                    raise InputError(f'put the name in quotes, as in [table."{pattern}.{key}"]')
                check_among(key, _OF_A_TABLE, "setting")
                if not (isinstance(value, dict) and key in ("skip", "references", "kinds")):
                    _check_value(key, value, kinds)
                    continue
            for name, own in value.items():
                with settings.at("table", pattern, key, name):
                    _check_entry(key, own, kinds)


def _check_value(key: str, value: Any, kinds: Sequence[str]) -> None:
    if key in READING:
        ReadOptions(**{key: _typed(value, READING[key])})
    elif key in ("table", "references", "kinds"):
        _typed(value, dict)
    elif key in ("baseline", "rules", "schema"):
        _typed(value, str)
    else:
        for name in _names(value):
            if key == "skip":
                check_among(name, kinds, "check")


def _check_entry(key: str, value: Any, kinds: Sequence[str]) -> None:
    if key == "skip":
        _check_value(key, value, kinds)
    elif key == "kinds":
        check_among(str(value), KINDS, "kind")
    elif not isinstance(value, dict):
        raise InputError('write a reference as { table = "customers.csv", column = "id" }')
    else:
        for name in value:
            check_among(name, _OF_A_REFERENCE, "field")
        if "table" not in value or "column" not in value:
            raise InputError("a reference needs both a table and a column")
        _typed(value["table"], str)
        if (
            len(_names(value["column"])) != len(_names(value.get("from", "")))
            or not value["column"]
        ):
            raise InputError("a reference needs as many columns in `from` as in `column`")


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise InputError(f"this must be {_TYPES[kind]}, not {quoted(str(value))}")
    return value


def _names(value: Any) -> list[str]:
    if not isinstance(value, str | list) or not all(isinstance(one, str) for one in as_list(value)):
        raise InputError('this must be a name in quotes, or a list of them, as in ["a", "b"]')
    return as_list(value)
