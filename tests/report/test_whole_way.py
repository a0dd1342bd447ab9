"""Judge at random, download, fix, and compare the copy with what the page showed. Twice over.

To try another CSV file as well, name it in BACKCHECK_REVIEW_TABLE.
"""

import csv
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from backcheck.report import docket

pytestmark = pytest.mark.browser

OWN_TABLE = (given := os.environ.get("BACKCHECK_REVIEW_TABLE")) and Path(given).resolve()
TYPED = ["x", "007", " padded ", "", 'say "hi", then', "two\nlines", "'quoted", "Zoë", "TRUE", "NA"]


def rows_by_line(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader, rows = csv.reader(file), {}
        names, start = next(reader), reader.line_num + 1
        for cells in reader:
            if cells:
                rows[start] = dict(zip(names, cells, strict=True))
            start = reader.line_num + 1
    return rows


def changes_between(table, copy, dropped):
    before = {line: row for line, row in rows_by_line(table).items() if line not in dropped}
    pairs = zip(before.items(), rows_by_line(copy).values(), strict=True)
    return [
        (line, name, old[name], new[name])
        for (line, old), new in pairs
        for name in old
        if old[name] != new[name]
    ]


def check_copy(reviewer, table):
    shown = reviewer.changes()
    dropped = {line for line, column, *_ in shown if column is None}
    cells = [one for one in shown if one[1] is not None]
    made = changes_between(table, reviewer.fixed(), dropped)
    assert Counter(one[1:] for one in made) == Counter(one[1:] for one in cells)
    assert {one for one in cells if one[0] is not None} <= set(made)
    assert reviewer.page.inner_text("[href='#changes'] .count") == f"{len(shown):,}"
    return len(cells), len(dropped)


def judge_at_random(reviewer, chance, steps):
    page = reviewer.page
    for _ in range(steps):
        keys = chance.choice([*"jjjknnpoowwwwfftxxeeua", "row"])
        reviewer.press(f"1 {'2 j j j Enter j e' if keys == 'row' else keys}")
        if keys in ("e", "row") and page.locator(".editor").count():
            reviewer.type(chance.choice(TYPED))
        if keys == "row":
            reviewer.press(f"{chance.choice('fwx')} Escape")


def review_twice(review, table, seed, steps):
    chance, counts = random.Random(seed), []
    first = review(table)
    judge_at_random(first, chance, steps)
    counts.append(check_copy(first, table))
    planned = Counter(one[1:] for one in first.changes())
    # In a browser that has kept nothing, so that all it knows comes from the scan.
    second = review(None, name=Path(first.run_command(1)).stem, accept_downloads=True)
    assert Counter(one[1:] for one in second.changes()) == planned
    judge_at_random(second, chance, steps)
    counts.append(check_copy(second, table))
    print("cells changed and rows dropped: after each round", counts)
    return counts


@pytest.mark.parametrize(("seed", "most_cells"), [(0, docket.MOST_CELLS), (1, 2)])
def test_the_copy_is_what_the_page_showed(review, members, monkeypatch, seed, most_cells):
    monkeypatch.setattr(docket, "MOST_CELLS", most_cells)
    first, second = review_twice(review, members, seed, steps=25)
    assert (0, 0) != first != second


if OWN_TABLE:

    @pytest.mark.parametrize("seed", range(2))
    def test_the_copy_of_your_table_is_what_the_page_showed(review, seed):
        review_twice(review, OWN_TABLE, seed, steps=60)
