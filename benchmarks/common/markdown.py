"""Results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", digits: int = 2
) -> None:
    def line(cells: Sequence[object]) -> str:
        shown = (f"{cell:,.{digits}f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join(shown)} |"

    heading = [f"### {title}", ""] if title else []
    rule = "|" + "---|" * len(header)
    print(*heading, line(header), rule, *map(line, rows), "", sep="\n", flush=True)
