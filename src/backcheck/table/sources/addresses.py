"""Telling an address, such as s3://bucket/key, from a path, and showing it without its secrets."""

import os
import re
from pathlib import PurePath
from typing import Any

from backcheck.errors import first_line
from backcheck.table.sources.secrets import scrubbed, without_secrets
from backcheck.table.text import printable

# A `Path` keeps only one of the two slashes. A single letter is a drive, not a scheme.
_SCHEME = re.compile(r"(?:jdbc:)?([a-z][a-z0-9+_]+)://?", re.I)


def address_of(place: Any) -> str | None:
    """The address that a text or a path holds, if it holds one.

    >>> address_of(PurePath("s3://shop/orders.csv")), address_of("C:/shop/orders.csv")
    ('s3://shop/orders.csv', None)
    """
    text = place.as_posix() if isinstance(place, PurePath) else place
    found = _SCHEME.match(text) if isinstance(text, str) else None
    if not found or os.path.lexists(f"{found[1]}:"):
        return None
    return f"{found[1].lower()}://{text[found.end() :]}"


def scheme_of(place: Any) -> str | None:
    """Without the driver that SQLAlchemy's addresses name, as in postgresql+psycopg."""
    address = address_of(place)
    return address and re.split("[+:]", address)[0]


def shown(place: Any) -> str:
    """A path or an address for a person to read, less whatever may be a password.

    >>> shown("postgresql://shop:p@ss/word@db:5432/sales?sslpassword=more")
    'postgresql://shop@db:5432/sales'
    """
    text = address_of(place) or os.fsdecode(place)
    return printable(text if os.path.lexists(text) else without_secrets(text))


def said_by(error: BaseException) -> str:
    """A library's complaint in one line. It is cut short only once its secrets are out."""
    said = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return printable(first_line(scrubbed(said)))
