"""Names for rows and cells that follow from what they hold, and not from where they stand.

People keep these in files, so no later release may compute them otherwise. Equal rows share one.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b

import polars as pl

from backcheck.table.parse.values import texts_of

_ROW = re.compile(r"r[0-9a-f]{16}")  # the letter keeps a spreadsheet from taking it for a number
PATTERN = re.compile(rf"({_ROW.pattern})(-[0-9a-f]{{6}})?")

# A cell stands in its row's text as \x1d name \x1e text \x1f. These undo what differs with the
# program that read or saved the table: its word for a blank, trailing zeros, and a boolean's case.
_RESAVED = {
    r"\x1d[^\x1d\x1e]*\x1e(?:NA|N/A|n/a|#N/A|<NA>|NaN|nan|NULL|null|None)?\x1f": "",
    r"(\x1e-?[0-9]+)(?:\.0*|(\.[0-9]*[1-9])0+)\x1f": "${1}${2}\x1f",
    r"\x1e(?:True|TRUE)\x1f": "\x1etrue\x1f",
    r"\x1e(?:False|FALSE)\x1f": "\x1efalse\x1f",
}


def of_rows(rows: pl.DataFrame) -> pl.Series:
    """The order of the columns plays no part, nor does a blank cell.

    >>> of_rows(pl.DataFrame({"item": ["tea", "tea"], "price": ["4.50", "4.5"]})).to_list()
    ['r19a6aa7ac21f377c', 'r19a6aa7ac21f377c']
    """
    columns = sorted(rows.get_columns(), key=lambda cells: cells.name)
    texts = pl.DataFrame({f"c{at}": texts_of(cells) for at, cells in enumerate(columns)})
    pieces = (
        piece
        for cells, place in zip(columns, texts.columns, strict=True)
        for piece in (pl.lit(f"\x1d{cells.name}\x1e"), pl.col(place), pl.lit("\x1f"))
    )
    joined = texts.select(pl.concat_str(pieces, ignore_nulls=True)).to_series()
    for pattern, plain in _RESAVED.items():
        joined = joined.str.replace_all(pattern, plain)
    marks = [f"r{blake2b(text, digest_size=8).hexdigest()}" for text in joined.cast(pl.Binary)]
    return pl.Series("fingerprint", marks, pl.String)


def of_column(name: str | None) -> str:
    """What follows a row's fingerprint in that of its cell. With no name, it is the whole row."""
    return "" if name is None else "-" + blake2b(name.encode(), digest_size=3).hexdigest()


def of_cells(written: pl.DataFrame, places: pl.Series, columns: pl.Series) -> pl.Series:
    """Of the cells at these `places` among the rows of `written`."""
    rows = places.unique().sort()
    names = columns.drop_nulls().unique()
    endings = pl.Series(list(map(of_column, names)), dtype=pl.String)
    ending = columns.replace_strict(names, endings, default="", return_dtype=pl.String)
    return (of_rows(written[rows, :])[rows.search_sorted(places)] + ending).alias("fingerprint")


def column_named(fingerprint: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if fingerprint.endswith(of_column(name))), None)


def row_part(fingerprint: str) -> str:
    return fingerprint.partition("-")[0]
