"""What `fix` prints: the changes, in short or one by one, and what still waits for a person."""

import sys
import unicodedata

import polars as pl
from rapidfuzz.distance import Postfix, Prefix
from rich.cells import cell_len

from backcheck.cli.terminal import grid, plain, show
from backcheck.report.wording import clipped, counted, shortened
from backcheck.workflows.fix.job import Mended

COLUMNS = 20  # about a screen; the log has the rest
_AROUND, _DIFFERING = 24, 120  # characters of a long cell: on each side of a change, and of it
_ALIGNED = 40  # a wider cell pushes the rest of its own line along, and no other line
_BLANK_LOOKING = "\u115f\u1160\u2800\u3164\uffa0"  # letters and signs that show nothing


def show_summary(done: Mended) -> None:
    show(plain(_headline(done, "changed", "dropped"), "bold"))
    cells = done.plan.made.filter(~pl.col("drops"))
    by_column = cells.group_by("column", maintain_order=True).agg(pl.len(), pl.first("old", "new"))
    most = by_column.sort("len", descending=True, maintain_order=True).head(COLUMNS)
    lines = [(n, clipped(name), *contrasted(old, new)) for name, n, old, new in most.rows()]
    if lines:
        show(grid(["cells", "column", "such as", "is now"], lines, right=["cells"]))


def show_diff(done: Mended) -> None:
    """A line for each change, never wrapped, so that it can be searched and paged."""
    show(plain(_headline(done, "would change", "would be dropped"), "bold"))
    changes = done.plan.made.filter(~pl.col("drops") | pl.col("column").is_null())
    lines = [[done.found.unit, "column", "old", "new"]] * bool(len(changes))
    for file, line, name, old, new, why in changes[
        "file", "line", "column", "old", "new", "why"
    ].rows():
        place = f"{shortened(file)}:{line}" if done.found.files > 1 else str(line)
        change = (
            ["(row)", "dropped:", clipped(why)]
            if name is None
            else [clipped(name), *contrasted(old, new)]
        )
        lines.append([place, *change])
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    encoding = sys.stdout.encoding or "utf-8"
    for place, name, old, new in lines:
        name, old = (
            t + " " * (min(widths[at], _ALIGNED) - cell_len(t)) for at, t in [(1, name), (2, old)]
        )
        text = f"  {place:>{widths[0]}}  {name}  {old}  {new}\n"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def what_waits(done: Mended) -> list[str]:
    choice, said = done.choice, []
    if left := len(done.plan.left):
        said.append(f"{counted(left, 'change')} cannot be made; the notes say why.")
    if count := choice.suggestions:
        waits = f"{counted(count, 'suggestion')} {'waits' if count == 1 else 'wait'}"
        if choice.of_errors:
            which = (
                f"the {choice.of_errors:,} for {'an error' if choice.of_errors == 1 else 'errors'}"
            )
            said.append(f"{waits}. See {which} with `--diff --suggested`.")
        else:
            said.append(f"{waits}, none for an error.")
        said.append("Judge any suggestion in the page that `scan --report` writes.")
    if count := choice.other_errors:
        has, them = ("has", "it") if count == 1 else ("have", "them")
        said.append(
            f"{counted(count, 'error')} {has} no replacement. Review {them} with `scan --report`."
        )
    return said


def contrasted(old: str | None, new: str | None) -> tuple[str, str]:
    r"""Two texts in quotes, cut to where they differ, with what the eye would miss spelt out.

    >>> print(*contrasted("Oslo\u00a0 ", "Oslo"), *contrasted("P\u0430ris", "Paris"))
    "Oslo\xa0 " "Oslo" "P\u0430ris" "Paris"
    >>> print(*contrasted("Zu\u0308rich", "Z\u00fcrich"), *contrasted("\x1b[2J", None))
    "Zu\u0308rich" "Zürich" "\x1b[2J" (blank)
    """
    texts = [old or "", new or ""]
    before = Prefix.similarity(*texts)
    after = Postfix.similarity(*(text[before:] for text in texts))
    parts = [text[before : len(text) - after] for text in texts]
    scripts = [{_script(mark) for mark in text if mark.isalpha()} for text in texts]

    def shown(text: str | None, part: str, is_mixed: bool) -> str:
        if text is None:
            return "(blank)"
        head, tail = text[:before], text[len(text) - after :]
        head = head if len(head) <= _AROUND + 1 else "…" + head[-_AROUND:]
        tail = tail if len(tail) <= _AROUND + 1 else tail[:_AROUND] + "…"
        if len(part) > _DIFFERING:
            part = f"{part[: _DIFFERING // 2]}…{part[-_DIFFERING // 2 :]}"
        marks = (
            _spelt(mark, _is_a_variant(mark) or (is_mixed and _script(mark) != "LATIN"))
            for mark in part
        )
        return '"' + "".join([*map(_spelt, head), *marks, *map(_spelt, tail)]) + '"'

    is_mixed = scripts[0] != scripts[1] and all(scripts)
    return shown(old, parts[0], is_mixed), shown(new, parts[1], is_mixed)


def _spelt(mark: str, is_deceptive: bool = False) -> str:
    is_plain = mark.isprintable() and mark not in _BLANK_LOOKING + "\\"
    return mark if is_plain and not is_deceptive else mark.encode("unicode_escape").decode()


def _is_a_variant(mark: str) -> bool:
    """An accent by itself, or a lookalike of a commoner character, as the kelvin sign is of K."""
    return unicodedata.category(mark) == "Mn" or unicodedata.normalize("NFC", mark) != mark


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0] if letter.isalpha() else "LATIN"


def _headline(done: Mended, changed: str, dropped: str) -> str:
    made = done.plan.made
    cells, rows = len(made.filter(~pl.col("drops"))), made["column"].null_count()
    parts = [f"{counted(cells, 'cell')} {changed}"] * bool(cells)
    parts += [f"{counted(rows, 'repeated row')} {dropped}"] * bool(rows)
    is_clean = not (len(done.plan.left) or done.choice.suggestions or done.choice.other_errors)
    nothing = "nothing to mend" if is_clean else f"nothing {changed}"
    return f"{done.found.name}: {', '.join(parts) or nothing}"
