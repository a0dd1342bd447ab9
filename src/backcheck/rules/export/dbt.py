"""Queries as dbt's singular tests, a file each. dbt runs a file as Jinja before it is SQL."""

import re
from collections.abc import Sequence
from hashlib import blake2b

from backcheck.errors import InputError
from backcheck.rules.export.queries import Query

_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)?")
# What opens a tag, and the line end that Jinja would change.
_ACTIVE = re.compile(r"\{(?=[{%#])|\r")
_LONGEST_STEM = 55  # with its hash, within the 63 characters of a name in PostgreSQL


def opening(table: str) -> str:
    """The first line of each test, by which a later export knows its own files."""
    return f"-- Exported by `backcheck rules` for {table}. The next export replaces this file.\n"


def relation(table: str) -> str:
    """
    >>> print(relation("orders"), relation("shop.orders"))
    {{ ref('orders') }} {{ source('shop', 'orders') }}
    """
    if not _NAME.fullmatch(table):
        raise InputError("give the name of a dbt model, as orders, or of a source, as shop.orders")
    parts = ", ".join(f"'{part}'" for part in table.split("."))
    return f"{{{{ {'source' if '.' in table else 'ref'}({parts}) }}}}"


def tests(found: Sequence[Query], table: str) -> dict[str, str]:
    """The text of each file, by its name."""
    files, source = {}, relation(table)
    for one in found:
        severity = "error" if one.rule.severity == "error" else "warn"
        config = f"{{{{ config(severity='{severity}', tags=['backcheck']) }}}}\n"
        query = source.join(map(_inert, one.pieces))
        files[_file_name(table, one)] = f"{opening(table)}{_inert(one.comment)}{config}{query}\n"
    return files


def _inert(text: str) -> str:
    """Not a raw block, which the text itself could end.

    >>> print(_inert("'{{ x }}' ~ '[0-9]{3}'"))
    '{{ '{' }}{ x }}' ~ '[0-9]{3}'
    """
    return _ACTIVE.sub(lambda found: f"{{{{ {found[0]!r} }}}}", text)


def _file_name(table: str, query: Query) -> str:
    """A test's name must be plain, and the only one in its project."""
    rule = query.rule
    stem = re.sub("[^a-z0-9]+", "_", f"{table} {rule.title}".lower())[:_LONGEST_STEM].strip("_")
    identity = repr((table, rule.name, rule.title)).encode()
    return f"{stem}_{blake2b(identity, digest_size=3).hexdigest()}.sql"
