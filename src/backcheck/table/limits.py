"""How large a table may be. Past a limit it is refused before it can use up the memory."""

from backcheck.errors import InputError

MAX_COLUMNS = 20_000  # a little more than the 16,384 of a sheet
MAX_ROW_BYTES = 16 * 2**20  # a longer line is a file with no line ends
MAX_WORKBOOK_BYTES = 2**30  # unpacked
MAX_HELD_BYTES = 2**28  # of a JSON array or a Markdown table, which take ten times that to parse
MAX_SHEET_CELLS = 25_000_000  # the library takes about 1.6 GB for these, even if they are empty
MAX_LEVELS = 20_000  # no refusal: a column's further levels count as new
MOST_DIGITS = 38  # no refusal: a decimal that polars cannot hold is read as text


def check_held(size: int, what: str, instead: str) -> None:
    if size > MAX_HELD_BYTES:
        limit = f"the limit of {MAX_HELD_BYTES >> 20} MB"
        raise InputError(f"it is {what} of more than {limit}; save it as {instead}")


def check_span(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"a sheet spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells; delete its stray cells, or save it as CSV"
        )


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")
