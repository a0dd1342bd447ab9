"""A sheet's header of several rows, which its merged cells show."""

from collections.abc import Sequence

from backcheck.table.formats.header import Header, Row, is_value
from backcheck.table.formats.sheet_marks import Cell
from backcheck.table.names import unique_names

_MOST_ROWS = 4  # a taller merge is a label beside the table

Merges = Sequence[tuple[Cell, Cell]]


def with_stacked_names(
    header: Header, head: Sequence[Row], lines: Sequence[int], merged: Merges
) -> Header:
    """Names are joined from the top down, as in `sold Q1`."""
    if header.row is None:
        return header
    rows = _rows_of(header.row, head, merged)
    if not 1 < len(rows) <= _MOST_ROWS or rows.stop >= len(head):
        return header
    stacked = [list(head[at]) for at in rows]
    for (top, left), (_, right) in merged:
        if top in rows:
            stacked[top - rows.start][left : right + 1] = [head[top][left]] * (right + 1 - left)
    names = [" ".join(filter(None, parts)) for parts in zip(*stacked, strict=True)]
    width = max(len(header.names), *(at + 1 for at, name in enumerate(names) if name))
    joined = f"rows {lines[rows[0]]} to {lines[rows[-1]]} were joined into the header"
    notices = [*header.notices, *[joined] * any(map(any, stacked[1:]))]
    return Header(unique_names(names[:width]), max(rows.stop, header.first_row), notices, rows[-1])


def _rows_of(row: int, head: Sequence[Row], merged: Merges) -> range:
    """Those that a name is merged down over, or else this one and a row of names under groups."""
    tall = [(top, end) for (top, _), (end, _) in merged if top <= row <= end > top]
    start = max((top for top, _ in tall), default=row)
    stop = min(min((end + 1 for _, end in tall), default=row + 2), len(head))
    groups = {
        column
        for (top, left), (_, right) in merged
        if start <= top < stop and left < right
        for column in range(left, right + 1)
    }
    lower = [(at, cell) for one in head[row + 1 : stop] for at, cell in enumerate(one) if cell]
    if tall:  # a value, such as a year, is a name only under a group
        are_names = all(at in groups or not is_value(cell) for at, cell in lower)
    else:
        are_names = _names_the_groups(groups, dict(lower), head[stop:])
    return range(start, stop) if are_names else range(row, row + 1)


def _names_the_groups(groups: set[int], names: dict[int, str], below: Sequence[Row]) -> bool:
    """Whether a row has words over values, in all the columns that merges span."""
    if not groups or not groups <= names.keys() or any(map(is_value, names.values())):
        return False
    return any(is_value(row[at]) for row in below[:1] for at in groups)
