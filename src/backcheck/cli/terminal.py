"""Results laid out for a person, on standard output. Users' text stays text."""

import sys
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from backcheck.table.text import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which here means that rows were found


def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def plain(value: object, style: str = "") -> Text:
    """A value as inert text. `None` is empty, and whole numbers get thousands separators."""
    if isinstance(value, Text):
        return value
    shown = "" if value is None else f"{value:,}" if type(value) is int else str(value)
    return Text(printable(shown), style)


def show(*parts: RenderableType) -> None:
    """Print each part on standard output, with no spaces left at the ends of lines."""
    out = console()
    with out.capture() as captured:
        for part in parts:
            out.print(plain(part) if isinstance(part, str) else part)
    page = "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
    sys.stdout.write(page.encode(out.encoding, "backslashreplace").decode(out.encoding))


def heading(title: str, aside: str = "") -> Text:
    return Text.assemble("\n", plain(title, "bold"), plain(f"  {aside}", "dim"))


def grid(
    headers: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> RenderableType:
    """An indented table with no rules. The last column wraps; those in `right` align right."""
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headers))
    for position, header in enumerate(headers, 1):
        table.add_column(
            plain(header),
            justify="right" if header in right else "left",
            overflow="fold",
            no_wrap=header in right,
            max_width=None if position == len(headers) else 28,
        )
    for row in rows:
        table.add_row(*(one if isinstance(one, Group) else plain(one) for one in row))
    return Padding(table, (0, 0, 0, 2), expand=False)


def show_written(*paths: object) -> None:
    from backcheck.table.sources.addresses import shown

    if written := [shown(path) for path in paths if path is not None]:
        show("", f"Wrote {' and '.join(written)}")
