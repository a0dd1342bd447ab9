"""The keys that a Frictionless datapackage.json declares."""

from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec

from backcheck.errors import InputError
from backcheck.table.sources.places import naming

Decoded = TypeVar("Decoded")
Names = str | list[str]


class _Missing(msgspec.Struct):
    value: str


class Target(msgspec.Struct):
    fields: Names
    resource: str = ""  # its own, if there is none


class ForeignKey(msgspec.Struct):
    fields: Names
    reference: Target


class Schema(msgspec.Struct, rename="camel"):
    primary_key: Names | None = None
    foreign_keys: list[ForeignKey] = []
    missing_values: list[str | _Missing] = []

    @property
    def blanks(self) -> tuple[str, ...]:
        return tuple(one if isinstance(one, str) else one.value for one in self.missing_values)


class _Written(msgspec.Struct):
    name: str = ""
    path: Names | None = None
    schema: Schema | str | None = None


class _Package(msgspec.Struct):
    resources: list[_Written] = []


class Resource(msgspec.Struct):
    name: str
    files: list[Path]
    schema: Schema | None  # if it has none, it may well be no table


def read_package(path: Path) -> list[Resource]:
    resources = []
    for one in _decoded(path, _Package).resources:
        paths = [one.path] if isinstance(one.path, str) else one.path or []
        files = [path.parent / own for own in paths if _is_inside(own)]
        schema = one.schema
        if isinstance(schema, str):
            schema = _decoded(path.parent / schema, Schema) if _is_inside(schema) else None
        resources.append(Resource(one.name, files, schema))
    return resources


def _decoded(path: Path, kind: type[Decoded]) -> Decoded:
    with naming(str(path)):
        try:
            return msgspec.json.decode(path.read_text("utf-8-sig"), type=kind)
        except (ValueError, msgspec.DecodeError) as error:
            raise InputError(f"it is not as Frictionless describes: {error}") from None


def _is_inside(path: str) -> bool:
    """The standard allows an address too, which we do not fetch, and nothing above the package."""
    own = PurePosixPath(path)
    return "://" not in path and not own.is_absolute() and ".." not in own.parts
