"""A result as JSON values."""

from dataclasses import fields
from typing import Any

import msgspec
import polars as pl


def as_json(result: Any, *properties: str) -> dict[str, Any]:
    """These properties and the public fields. A table is a list of rows, and NaN is `None`."""
    names = [*properties, *(field.name for field in fields(result))]
    public = {name: getattr(result, name) for name in names if not name.startswith("_")}
    return msgspec.json.decode(msgspec.json.encode(public, enc_hook=pl.DataFrame.to_dicts))
