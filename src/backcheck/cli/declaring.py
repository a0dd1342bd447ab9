"""A command's parameters from its function's signature, in which each is annotated as below."""

from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import click


class Option(NamedTuple):
    flag: str | None = None  # by default from the parameter's name
    metavar: str | None = None
    help: str = ""


class Argument(NamedTuple):
    metavar: str
    help: str


def declared(parameter: Parameter) -> click.Parameter:
    """One with no default is required. A list is repeatable, and is None if it is not given."""
    kind, about = get_args(parameter.annotation)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (one for one in get_args(kind) if one is not NoneType)
    how: dict[str, Any] = {"metavar": about.metavar, "help": about.help}
    if is_list := get_origin(kind) is list:
        (kind,), how["callback"] = get_args(kind), lambda _, __, given: list(given) or None
    how["required"] = parameter.default is Parameter.empty
    if not how["required"] and not is_list:
        how["default"] = parameter.default
    if isinstance(about, Argument):
        return click.Argument([parameter.name], type=_type(kind), nargs=-1 if is_list else 1, **how)
    names = [about.flag or f"--{parameter.name.replace('_', '-')}", parameter.name]
    if kind is bool:
        return click.Option(names, is_flag=True, **how)
    return click.Option(names, type=_type(kind), multiple=is_list, show_default=True, **how)


def _type(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    return click.Path(readable=False, path_type=Path) if kind is Path else kind
