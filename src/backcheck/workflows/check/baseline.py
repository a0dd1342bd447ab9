"""Recording what a table holds today, and telling new suspect cells from the old."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from backcheck.links.profile import Profile
from backcheck.parts import Mask
from backcheck.table import fingerprints
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.sources.batches import Batch
from backcheck.workflows.check.baseline_file import OldCell, OldTable
from backcheck.workflows.check.cells import Doubted

MARKED_ROWS = 100_000  # about a megabyte; of a longer table only the doubted rows are marked
_ANCHORS = 2
_MARK = slice(1, 9)

Pass = Callable[[Callable[[Iterable[Batch]], Any]], Any]
View = Mapping[str, str]  # today's columns that the baseline knew, and its names for them


def recorded(
    profile: Profile, doubted: Doubted | None, firm: set[tuple[str, str]], each: Pass
) -> OldTable:
    """Its errors, and whatever else its rows' marks could not excuse."""
    view = {name: name for name in profile.columns}
    old = OldTable(list(view), firm=firm)
    old.rows.update(_marks(profile, doubted, view, each).values())
    telling = [name for name, own in profile.columns.items() if 2 * own.distinct >= profile.rows]
    telling.sort(
        key=lambda n: (profile.columns[n] is not profile.primary, -profile.columns[n].distinct)
    )
    for cell, fingerprint, row in _described(doubted, view) if doubted else ():
        if cell["severity"] == "error" or _stands_alone(cell, view, old):
            anchors = (_anchor(n, row[n]) for n in telling if n != cell["column"] and row.get(n))
            detail = " ".join([_of_value(cell), *list(anchors)[:_ANCHORS]])
            old.cells.append(OldCell(cell["kind"], cell["column"] or "", fingerprint, detail))
    return old


def are_known(old: OldTable, profile: Profile, doubted: Doubted, each: Pass) -> Mask:
    """By cell. Each that was recorded excuses one, and an untouched row excuses its own."""
    view = view_of(old.columns, doubted.written.columns)
    cells = list(_described(doubted, view))
    unused = Counter(one.fingerprint for one in old.cells)
    known = np.zeros(len(cells), np.bool_)
    for at, (_, fingerprint, _) in enumerate(cells):
        if unused[fingerprint] > 0:
            unused[fingerprint] -= 1
            known[at] = True
    if known.all():
        return known
    untouched, left = set(), Counter(old.rows)
    for position, mark in _marks(profile, doubted, view, each).items():
        if left[mark] > 0:
            left[mark] -= 1
            untouched.add(position)
    spare: dict[tuple[str, str], list[list[str]]] = {}
    for one in old.cells:
        if unused[one.fingerprint] > 0:
            unused[one.fingerprint] -= 1
            value, *anchors = one.detail.split()
            spare.setdefault((one.column, value), []).append(anchors)
    for at in np.flatnonzero(~known).tolist():
        cell, _, row = cells[at]
        if (column := view.get(cell["column"], None if cell["column"] else "")) is None:
            continue
        is_untouched = cell["row"] in untouched
        if is_untouched and not _stands_alone(cell, view, old):
            known[at] = True
            continue
        # Its row was edited elsewhere, or it changed places with its twin.
        own = {_anchor(name, text) for name, text in row.items() if text}
        rivals = spare.get((column, _of_value(cell)), [])
        for anchors in rivals:
            if not own.isdisjoint(anchors) or (is_untouched and cell["kind"] == "repeated_key"):
                rivals.remove(anchors)
                known[at] = True
                break
    return known


def view_of(old: Sequence[str], today: Sequence[str]) -> View:
    """A new name in the place of one that is gone is the same column."""
    view = {name: name for name in today if name in old}
    gone, come = ([name for name in own if name not in view] for own in (old, today))
    if len(gone) == len(come) == 1:
        return view | {come[0]: gone[0]}

    def place(name: str, names: Sequence[str]) -> int:
        return sum(one in view for one in names[: names.index(name)])

    renamed = {}
    for name in gone:
        heirs = (
            one for one in come if one not in renamed and place(one, today) == place(name, old)
        )
        if (heir := next(heirs, None)) is not None:
            renamed[heir] = name
    return view | renamed


def _stands_alone(cell: Mapping[str, Any], view: View, old: OldTable) -> bool:
    """Whether it can go wrong with its row untouched, by an edit to another row or to a rule."""
    return cell["is_stated"] or (cell["kind"], view.get(cell["column"])) in old.firm


def _described(
    doubted: Doubted, view: View
) -> Iterator[tuple[dict[str, Any], str, dict[str, Any]]]:
    """Each cell with its fingerprint and its row, as the baseline's columns would have them."""
    seen = _as_seen(doubted.written, view)
    of_rows = fingerprints.of_rows(seen).to_list() if view else [""] * len(doubted.rows)
    places = {row: at for at, row in enumerate(doubted.rows)}
    texts = {own.name: texts_of(own).to_list() for own in seen}
    for cell in doubted.cells[
        "row", "column", "kind", "cause", "value", "severity", "is_stated"
    ].iter_rows(named=True):
        if (at := places.get(cell["row"])) is None:
            yield cell, "t" + _hashed(cell["cause"], 8), {}
        else:
            ending = fingerprints.of_column(view.get(cell["column"], cell["column"]))
            yield cell, of_rows[at] + ending, {name: own[at] for name, own in texts.items()}


def _marks(profile: Profile, doubted: Doubted | None, view: View, each: Pass) -> dict[int, str]:
    """By row, in order."""

    def of(written: pl.DataFrame) -> list[str]:
        return [one[_MARK] for one in fingerprints.of_rows(_as_seen(written, view))]

    if not view or not profile.rows:
        return {}
    if profile.rows > MARKED_ROWS:
        return dict(zip(doubted.rows, of(doubted.written), strict=True)) if doubted else {}
    return dict(enumerate(each(lambda batches: [m for one in batches for m in of(one.written)])))


def _as_seen(written: pl.DataFrame, view: View) -> pl.DataFrame:
    return pl.DataFrame({old: written.get_column(name) for name, old in view.items()})


def _of_value(cell: Mapping[str, Any]) -> str:
    """A whole row or table has no text, so its cause stands for that."""
    is_cell = cell["column"] is not None and cell["row"] is not None
    return "v" + _hashed(text_of(cell["value"]) or "" if is_cell else cell["cause"], 2)


def _anchor(column: str, text: str) -> str:
    return _hashed(f"{column}\x1e{text}", 2)


def _hashed(text: str, size: int) -> str:
    return blake2b(text.encode(), digest_size=size).hexdigest()
