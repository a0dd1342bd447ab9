"""Finding the header among the first rows of a file or a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

from backcheck.errors import InputError
from backcheck.table.formats.units import are_units
from backcheck.table.names import positional, unique_names
from backcheck.table.parse.dates import parse_date, parse_time
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.sheet_errors import is_sheet_error
from backcheck.table.parse.values import is_gap

HEAD_ROWS = 120  # so that data still outnumbers the most titles two to one
_MOST_TITLES = 40  # an instrument's or a bank's preamble can fill a screen
_MOST_COLUMNS = 200  # enough of a wide table to tell a header by

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_row: int  # where the data starts, among the rows given
    notices: list[str]
    row: int | None = None  # that holds the names


def find_header(
    rows: Sequence[Row], lines: Sequence[int], stated: int | None, expected: Sequence[str]
) -> Header:
    """`stated` is the header-line option, and `expected` the names that a model was fitted on."""
    filled = [place for place, row in enumerate(rows) if _filled(row)]
    if not filled and not stated:
        raise InputError("it is empty")
    if stated:
        place = next((place for place in filled if lines[place] == stated), None)
        if place is None:
            raise InputError(f"line {stated} is empty or past the end, so it cannot be the header")
        return _headed(rows, lines, place, [])
    place = _find_names(rows, filled, expected) if stated is None else None
    is_header = place is not None
    if place is None:
        place = _first_of_table(rows, filled)
        if stated is None:
            unnamed = bool(expected) and list(expected) == positional(len(expected))
            is_header = _is_header(rows[place], rows[place + 1 :], otherwise=not unnamed)
    notices = []
    if place > filled[0]:
        notices.append(
            f"the table was taken to start at line {lines[place]}, below a title; "
            "the header-line option can say otherwise"
        )
    if is_header:
        return _headed(rows, lines, place, notices)
    if stated is None:
        notices.append(
            f"line {lines[place]} looks like data, so columns are named x0, x1 and so on; "
            f"if it is the header, set the header-line option to {lines[place]}"
        )
    return Header(positional(_width(rows[place:])), place, notices)


def has_header(rows: Sequence[Row]) -> bool:
    return _is_header(rows[0], rows[1:], otherwise=True)


def _headed(rows: Sequence[Row], lines: Sequence[int], place: int, notices: list[str]) -> Header:
    first = place + 1
    if first < len(rows) and _holds_units(rows[first], rows[first + 1 :]):
        notices = [*notices, f"line {lines[first]} looks like a line of units, and was skipped"]
        first += 1
    return Header(_names(rows[place], rows[first:]), first, notices, place)


def _holds_units(row: Row, below: Sequence[Row]) -> bool:
    if len(below) > 1 and _filled(row) > 1 and not "".join(row).strip("- "):
        return True  # each column has none, or it is a line drawn under the names
    filled = {at: cell.strip() for at, cell in enumerate(row[:_MOST_COLUMNS]) if not is_gap(cell)}
    if any(map(is_value, filled.values())):
        return False
    over_values = [at for at in filled if _are_values(_column(below, at))]
    others = [cell for at, cell in filled.items() if at not in over_values]
    return are_units([filled[at] for at in over_values], others)


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place].strip() for row in rows if place < len(row) and _tells(row[place])]


def _tells(cell: str) -> bool:
    return not (is_gap(cell) or is_sheet_error(cell))


def _are_values(column: list[str]) -> bool:
    return sum(map(is_value, column[:20])) > 0.7 * len(column[:20])


def _find_names(rows: Sequence[Row], filled: list[int], expected: Sequence[str]) -> int | None:
    for place in filled[:_MOST_TITLES]:
        if 2 * len({cell.strip() for cell in rows[place]}.intersection(expected)) > len(expected):
            return place
    return None


def _first_of_table(rows: Sequence[Row], filled: list[int]) -> int:
    """The first row that is no title. A title fills few cells, or is set off from a header."""
    usual = mode(_filled(rows[place]) for place in reversed(filled))
    top = rows[filled[0]]
    is_sparse_row = len(top) > 1 and (
        _filled(top) > 1 or any(map(is_value, top)) or (usual == 2 and not top[0].strip())
    )
    starts = [place for place in filled[:_MOST_TITLES] if _filled(rows[place]) > usual / 2]
    first = filled[0] if is_sparse_row or not starts else starts[0]
    for place in starts:
        if place > first and _heads_a_later_table(rows, first, place, usual):
            first = place
    return first


def _heads_a_later_table(rows: Sequence[Row], first: int, place: int, usual: int) -> bool:
    row, above = rows[place], rows[first:place]
    if _filled(row) < usual or row == above[0]:
        return False
    is_narrow = all(_filled(title) <= _filled(row) / 2 for title in above)
    is_ragged = all(len(t) != len(row) for t in above) and len(row) == _width(rows[place:])
    with_data = (_filled(title) >= usual and any(map(is_value, title)) for title in above[1:])
    is_set_off = not _filled(above[-1]) and (usual == 2 or not any(with_data))
    is_comment = all(title[0].startswith("#") for title in above if title)
    if is_narrow or is_ragged or is_set_off or is_comment:
        return _is_header(row, rows[place + 1 :], otherwise=is_narrow, strictly=True)
    return False


def _is_header(row: Row, below: Sequence[Row], otherwise: bool, strictly: bool = False) -> bool:
    """Names stand over numbers, and do not come again in their own columns."""
    words = values = recurring = alone = 0
    # Files that were pasted together repeat the whole header, with numbers between.
    if (
        len(row) > 1
        and not any(map(is_value, row))
        and any(map(is_value, below[0] if below else ()))
    ):
        below = [other for other in below if other != row]
    for place, cell in enumerate(row[:_MOST_COLUMNS]):
        column = _column(below, place)
        if not _tells(cell) or not column:
            continue
        if _are_values(column):
            values += is_value(cell)
            words += not is_value(cell)
        elif 2 * len(set(column)) <= len(column):
            recurring += cell.strip() in column
            alone += cell.strip() not in column
    if strictly:
        is_enough = words >= (1 if len(row) <= 2 else 2) or alone > 1 or otherwise
        return is_enough and not (values or recurring)
    if words or values:
        return words + alone >= values + recurring or (not recurring and _counts_up(row, below))
    return alone >= recurring if alone or recurring else otherwise


def _counts_up(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row names its columns 0, 1, 2 or by years, as the next row does not."""

    def is_run(cells: Row) -> bool:
        numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
        steps = {after - before for before, after in pairwise(numbers)}
        if len(steps) != 1 or len(numbers) < sum(map(is_value, cells)):
            return False
        years = min(numbers) >= 1800 and max(numbers) <= 2200 and steps != {0}
        return years or (steps == {1} and numbers[0] <= 1 and len(numbers) > 2)

    return is_run(row) and not any(map(is_run, below[:5]))


def _names(header: Row, below: Sequence[Row]) -> list[str]:
    names = list(header)
    used = max(map(reach, [header, *below]))
    if len(names) > 1 and len(below) > 2 and all(reach(r) == len(names) + 1 for r in below):
        labels = [row[0] for row in below]
        if len(set(labels)) == len(labels):
            names.insert(0, "")  # R leaves out the name of its row labels
    return unique_names(names[:used])


def _width(rows: Sequence[Row]) -> int:
    rows = [row for row in rows if _filled(row)]
    return min(mode(map(len, rows)), max(map(reach, rows)))


def reach(row: Row) -> int:
    """The length of a row without its empty tail."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_value(cell: str) -> bool:
    return any(parse(cell) is not None for parse in (parse_number, parse_date, parse_time))
